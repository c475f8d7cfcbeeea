// The index stores every session's priced metrics and the state of every transcript in one file. It is a cache of the
// ledgers, and is rebuilt when it is corrupt or its cache key changes.
import type { Tokens } from "../agent/entry.ts";
import type { AppContext } from "../agent/registry.ts";
import type { HistoryRecord } from "../projects/grouping.ts";
import { getStorePath } from "../store/layout.ts";
import { tryOrLog } from "../store/log.ts";
import { readText, statIfExists, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashTextToHex } from "../util/hash.ts";
import { toObject } from "../util/json.ts";
import { DAY_MS } from "../util/time.ts";
import { CLASSIFIER_VERSION, VERSION } from "../version.ts";
import { collectError } from "./errors.ts";
import type { CommandNames } from "./ledger.ts";
import { readPriceOverrides } from "./price_overrides.ts";
import ratesChecksum from "./rates/checksum.json" with { type: "json" };

export interface SessionSummary extends HistoryRecord {
  key: string;
  agent: string;
  id: string;
  branch: string;
  attended: boolean;
  /** The times of the session's first and last original facts. */
  firstFactAt: number;
  lastFactAt: number;
  /** The time range and the count of all its facts, including copies. */
  minFactAt: number;
  maxFactAt: number;
  factCount: number;
  fileCount: number;
  skippedLineCount: number;
  /** The size of the ledger file. Another size means that the file was damaged, or changed by another process. */
  ledgerBytes?: number;
  hasDeferredCommands?: boolean;
  overhead?: Tokens;
  /** `calls` is the JSON text of `CallCount[]`, so that only a report by tool, command or error parses it. */
  buckets: [day: string, model: string, metrics: number[], calls: string, branch: string][];
}

/** The number of calls with the same tool, error type ("" for none) and commands. */
export type CallCount = [count: number, tool: string, errorType: string, ...commands: Partial<CommandNames>];

/** A transcript's state at its last read, and the key of its ledger. */
export type TranscriptStamp = [path: string, agent: string, size: number, modifiedAt: number, ledgerKey: string];

export interface HistoryIndex {
  sessions: SessionSummary[];
  transcripts: TranscriptStamp[];
}

/** Returns the size of the file of the ledger with `key`, or undefined if it is missing or unreadable. */
export function readLedgerBytes(host: Host, key: string, errors: string[]): number | undefined {
  const path = getStorePath(host, "ledger", key);
  return collectError(errors, path, () => statIfExists(path)?.size);
}

export function getIndexPath(host: Host): string {
  return getStorePath(host, "index");
}

/** Identifies the inputs of the summaries: program, parser and classifier versions, time zone and prices. */
function computeCacheKey(app: AppContext): string {
  const timezoneOffsets = Array.from(
    { length: 26 },
    (_, index) => new Date(Date.UTC(2026, 0) + index * 14 * DAY_MS).getTimezoneOffset(),
  );
  const revisions = app.agents.map(({ transcripts }) => transcripts.parserRevision);
  const prices = tryOrLog(app, () => readPriceOverrides(app));
  return `${VERSION} ${
    hashTextToHex(JSON.stringify([timezoneOffsets, ratesChecksum, prices, revisions, CLASSIFIER_VERSION]))
  }`;
}

/**
 * Reads the index. If it is outdated, returns only the transcript paths, because some are outside the agents'
 * directories and cannot be listed again.
 */
export function readIndex(app: AppContext): HistoryIndex {
  let data: unknown;
  try {
    data = JSON.parse(readText(getIndexPath(app)) ?? "");
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  // Release 0.1.0 stored `transcripts` as `stamps`.
  const { cacheKey, sessions, stamps, transcripts = stamps } = toObject(data);
  if (!Array.isArray(sessions) || !isStampList(transcripts)) return { sessions: [], transcripts: [] };
  if (cacheKey === computeCacheKey(app)) return { sessions, transcripts };
  const supported = transcripts.filter(([, agent]) => app.agents.some(({ name }) => name === agent));
  return { sessions: [], transcripts: supported.map(([path, agent]) => [path, agent, -1, 0, ""]) };
}

/** Like `readIndex`, but if the file is unreadable, appends the cause to `errors` and returns an empty index. */
export function readIndexOrEmpty(app: AppContext, errors: string[]): HistoryIndex {
  return collectError(errors, getIndexPath(app), () => readIndex(app)) ?? { sessions: [], transcripts: [] };
}

function isStampList(value: unknown): value is TranscriptStamp[] {
  return Array.isArray(value) && value.every(Array.isArray);
}

export function saveIndex(app: AppContext, { sessions, transcripts }: HistoryIndex): void {
  writePrivateFile(getIndexPath(app), JSON.stringify({ cacheKey: computeCacheKey(app), sessions, transcripts }));
}
