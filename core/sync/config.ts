// The sync destination and the user's consent. Each consent is stored as the time at which it was granted, so revoking
// and granting it again does not cover the interval in between.
import * as v from "valibot";
import { readUserConfig } from "../config/user_config.ts";
import { applyMoves, getRegistryRevision, listMovesSince } from "../projects/moves.ts";
import type { Host } from "../system/host.ts";
import { isObject } from "../util/json.ts";
import { createEnumSchema, createNumberSchema } from "../util/schema.ts";

export const DESTINATION_NAMES = ["otlp", "codemie"] as const;
/** The key of `projects` that matches every project. */
export const ALL_PROJECTS = "all";

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

// No message here quotes the value, which may be a credential.
const URL_ERROR = "expected a URL such as https://collector.example.com:4318";

/** The base URL, to which `/v1/metrics` is appended. */
export const EndpointUrlSchema: v.GenericSchema<unknown, string> = v.pipe(
  v.string(URL_ERROR),
  v.trim(),
  v.check((text) => /^https?:\/\//i.test(text) && URL.canParse(text), URL_ERROR),
  v.transform((text) => new URL(text).href.replace(/(\/+v1\/metrics)?\/*$/, "")),
  v.regex(/^\w+:\/\/[^/@?#]+(\/[^?#]*)?$/, "expected no credentials, query or fragment in the URL: use a header"),
  v.check((url) => url.startsWith("https:") || isLoopback(url), "expected https: plain HTTP is for loopback only"),
);

const HEADER_VALUE_ERROR = "expected a header value: printable ASCII on one line";

/** Header values, keyed by lowercase name. */
export const HeadersSchema: v.GenericSchema<unknown, Record<string, string>> = v.pipe(
  v.custom<Record<string, unknown>>(isObject, "expected an object of names and values"),
  v.check(
    (headers) => Object.keys(headers).every((name) => /^[\w!#$%&'*+.^`|~-]+$/.test(name)),
    "expected NAME: VALUE",
  ),
  v.record(
    v.pipe(v.string(), v.toLowerCase()),
    v.pipe(v.string(HEADER_VALUE_ERROR), v.trim(), v.regex(/^[ -~]+$/, HEADER_VALUE_ERROR)),
  ),
);

const CONSENT_TIME_ERROR = "expected a consent start time, such as 2027-01-04T09:00:00Z";
const ConsentTimeSchema = v.pipe(
  v.string(CONSENT_TIME_ERROR),
  v.trim(),
  v.check((text) => /^\d{4}-\d\d-\d\d/.test(text) && Date.parse(text) >= 0, CONSENT_TIME_ERROR),
);

const CODEMIE_PROJECT_ERROR = "expected the name of a CodeMie project";
export const CodemieProjectSchema: v.GenericSchema<unknown, string> = v.pipe(
  v.string(CODEMIE_PROJECT_ERROR),
  v.trim(),
  v.regex(/^\P{Cc}+$/u, CODEMIE_PROJECT_ERROR),
);

/** The `sync` section of the user's config. */
export const SyncConfig = v.strictObject({
  destination: createEnumSchema(DESTINATION_NAMES),
  url: EndpointUrlSchema,
  headers: v.nullish(HeadersSchema, () => ({})),
  projects: v.pipe(
    v.custom<Record<string, unknown>>(isObject, "expected an object of directories and timestamps"),
    v.record(v.string(), ConsentTimeSchema),
  ),
  /** The project registry's revision at which the roots in `projects` were current. */
  projects_revision: v.nullish(v.number("expected a number")),
  codemie_project: v.nullish(CodemieProjectSchema),
  conversations_since: v.nullish(ConsentTimeSchema),
  ca_file: v.nullish(v.string("expected the path of a PEM file")),
  timeout_seconds: v.nullish(createNumberSchema(0.1, 120)),
}, "expected an object, as `debrief setup` writes it");
export type SyncConfig = v.InferOutput<typeof SyncConfig>;

/** Returns the `sync` section with the current root of each project, or undefined if sync is disabled. */
export function readSyncConfig(host: Host): SyncConfig | undefined {
  const config = readUserConfig(host, "sync", SyncConfig);
  const revision = config && getRegistryRevision(host);
  if (!revision) return config;
  const projects: SyncConfig["projects"] = {};
  for (const [storedRoot, since] of Object.entries(config.projects)) {
    // A root that was added by hand was current when its consent began.
    const moves = listMovesSince(host, Math.max(config.projects_revision ?? 0, Date.parse(since)));
    // A merge transfers no consent, because that would cover the sessions of the other project.
    projects[applyMoves(moves.filter(({ kind }) => kind === "rename" || kind === "worktree"), storedRoot)] ??= since;
  }
  return { ...config, projects, projects_revision: revision };
}

/** Returns the consent start time of the project at `root`, or undefined if it has no consent. */
export function getProjectConsentTime({ projects }: SyncConfig, root: string): string | undefined {
  return projects[root] ?? projects[ALL_PROJECTS];
}

/** Returns whether a consent that started at `since` covers `timestamp`. */
export function isCoveredByConsent(since: string | null | undefined, timestamp: number): boolean {
  return timestamp >= Date.parse(since ?? "");
}
