// `purge` leaves the agents' transcripts, so it leaves a tombstone for each project: the hashed ids of the entries that
// they held. Those entries are skipped wherever they appear again: in a resumed session, a fork or a rewritten file.
// A tombstone's modification time is at least the time of its newest entry, so newer entries never load it. An empty
// tombstone, which even a full disk can hold, stands for every entry of its project up to that time.
import { basename } from "@std/path";
import * as v from "valibot";
import type { TranscriptEntry } from "../agent/entry.ts";
import { createCursor, Cursor, type TranscriptSource } from "../agent/transcript_source.ts";
import { listProjectIds } from "../projects/registry.ts";
import { openDocument, readDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { migrateLedgerV1 } from "../store/migrations.ts";
import { catchError, listFilesRecursively, statIfAccessible } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashText } from "../util/hash.ts";

const Tombstone = v.object({
  entries: v.array(v.number()),
  /** Entries that a fork copied. They are skipped only in this project, because the original may be in another. */
  copies: v.array(v.number()),
});

export const TOMBSTONE_FORMAT = { schema: Tombstone };

export function getTombstonePath(host: Host, root: string): string {
  return getStorePath(host, "tombstone", listProjectIds(host, root)[0]);
}

/** Returns undefined if the tombstone is missing, empty or corrupt. */
function readTombstone(path: string): v.InferOutput<typeof Tombstone> | undefined {
  return catchError(() => readDocument(path, TOMBSTONE_FORMAT));
}

export type IdentifiedEntry = Extract<TranscriptEntry, { id: string }>;

export function hashEntry({ kind, id }: IdentifiedEntry): number {
  return hashText(`${kind} ${id}`);
}

/**
 * Wraps `source` so that it omits purged entries, for a session of the project at `root`. The assistant's text after
 * a purged entry becomes one space, because the classifier needs to know that the next prompt follows a reply.
 */
export function skipPurgedEntries(host: Host, root: string, source: TranscriptSource): TranscriptSource {
  const predicates = listFilesRecursively(getStorePath(host, "tombstone"), ".json").map((path) =>
    createPurgedPredicate(path, listProjectIds(host, root).includes(basename(path, ".json")))
  );
  if (!predicates.length) return source;
  const readEntries: TranscriptSource["readEntries"] = (location, cursor, visit, onRow) => {
    let isLastEntryPurged = false;
    return source.readEntries(location, cursor, (entry) => {
      // The agent's running total includes the purged replies.
      if (entry.kind === "usage_total" && cursor.parserState.purged) return;
      if (entry.kind === "assistant_text") return visit(isLastEntryPurged ? { ...entry, readText: () => " " } : entry);
      if (!("id" in entry)) return visit(entry);
      isLastEntryPurged = predicates.some((isPurged) => isPurged(entry));
      if (!isLastEntryPurged) return visit(entry);
      cursor.parserState.purged = true;
    }, onRow);
  };
  return { ...source, readEntries };
}

const BOOKMARK_FORMAT = {
  schema: v.object({ facts: v.strictTuple([]), cursors: v.record(v.string(), Cursor) }),
  migrations: [migrateLedgerV1],
};
const Hashes = v.optional(v.array(v.number()), () => []);

/**
 * A purge by 0.1.0 left no tombstone, only a ledger with cursors and no facts. If the session `key` has such a ledger,
 * adds the entries before its cursors to the tombstone of the project at `root`.
 */
export function migrateBookmark(host: Host, root: string, key: string, source: TranscriptSource): void {
  const bookmark = catchError(() => readDocument(getStorePath(host, "ledger", key), BOOKMARK_FORMAT));
  for (const [location, cursor] of Object.entries(bookmark?.cursors ?? {})) {
    if (cursor.parserState.purged || !source.getTranscriptInfo(location) || !source.isCursorValid(location, cursor)) {
      continue;
    }
    const listHashes = (start: Cursor): [hash: number, kind: string][] => {
      const hashes: [number, string][] = [];
      skipPurgedEntries(host, root, source).readEntries(location, start, (entry) => {
        if ("id" in entry && entry.kind !== "assistant_text") hashes.push([hashEntry(entry), entry.kind]);
      });
      return hashes;
    };
    const kindsByHash = new Map(listHashes(createCursor()));
    for (const [hash] of listHashes(cursor)) kindsByHash.delete(hash);
    // The ledger of a new session has no facts either, but only until its first prompt.
    if (![...kindsByHash.values()].includes("prompt")) continue;
    openDocument(host, getTombstonePath(host, root), { schema: v.object({ entries: Hashes, copies: Hashes }) })
      .update((tombstone) => tombstone.copies = tombstone.copies.concat([...kindsByHash.keys()]));
  }
}

function createPurgedPredicate(path: string, isSameProject: boolean): (entry: IdentifiedEntry) => boolean {
  const purgedAt = Number(statIfAccessible(path)?.mtime ?? Infinity);
  let hashes: Set<number> | null | undefined;
  return (entry) => {
    if (entry.at > purgedAt) return false;
    if (hashes === undefined) {
      const tombstone = readTombstone(path);
      hashes = tombstone ? new Set(tombstone.entries.concat(isSameProject ? tombstone.copies : [])) : null;
    }
    return hashes ? hashes.has(hashEntry(entry)) : isSameProject && purgedAt < Infinity;
  };
}
