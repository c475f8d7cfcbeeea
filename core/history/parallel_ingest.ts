import * as v from "valibot";
import type { AppContext } from "../agent/registry.ts";
import type { SessionSummary } from "./index_file.ts";
import { type IngestOptions, type IngestResult, ingestTranscriptsAsync, MAX_SYNCED_NEW_LEDGERS } from "./ingest.ts";
import type { Ledger } from "./ledger.ts";
import { createDigest, type LedgerDigest } from "./ledger_digest.ts";
import { createCostCalculator } from "./prices.ts";
import { runInProcessPool } from "./process_pool.ts";
import type { TranscriptRef } from "./sources.ts";
import { openQueue } from "./transcript_queue.ts";

export interface Batch {
  results: IngestResult[];
  digests: LedgerDigest[];
  /** The ledgers that may differ from their files, because a read or a write failed. */
  unsavedLedgers: Ledger[];
}

const ChildOutput = v.object({
  results: v.array(v.object({ path: v.string(), key: v.optional(v.string()), errors: v.array(v.string()) })),
  digests: v.array(v.object({
    key: v.string(),
    firstRowAt: v.number(),
    fileCreatedAt: v.number(),
    summary: v.custom<SessionSummary>((summary) => typeof summary === "object"),
    factIds: v.pipe(v.custom<number[]>(Array.isArray), v.transform((ids) => new Float64Array(ids))),
  })),
});

type BatchOptions = IngestOptions & { progress?: (fraction: number) => void };
type SavedBatch = Omit<Batch, "unsavedLedgers">;

async function ingestBatch(app: AppContext, sources: TranscriptRef[], options: BatchOptions): Promise<Batch> {
  const calculateCost = createCostCalculator(app);
  const digests: LedgerDigest[] = [];
  const unsavedLedgers: Ledger[] = [];
  let finishedCount = 0;
  const results = await ingestTranscriptsAsync(app, sources, (ledger, paths, hasErrors) => {
    digests.push(createDigest(ledger, calculateCost));
    if (hasErrors) unsavedLedgers.push(ledger);
    options.progress?.((finishedCount += paths.length) / sources.length);
  }, options);
  return { results, digests, unsavedLedgers };
}

function mergeBatches(batches: SavedBatch[]): SavedBatch {
  return { results: batches.flatMap(({ results }) => results), digests: batches.flatMap(({ digests }) => digests) };
}

/** Ingests slices from the queue of the process `ownerPid` until it is empty. */
async function drainQueue(app: AppContext, ownerPid: number, progress?: BatchOptions["progress"]): Promise<SavedBatch> {
  const { sourceCount, defersCommands, takeSlices } = openQueue(app, ownerPid);
  const isLargeBatch = sourceCount > MAX_SYNCED_NEW_LEDGERS;
  const batches: SavedBatch[] = [];
  for (const { slice, getProgress } of takeSlices()) {
    const options = { defersCommands, isLargeBatch, progress: (fraction: number) => progress?.(getProgress(fraction)) };
    batches.push(await ingestBatch(app, slice, options));
  }
  return mergeBatches(batches);
}

/** Ingests `sources`, and shares a large backlog with child processes. */
export async function ingestInParallel(
  app: AppContext,
  sources: (TranscriptRef & { bytes: number })[],
  options: BatchOptions,
): Promise<Batch> {
  // Sorting by path keeps a session's files adjacent.
  const sortedSources = sources.toSorted((a, b) => a.path < b.path ? -1 : 1);
  const { defersCommands } = options;
  const { ownResult, childOutputs } = await runInProcessPool(app, {
    task: "ingest",
    sources: sortedSources,
    defersCommands,
    drainQueue: () => drainQueue(app, Deno.pid, options.progress),
  });
  const batches = [ownResult ?? [], childOutputs.map((output) => v.parse(ChildOutput, JSON.parse(output)))].flat();
  if (!batches.length) return await ingestBatch(app, sortedSources, options);

  // This process repeats each session that failed, or whose files were divided among slices.
  const { results, digests } = mergeBatches(batches);
  const repeatedKeys = new Set([
    ...results.flatMap(({ key, errors }) => key && errors.length ? key : []),
    ...[...Map.groupBy(digests, ({ key }) => key)].flatMap(([key, { length }]) => length > 1 ? key : []),
  ]);
  const isCompleted = ({ key = "" }: { key?: string }): boolean => !repeatedKeys.has(key);
  const completedPaths = new Set(results.filter(isCompleted).map(({ path }) => path));
  const repeated = await ingestBatch(app, sortedSources.filter(({ path }) => !completedPaths.has(path)), {
    defersCommands,
  });
  return {
    ...repeated,
    results: [...results.filter(isCompleted), ...repeated.results],
    digests: [...digests.filter(isCompleted), ...repeated.digests],
  };
}

/** Runs in a child process of `ingestInParallel`, and returns the text for its stdout. */
export async function ingestForParent(app: AppContext, parentPid: number): Promise<string> {
  const { results, digests } = await drainQueue(app, parentPid);
  return JSON.stringify({
    results,
    digests: digests.map((digest) => ({ ...digest, factIds: Array.from(digest.factIds) })),
  });
}
