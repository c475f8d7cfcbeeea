import * as v from "valibot";
import type { ErrorHandler } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import type { TranscriptEntry } from "./entry.ts";

/** The read position in a transcript. */
export const Cursor = v.object({
  offset: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
  /** A hash of the file's first bytes and of those before `offset`: if it differs, the file was truncated or replaced. */
  fingerprint: v.number(),
  /** The number of lines that were too long or not JSON objects. */
  skippedLineCount: v.number(),
  /** The state that the agent's parser keeps between rows. */
  parserState: v.record(v.string(), v.unknown()),
});
export type Cursor = v.InferOutput<typeof Cursor> & {
  /** Marks a cursor that serves one read and is never stored, so its `fingerprint` is neither checked nor updated. */
  isTransient?: true;
};

export function createCursor(): Cursor {
  return { offset: 0, fingerprint: 0, skippedLineCount: 0, parserState: {} };
}

/** Returns a cursor for one short read from `offset`, of which computing fingerprints would take a large part. */
export function createTransientCursor(offset = 0): Cursor {
  return { ...createCursor(), offset, isTransient: true };
}

export interface TranscriptInfo {
  /** The transcript has new entries only if `size` or `modifiedAt` has changed. */
  size: number;
  modifiedAt: number;
  createdAt?: number;
}

/** Receives each entry in order. Returning true ends the read. */
export type EntryVisitor = (entry: TranscriptEntry) => boolean | void;

/** An agent's stored sessions. A transcript's `location` and a cursor's position have meaning only to its source. */
export interface TranscriptSource {
  /** Increment it when the same rows yield other entries or ids. Stored ledgers are then repaired. */
  parserRevision?: number;
  /** The longest time for which the agent buffers a row before writing it. */
  writeDelayMs?: number;
  /**
   * The same, for an agent that writes each block of a reply as it arrives. It can have buffered rows only soon after a
   * write, or while a call has no result.
   */
  streamedWriteDelayMs?: number;
  /** Gives the host to a source that needs it to read a location, as to run a program. Call it before other methods. */
  setHost?(host: Host): void;
  /** Whether new rows can replace deleted ones, so that an unchanged `size` does not prove an unchanged transcript. */
  canReplaceRows?: boolean;
  /** Returns the transcript at `location` as JSON Lines. A source whose locations are such files omits it. */
  exportRows?(location: string): string;
  /** Lists the directories that `listTranscripts` searches. */
  listDirectories(host: Host, onError: ErrorHandler): string[];
  /** Lists the locations of all transcripts. `onError` receives the error of each part that cannot be listed. */
  listTranscripts(host: Host, onError: ErrorHandler): string[];
  /** Lists the locations that may hold the subagent transcripts of the session at `mainLocation`. */
  listSubagentTranscripts(mainLocation: string, onError: ErrorHandler): string[];
  /** Returns the id of the session at `location`. `recordedId` is the id in its metadata entry. */
  getSessionId(location: string, recordedId?: string): string;
  /** Returns the titles that the agent stores outside its transcripts, by session id. They override metadata entries. */
  readSessionTitles?(host: Host): Map<string, string>;
  /** Returns false if the transcript was truncated or replaced after `cursor` was stored. */
  isCursorValid(location: string, cursor: Cursor): boolean;
  /** Returns undefined if no transcript exists at `location`. */
  getTranscriptInfo(location: string): TranscriptInfo | undefined;
  /**
   * Visits the entries after `cursor`, and advances it. A transcript that was truncated or replaced is read from its
   * start, so `visit` must deduplicate entries by id. `onRow` receives the time of each row, even one without entries.
   */
  readEntries(location: string, cursor: Cursor, visit: EntryVisitor, onRow?: (at: number) => void): void;
}
