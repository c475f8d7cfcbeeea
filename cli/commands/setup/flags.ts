import { resolve } from "@std/path";
import { findProject } from "../../../core/projects/discovery.ts";
import {
  ALL_PROJECTS,
  CodemieProjectSchema,
  DESTINATION_NAMES,
  EndpointUrlSchema,
  readSyncConfig,
} from "../../../core/sync/config.ts";
import type { SetupOptions } from "../../../core/sync/setup.ts";
import { readText, statIfExists } from "../../../core/system/fs.ts";
import type { Host } from "../../../core/system/host.ts";
import { BooleanSchema } from "../../../core/util/schema.ts";
import { getExclusiveFlag, type Invocation, UsageError } from "../../command.ts";
import { printDiagnostic, readInput } from "../../io.ts";
import { type Endpoint, formatCookieHeader, parseFlagValue, parseHeaders } from "./values.ts";

export function parseEndpointFlags(invocation: Invocation): Endpoint {
  const destination = getExclusiveFlag(invocation, DESTINATION_NAMES);
  if (destination) {
    return { destination, url: parseFlagValue(EndpointUrlSchema, invocation.getFlag(destination), `--${destination}`) };
  }
  const current = readSyncConfig(invocation.app);
  if (!current) throw new UsageError("Name a destination with --otlp or --codemie, or run this in a terminal");
  return { destination: current.destination, url: current.url };
}

export async function parseOptionFlags(
  invocation: Invocation,
  defaults: SetupOptions,
  { isFirst }: { isFirst: boolean },
): Promise<SetupOptions> {
  const { app, getFlag, getFlagValues } = invocation;
  const lines: string[] = [];
  for (const header of getFlagValues("header")) lines.push(...(await readSecret(app, header)).split(/[\r\n]+/));
  for (const cookie of getFlagValues("cookie").slice(-1)) lines.push(formatCookieHeader(await readSecret(app, cookie)));
  if ([...getFlagValues("header"), ...getFlagValues("cookie")].some((text) => !text.startsWith("@"))) {
    printDiagnostic("a credential on the command line shows in `ps` and the shell's history; @FILE avoids that");
  }
  const conversations = parseFlagValue(
    BooleanSchema,
    getFlag("conversations") ?? defaults.conversations,
    "--conversations",
  );
  if (conversations && defaults.destination !== "codemie") throw new UsageError("Only CodeMie accepts conversations");
  const codemieProject = getFlag("codemie-project");
  if (codemieProject !== undefined && defaults.destination !== "codemie") {
    throw new UsageError(`Cannot use --codemie-project: expected the destination codemie, got ${defaults.destination}`);
  }
  const caPath = getFlag("ca") && resolve(app.cwd, getFlag("ca") ?? "");
  if (caPath && !readText(caPath)?.includes("-----BEGIN CERTIFICATE-----")) {
    throw new UsageError(`Cannot parse --ca: expected a PEM file of certificates, got ${caPath}`);
  }
  return {
    ...defaults,
    headers: lines.length ? parseHeaders(lines) : defaults.headers,
    projects: parseProjectFlags(invocation, defaults.projects, isFirst ? ["."] : []),
    codemie_project: codemieProject === undefined
      ? defaults.codemie_project
      : parseFlagValue(CodemieProjectSchema, codemieProject, "--codemie-project"),
    conversations,
    ca_file: caPath ?? defaults.ca_file,
  };
}

function parseProjectFlags(invocation: Invocation, defaults: string[], defaultDirs: string[]): string[] {
  const { app, getFlagValues } = invocation;
  if (
    getExclusiveFlag(invocation, ["all-projects", "project"]) !== "project" &&
    (invocation.hasFlag("all-projects") || defaults.includes(ALL_PROJECTS))
  ) {
    if (!getFlagValues("without").length) return [ALL_PROJECTS];
    throw new UsageError("Cannot use --without when all projects are selected: select projects with --project");
  }
  const added = (getFlagValues("project").length ? getFlagValues("project") : defaultDirs).map((directory) => {
    if (!statIfExists(resolve(app.cwd, directory))?.isDirectory) {
      throw new UsageError(`Cannot parse --project: expected a directory, got "${directory}"`);
    }
    return findProject(app, directory).root;
  });
  const roots = new Set([...defaults.includes(ALL_PROJECTS) ? [] : defaults, ...added]);
  for (const directory of getFlagValues("without")) {
    if (!roots.delete(resolve(app.cwd, directory)) && !roots.delete(findProject(app, directory).root)) {
      throw new UsageError(`Cannot parse --without: expected a synced project, got "${directory}"`);
    }
  }
  return [...roots];
}

/** Returns `text`, or the content of the file for `@FILE`, or stdin for `@-`. */
async function readSecret(host: Host, text: string): Promise<string> {
  if (!text.startsWith("@")) return text;
  const content = text === "@-" ? await readInput() : await Deno.readTextFile(resolve(host.cwd, text.slice(1)));
  if (!content.trim()) throw new UsageError(`Cannot read ${text}: expected a credential, got empty input`);
  return content.trim();
}
