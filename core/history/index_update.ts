// The part of `refreshHistory` that an unchanged history does not load.
import type { AppContext } from "../agent/registry.ts";
import type { TranscriptInfo } from "../agent/transcript_source.ts";
import { enqueueJobs } from "../store/job_queue.ts";
import { sumBy } from "../util/arrays.ts";
import { compareByAge, markDuplicateFacts } from "./deduplication.ts";
import { collectError } from "./errors.ts";
import {
  type HistoryIndex,
  readLedgerBytes,
  saveIndex,
  type SessionSummary,
  type TranscriptStamp,
} from "./index_file.ts";
import { getLedgerPath, type Ledger, readLedger } from "./ledger.ts";
import { createDigest, type LedgerDigest, selectIndependentDigests } from "./ledger_digest.ts";
import { type Batch, ingestInParallel } from "./parallel_ingest.ts";
import { createCostCalculator } from "./prices.ts";
import type { TranscriptRef } from "./sources.ts";

/** In a smaller backlog, naming the commands takes less time than starting the worker is worth. */
const MIN_DEFERRED_BYTES = 48 << 20;
/** The fraction of the progress at which deduplication starts. */
const INGESTION_SHARE = 0.95;

/** How the transcripts and the ledgers differ from the index. */
export interface HistoryChanges {
  summaries: Map<string, SessionSummary>;
  unchangedStamps: TranscriptStamp[];
  changedSources: Map<string, TranscriptRef & { info: TranscriptInfo; bytes: number }>;
  /** The ledgers whose summaries are outdated. */
  staleKeys: Set<string>;
}

export interface IndexUpdateOptions {
  /** Receives the completed fraction. */
  progress?: (fraction: number) => void;
  /** Whether to wait for the names of shell commands. By default, a large backlog leaves them to the worker. */
  waitsForCommands?: boolean;
}

/** Applies `changes` to the ledgers, and saves and returns the new index. */
export async function updateIndex(
  app: AppContext,
  { summaries, unchangedStamps, changedSources, staleKeys }: HistoryChanges,
  { progress = app.reportProgress, waitsForCommands }: IndexUpdateOptions,
  errors: string[],
): Promise<HistoryIndex> {
  const sources = [...changedSources.values()];
  const defersCommands = !waitsForCommands && sumBy(sources, ({ bytes }) => bytes) >= MIN_DEFERRED_BYTES;
  const batch = await ingestInParallel(app, sources, {
    progress: (fraction) => progress?.(INGESTION_SHARE * fraction),
    defersCommands,
  });
  const stamps = [...unchangedStamps];
  for (const { path, key = "", errors: fileErrors } of batch.results) {
    const source = changedSources.get(path);
    // A file that failed gets an impossible size, so it is read again.
    if (source) {
      stamps.push([path, source.agent, fileErrors.length ? -1 : source.info.size, source.info.modifiedAt, key]);
    }
    errors.push(...fileErrors);
    staleKeys.add(key);
  }

  const digests = digestStaleLedgers(app, { summaries, staleKeys }, batch, errors);
  for (const key of staleKeys) summaries.delete(key);
  for (const { key, summary } of digests) {
    summaries.set(key, { ...summary, ledgerBytes: readLedgerBytes(app, key, errors) });
  }
  // A transcript whose ledger is missing is read again by the next call.
  const index = {
    sessions: [...summaries.values()],
    transcripts: stamps.filter(([, , , , key]) => !key || summaries.has(key)),
  };
  collectError(errors, app.storeDir, () => {
    saveIndex(app, index);
    if (defersCommands && digests.some(({ summary }) => summary.hasDeferredCommands)) {
      enqueueJobs(app, [{ kind: "commands", key: "all" }]);
    }
  });
  progress?.(1);
  return index;
}

/** Returns the deduplicated digests of the stale ledgers and of every other that gained a copy, oldest first. */
function digestStaleLedgers(
  app: AppContext,
  { summaries, staleKeys }: Pick<HistoryChanges, "summaries" | "staleKeys">,
  { digests, unsavedLedgers }: Batch,
  errors: string[],
): LedgerDigest[] {
  const calculateCost = createCostCalculator(app);
  const ledgersByKey = new Map(unsavedLedgers.map((ledger) => [ledger.key, ledger]));
  const loadLedger = (key: string): Ledger | undefined =>
    ledgersByKey.get(key) ?? collectError(errors, getLedgerPath(app, key), () => {
      const existed = readLedgerBytes(app, key, errors) !== undefined;
      const ledger = readLedger(app, key);
      if (existed && !ledger) throw new Error("Cannot rebuild the corrupt ledger: expected a transcript, got none");
      return ledger;
    });

  const ingestedKeys = new Set(digests.map(({ key }) => key));
  const staleDigests = digests.concat([...staleKeys].flatMap((key) => {
    const ledger = key && !ingestedKeys.has(key) && loadLedger(key);
    return ledger ? createDigest(ledger, calculateCost) : [];
  }));
  const independent = selectIndependentDigests(
    staleDigests,
    [...summaries.values()].filter(({ key }) => !staleKeys.has(key)),
  );
  const independentKeys = new Set(independent.map(({ key }) => key));
  const deduplicated = markDuplicateFacts(
    app,
    staleDigests.flatMap(({ key }) => !independentKeys.has(key) && loadLedger(key) || []),
    new Map([...summaries].filter(([key]) => !independentKeys.has(key))),
    errors,
  );
  return [...independent, ...deduplicated.map((ledger) => createDigest(ledger, calculateCost))].sort(compareByAge);
}
