import * as v from "valibot";
import { readOrQuarantine, serializeDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashText } from "../util/hash.ts";
import type { SyncConfig } from "./config.ts";
import { getOutboxName } from "./outbox.ts";

/** The outcome of recent requests to a destination. */
const SyncHealth = v.object({
  success: v.optional(v.number()),
  /** The reason for the most recent rejection of a record. */
  refusal: v.optional(v.string()),
  /** The most recent failure. The next successful request clears it. */
  failure: v.optional(v.object({
    at: v.number(),
    message: v.string(),
    /** The number of consecutive failures. */
    count: v.number(),
    /** `wait` is the retry delay and `asked` is the server's `Retry-After`, both in milliseconds. */
    wait: v.number(),
    asked: v.number(),
    /** The key of the failed session, which the next attempt sends last. */
    key: v.string(),
    /** The hash of the credentials, if the server rejected them. */
    login: v.optional(v.number()),
  })),
});
export type SyncHealth = v.InferOutput<typeof SyncHealth>;

const HEALTH_FORMAT = { schema: SyncHealth };

const getHealthPath = (host: Host, config: SyncConfig): string =>
  getStorePath(host, "syncHealth", getOutboxName(config));

export function readHealth(host: Host, config: SyncConfig): SyncHealth {
  return readOrQuarantine(host, getHealthPath(host, config), HEALTH_FORMAT) ?? {};
}

export function updateHealth(host: Host, config: SyncConfig, changes: SyncHealth): void {
  writePrivateFile(
    getHealthPath(host, config),
    serializeDocument(HEALTH_FORMAT, { ...readHealth(host, config), ...changes }),
  );
}

export function hashCredentials(config: SyncConfig): number {
  return hashText(JSON.stringify(config.headers));
}

/** Returns whether the server has rejected the credentials in `config`. */
export function isPaused({ failure }: SyncHealth, config: SyncConfig): boolean {
  return failure?.login === hashCredentials(config);
}

/** Returns the remaining delay of `kind`, or 0 if the clock was set back to before the failure. */
export function getRemainingWaitMs({ failure }: SyncHealth, kind: "wait" | "asked", now: number): number {
  return failure && now >= failure.at ? Math.max(0, failure.at + failure[kind] - now) : 0;
}
