// Writes the search text of many sessions in several processes, because redacting it takes most of a first search.
import type { AppContext } from "../agent/registry.ts";
import { type HistoryIndex, readIndex } from "../history/index_file.ts";
import { runInProcessPool } from "../history/process_pool.ts";
import { openQueue } from "../history/transcript_queue.ts";
import { resolveHistoryRoots } from "../projects/grouping.ts";
import { shouldKeepSearchText } from "./retention.ts";
import { createSourceFactory, type SessionSource } from "./session_source.ts";
import { loadSearchText } from "./text_file.ts";

type ProgressReporter = (fraction: number) => void;

/** Writes the text of the sessions in the queue of the process `ownerPid`, until it is empty. */
async function drainQueue(
  app: AppContext,
  history: HistoryIndex,
  ownerPid: number,
  reportProgress?: ProgressReporter,
): Promise<void> {
  const keepsText = shouldKeepSearchText(app);
  const sourcesByPath = new Map(
    history.sessions.map(createSourceFactory(app, history)).map((source) => [source.stamps[0]?.[0], source]),
  );
  for (const { slice, getProgress } of openQueue(app, ownerPid).takeSlices()) {
    for (const [index, { path }] of slice.entries()) {
      const source = sourcesByPath.get(path);
      // The search repeats a session that fails, and reports its error.
      if (source) await loadSearchText(app, source, { keepsText }).catch(() => {});
      reportProgress?.(getProgress(index / slice.length));
    }
  }
}

/** Writes the text of `sources` if they are a large backlog. The caller must still load the text of each. */
export async function extractInParallel(
  app: AppContext,
  history: HistoryIndex,
  sources: SessionSource[],
  reportProgress?: ProgressReporter,
): Promise<void> {
  await runInProcessPool(app, {
    task: "extract",
    sources: sources.flatMap(({ stamps }) => stamps.map(([path, agent, bytes]) => ({ path, agent, bytes }))),
    drainQueue: () => drainQueue(app, history, Deno.pid, reportProgress),
  });
}

/** Runs in a child process of `extractInParallel`. */
export async function extractForParent(app: AppContext, parentPid: number): Promise<void> {
  const index = readIndex(app);
  await drainQueue(app, { ...index, sessions: resolveHistoryRoots(app, index.sessions) }, parentPid);
}
