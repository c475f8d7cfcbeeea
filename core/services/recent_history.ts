import { type AppContext, getAgent } from "../agent/registry.ts";
import { markDuplicateFacts } from "../history/deduplication.ts";
import { collectError } from "../history/errors.ts";
import { readIndexOrEmpty } from "../history/index_file.ts";
import { ingestTranscriptsAsync } from "../history/ingest.ts";
import { type Ledger, listLedgerKeys } from "../history/ledger.ts";
import { createCostCalculator } from "../history/prices.ts";
import { type History, refreshHistory } from "../history/refresh.ts";
import { listTranscripts } from "../history/sources.ts";
import { summarizeLedger } from "../history/summary.ts";
import { resolveHistoryRoots } from "../projects/grouping.ts";
import { enqueueJobs } from "../store/job_queue.ts";
import { tryOrLog } from "../store/log.ts";

/** Pessimistic costs, by which work that would overrun the timeout is not started. */
const BYTES_PER_MS = 40_000;
const MS_PER_SESSION = 4;

export interface RecentHistory extends History {
  /** False if the worker is still reading transcripts, which `sessions` then lacks. */
  isComplete: boolean;
}

/** Reduces `path` to its words, which stay equal when an agent encodes it as a directory name. */
const toWords = (path: string): string => `-${path}-`.replace(/[^A-Za-z0-9]+/g, "-");

/**
 * Refreshes the history for about `timeoutMs` at most, and leaves the rest to the worker. It starts with the newest
 * transcripts whose location names the project at `root`, and continues with the newest others.
 */
export async function refreshRecentHistory(
  app: AppContext,
  { timeoutMs, root }: { timeoutMs: number; root?: string },
): Promise<RecentHistory> {
  const deadline = performance.now() + timeoutMs;
  const errors: string[] = [];
  const index = readIndexOrEmpty(app, errors);
  const summaries = new Map(index.sessions.map((summary) => [summary.key, summary]));
  const stamps = new Map(index.transcripts.map((stamp) => [stamp[0], stamp]));
  const projectWords = root && toWords(root);
  const changed = listTranscripts(app, errors).flatMap(({ agent, path }) => {
    const info = collectError(errors, path, () => getAgent(app, agent).transcripts.getTranscriptInfo(path));
    const [, , size = 0, modifiedAt] = stamps.get(path) ?? [];
    if (!info || size === info.size && modifiedAt === info.modifiedAt) return [];
    const isInProject = Boolean(projectWords && toWords(path).includes(projectWords));
    return { agent, path, info, isInProject, costMs: MS_PER_SESSION + Math.abs(info.size - size) / BYTES_PER_MS };
  });
  const storedKeys = tryOrLog(app, () => listLedgerKeys(app)) ?? [];
  const unindexedCount = storedKeys.filter((key) => !summaries.has(key)).length;
  const totalCostMs = changed.reduce((sum, { costMs }) => sum + costMs, unindexedCount * MS_PER_SESSION);
  if (performance.now() + totalCostMs < deadline) return { ...await refreshHistory(app), isComplete: true };

  const calculateCost = createCostCalculator(app);
  changed.sort((a, b) => Number(b.isInProject) - Number(a.isInProject) || b.info.modifiedAt - a.info.modifiedAt);
  const unread = new Set(changed);
  for (;;) {
    // The costs are pessimistic, so each batch leaves time for a smaller one.
    let budgetMs = deadline - performance.now();
    const batch = [...unread].filter(({ costMs }) => costMs < budgetMs && (budgetMs -= costMs, true));
    if (!batch.length) break;
    const ledgers: Ledger[] = [];
    const results = await ingestTranscriptsAsync(app, batch, (ledger) => ledgers.push(ledger));
    for (const [index, source] of batch.entries()) {
      const { path, agent, info } = source;
      unread.delete(source);
      stamps.set(path, [path, agent, info.size, info.modifiedAt, results[index]?.key ?? ""]);
      errors.push(...results[index]?.errors ?? []);
    }
    for (const ledger of markDuplicateFacts(app, ledgers, summaries, errors)) {
      summaries.set(ledger.key, summarizeLedger(ledger, calculateCost));
    }
  }
  // The worker also writes the index.
  tryOrLog(app, () => enqueueJobs(app, [{ kind: "sweep", key: "history" }]));
  return {
    sessions: resolveHistoryRoots(app, [...summaries.values()]),
    transcripts: [...stamps.values()].filter(([, , , , key]) => summaries.has(key)),
    errors: [...new Set(errors)],
    isComplete: !unread.size && storedKeys.every((key) => summaries.has(key)),
  };
}
