import { type AppContext, getAgent } from "../agent/registry.ts";
import { resolveHistoryRoots } from "../projects/grouping.ts";
import { getSessionKey, type Session } from "../sessions/state.ts";
import { logFailure } from "../store/log.ts";
import { collectError } from "./errors.ts";
import { type HistoryIndex, readIndexOrEmpty, readLedgerBytes, type TranscriptStamp } from "./index_file.ts";
import type { HistoryChanges, IndexUpdateOptions } from "./index_update.ts";
import { getLedgerPath, type Ledger, listLedgerKeys, readLedger } from "./ledger.ts";
import {
  listIndexedTranscripts,
  listOpenSessionTranscripts,
  listSessionTranscripts,
  listTranscripts,
  type TranscriptRef,
} from "./sources.ts";

export interface History extends HistoryIndex {
  /** One message for each path that could not be read or written. */
  errors: string[];
}

export interface RefreshOptions extends IndexUpdateOptions {
  /** Transcripts that may be outside the agents' directories. */
  extra?: TranscriptRef[];
}

/** Updates the ledgers and the index from all transcripts. */
export async function refreshHistory(app: AppContext, options: RefreshOptions = {}): Promise<History> {
  const errors: string[] = [];
  let index = await refreshIndex(app, options, errors);
  const deferredKeys = index.sessions.filter((session) => session.hasDeferredCommands).map(({ key }) => key);
  if (deferredKeys.length && options.waitsForCommands) {
    (await import("./deferred_commands.ts")).nameDeferredCommands(app, deferredKeys, errors);
    index = await refreshIndex(app, options, errors);
  }
  // An unwritable store fails once for each session; its first error is enough.
  const errorsByPath = Map.groupBy(errors, (error) => error.startsWith(`${app.storeDir}: `) ? app.storeDir : error);
  return {
    ...index,
    sessions: resolveHistoryRoots(app, index.sessions),
    errors: [...errorsByPath.values()].flatMap(([first]) => first ?? []),
  };
}

async function refreshIndex(app: AppContext, options: RefreshOptions, errors: string[]): Promise<HistoryIndex> {
  const index = readIndexOrEmpty(app, errors);
  const changes = findChanges(app, index, options.extra ?? [], errors);
  if (!changes.changedSources.size && !changes.staleKeys.size) return index;
  return await (await import("./index_update.ts")).updateIndex(app, changes, options, errors);
}

function findChanges(app: AppContext, index: HistoryIndex, extra: TranscriptRef[], errors: string[]): HistoryChanges {
  const summaries = new Map(index.sessions.map((summary) => [summary.key, summary]));
  const storedKeys = collectError(errors, app.storeDir, () => listLedgerKeys(app)) ?? [];
  // The transcripts of these sessions are read too, so a damaged ledger is rebuilt while they still exist.
  const modifiedKeys = new Set([
    ...storedKeys.filter((key) => !summaries.has(key)),
    ...index.sessions.flatMap(({ key, ledgerBytes = -1 }) =>
      ledgerBytes === readLedgerBytes(app, key, errors) ? [] : key
    ),
  ]);

  const storedStamps = new Map(index.transcripts.map((stamp) => [stamp[0], stamp]));
  const unchangedStamps: TranscriptStamp[] = [];
  const changedSources: HistoryChanges["changedSources"] = new Map();
  const staleKeys = new Set(modifiedKeys);
  const sources = [
    ...listIndexedTranscripts(index),
    ...extra,
    ...listOpenSessionTranscripts(app, errors),
    ...listTranscripts(app, errors),
  ];
  for (const [path, agent] of new Map(sources.map(({ path, agent }) => [path, agent]))) {
    const info = collectError(errors, path, () => getAgent(app, agent).transcripts.getTranscriptInfo(path));
    const stamp = storedStamps.get(path);
    const [, , size = 0, modifiedAt, key = ""] = stamp ?? [];
    if (!info) {
      if (stamp) staleKeys.add(key);
    } else if (stamp && size === info.size && modifiedAt === info.modifiedAt && !modifiedKeys.has(key)) {
      unchangedStamps.push(stamp);
    } else changedSources.set(path, { path, agent, info, bytes: Math.abs(info.size - size) });
  }
  return { summaries, unchangedStamps, changedSources, staleKeys };
}

/**
 * Updates and returns the ledger of `session`, or undefined if it never had a transcript. Reads only that session's
 * files, except on the first call, when deduplication needs the whole history, or `markCopies` in its place. Errors
 * are logged.
 */
export async function refreshLedger(
  app: AppContext,
  session: Pick<Session, "agent" | "id" | "transcript">,
  markCopies?: (ledger: Ledger, errors: string[]) => Promise<void>,
): Promise<Ledger | undefined> {
  const errors: string[] = [];
  const extra = listSessionTranscripts(app, session, errors);
  const ledgers: Ledger[] = [];
  const { ingestTranscriptsAsync } = await import("./ingest.ts");
  const results = await ingestTranscriptsAsync(app, extra, (ledger) => ledgers.push(ledger));
  errors.push(...results.flatMap(({ errors }) => errors));
  const key = results[0]?.key ?? getSessionKey(session.agent, session.id);
  let ledger = ledgers.find((ledger) => ledger.key === key) ??
    collectError(errors, getLedgerPath(app, key), () => readLedger(app, key));
  if (ledger?.facts.length && !ledger.copies) {
    await (markCopies ? markCopies(ledger, errors) : refreshHistory(app, { extra, waitsForCommands: true }));
    ledger = (await import("./deduplication.ts")).saveDuplicateFacts(app, ledger, [], errors);
  }
  for (const error of new Set(errors)) logFailure(app, error);
  return ledger;
}
