// Each destination has an outbox with one file per session. The file holds both the pending records and the checkpoint
// (`marks`) of the sent ones, so acknowledging a record is one atomic write and a crash cannot count it twice. Empty
// files in `queued` and `refused` index the sessions that have such records.
import * as v from "valibot";
import { followMoves } from "../projects/moves.ts";
import { readOrQuarantine, serializeDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { getLockName, withLock } from "../store/lock.ts";
import {
  listDirectory,
  OWNER_ONLY_MODE,
  removePath,
  statIfExists,
  TEMP_SUFFIX,
  writeFileDurably,
  writePrivateFile,
} from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashTextToHex } from "../util/hash.ts";
import { getProjectConsentTime, isCoveredByConsent, type SyncConfig } from "./config.ts";

/** The sync progress of a session. Each destination defines its own keys. */
const SyncCheckpoint = v.record(v.string(), v.number());
export type SyncCheckpoint = v.InferOutput<typeof SyncCheckpoint>;

/** The prefix of the marks that hold a total from before a purge. */
export const BASELINE_PREFIX = "baseline-";

/** Returns the part of the total called `name` that a purge removed from the session's ledger. */
export function getBaseline(marks: SyncCheckpoint, name: string): number {
  return marks[BASELINE_PREFIX + name] ?? 0;
}

const SyncRecord = v.object({
  /** Stable across rebuilds and retries. */
  id: v.string(),
  /** A newer record with the same slot replaces this one. */
  slot: v.string(),
  /** The request path, relative to the destination's URL. */
  path: v.string(),
  body: v.unknown(),
  /** The checkpoint values to store when the server acknowledges the record. */
  marks: SyncCheckpoint,
  /** The prompt's timestamp, if the record is a conversation turn. */
  said: v.optional(v.number()),
  /** The reason for the server's rejection. */
  refused: v.optional(v.string()),
});
export type SyncRecord = v.InferOutput<typeof SyncRecord>;

/** The outbox state of one session. */
const OutboxEntry = v.object({
  root: v.string(),
  registryRevision: v.optional(v.number()),
  started: v.number(),
  /** When `--past` or `--since` last selected this session, or 0. */
  asked: v.number(),
  marks: SyncCheckpoint,
  records: v.array(SyncRecord),
  /** The ids of the session's facts that were synced under the key of one of its threads. */
  threadFactIds: v.optional(v.array(v.number())),
});
export type OutboxEntry = v.InferOutput<typeof OutboxEntry>;

const OUTBOX_ENTRY_FORMAT = { schema: OutboxEntry };

export type OutboxList = "queued" | "refused";

/** Returns the name that identifies the outbox of `config` in the store layout. */
export function getOutboxName({ destination, url }: SyncConfig): string {
  return `${destination}-${hashTextToHex(url)}`;
}

/** Lists the outbox names of the current and all previous destinations. */
export function listOutboxNames(host: Host): string[] {
  return listDirectory(getStorePath(host, "outboxEntry")).flatMap(({ name, isDirectory }) => isDirectory ? name : []);
}

/** Lists the keys of the sessions that have records in `list`. */
export function listOutboxKeys(host: Host, outbox: string, list: OutboxList): string[] {
  return listDirectory(getStorePath(host, "outboxMarker", outbox, list)).map(({ name }) => name).filter((name) =>
    !name.endsWith(TEMP_SUFFIX)
  );
}

/** Lists the sessions that have queued or rejected records, in every outbox. */
export function listUnsentSessions(host: Host): { outbox: string; key: string }[] {
  return listOutboxNames(host).flatMap((outbox) => {
    const keys = new Set([...listOutboxKeys(host, outbox, "queued"), ...listOutboxKeys(host, outbox, "refused")]);
    return [...keys].map((key) => ({ outbox, key }));
  });
}

/** Returns whether a purge on a full disk truncated the entry. Its checkpoint is lost, so it is never sent again. */
export function isBlocked(host: Host, outbox: string, key: string): boolean {
  return statIfExists(getStorePath(host, "outboxEntry", outbox, key))?.size === 0;
}

export function readOutboxEntry(host: Host, outbox: string, key: string): OutboxEntry | undefined {
  if (isBlocked(host, outbox, key)) return undefined;
  const entry = readOrQuarantine(host, getStorePath(host, "outboxEntry", outbox, key), OUTBOX_ENTRY_FORMAT);
  return entry && followMoves(host, entry);
}

/** Durably replaces the entry with the result of `update`, under its lock. Undefined means no entry. */
export function updateOutboxEntry(
  host: Host,
  outbox: string,
  key: string,
  update: (entry: OutboxEntry | undefined) => OutboxEntry | undefined,
): OutboxEntry | undefined {
  const path = getStorePath(host, "outboxEntry", outbox, key);
  const getMarkerPath = (list: string): string => getStorePath(host, "outboxMarker", outbox, list, key);
  return withLock(host, getLockName("parcel", key), () => {
    const stored = readOutboxEntry(host, outbox, key);
    const entry = update(stored);
    const requiredLists = new Set(entry?.records.map(({ refused }) => refused === undefined ? "queued" : "refused"));
    // Add index files before the write and remove them after it, so a crash leaves at most a stale index file.
    for (const list of requiredLists) {
      if (!statIfExists(getMarkerPath(list))) writePrivateFile(getMarkerPath(list), "");
    }
    if (!entry) removePath(path);
    else if (JSON.stringify(entry) !== JSON.stringify(stored)) {
      writeFileDurably(path, serializeDocument(OUTBOX_ENTRY_FORMAT, entry), OWNER_ONLY_MODE);
    }
    for (const list of ["queued", "refused"] as const) {
      if (!requiredLists.has(list)) removePath(getMarkerPath(list));
    }
    return entry;
  });
}

/** Returns the checkpoint that `entry` will have when its queued records are acknowledged. */
export function getCheckpoint({ marks, records }: OutboxEntry): SyncCheckpoint {
  return Object.assign({}, marks, ...records.map((record) => record.marks));
}

/** Returns whether the consent in `config` covers the session. */
export function hasConsent(config: SyncConfig, { root, started, asked }: OutboxEntry): boolean {
  return isCoveredByConsent(getProjectConsentTime(config, root), Math.max(started, asked));
}

/** Returns whether the consent in `config` covers a message with the timestamp `said`. */
export function canSendText(config: SyncConfig, { asked }: OutboxEntry, said: number): boolean {
  return isCoveredByConsent(config.conversations_since, Math.max(said, asked));
}

/** Returns `entry` without the records that `config` disallows. Their marks are dropped too, so they can be rebuilt. */
export function filterByConsent(config: SyncConfig | undefined, entry: OutboxEntry): OutboxEntry {
  const records = config && hasConsent(config, entry)
    ? entry.records.filter(({ said }) => said === undefined || canSendText(config, entry, said))
    : [];
  return { ...entry, records };
}

/** Returns `entry` with the records in `ids` acknowledged, or marked as rejected if `refused` gives a reason. */
export function applySendResult(entry: OutboxEntry, ids: Set<string>, refused?: string): OutboxEntry {
  const marks = { ...entry.marks };
  const records = entry.records.flatMap((record) => {
    if (!ids.has(record.id)) return record;
    Object.assign(marks, record.marks);
    return refused === undefined ? [] : { ...record, marks: {}, refused };
  });
  return { ...entry, marks, records };
}
