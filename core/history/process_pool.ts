// Shares the work on a large backlog of transcripts with child processes, each of which runs `worker --TASK PID`.
import type { AppContext } from "../agent/registry.ts";
import { tryOrLog, tryOrLogAsync } from "../store/log.ts";
import { catchError } from "../system/fs.ts";
import { createSelfCommand } from "../system/process.ts";
import { sumBy } from "../util/arrays.ts";
import type { TranscriptRef } from "./sources.ts";
import { createQueue, sliceSources } from "./transcript_queue.ts";

/** For a smaller share, starting a process costs more time than it saves. */
const MIN_PROCESS_BYTES = 24 << 20;
/** V8's compiler occupies a second core for each process, until that has read about this much. */
const WARM_UP_BYTES = 128 << 20;
const MAX_PROCESSES = 8;

export interface PoolOptions<Result> {
  task: "ingest" | "extract";
  /** The files of one session must be adjacent. */
  sources: (TranscriptRef & { bytes: number })[];
  defersCommands?: boolean;
  /** Does this process's share of the task, as each child does. */
  drainQueue(): Promise<Result>;
}

function chooseProcessCount(totalBytes: number, coreCount: number): number {
  const usableCoreCount = Math.max(coreCount / 2, Math.min(coreCount, totalBytes / WARM_UP_BYTES));
  return Math.floor(Math.min(usableCoreCount, MAX_PROCESSES, totalBytes / MIN_PROCESS_BYTES));
}

/**
 * Returns the result of `drainQueue` and the stdout of each child, without those that failed. It does nothing for a small
 * backlog or if the queue cannot be written, so the caller must do whatever work remains.
 */
export async function runInProcessPool<Result>(
  app: AppContext,
  { task, sources, defersCommands, drainQueue }: PoolOptions<Result>,
): Promise<{ ownResult?: Result; childOutputs: string[] }> {
  const processCount = chooseProcessCount(sumBy(sources, ({ bytes }) => bytes), navigator.hardwareConcurrency);
  const deleteQueue = processCount > 1 &&
    catchError(() => createQueue(app, { slices: sliceSources(app, sources, processCount), defersCommands }));
  if (!deleteQueue) return { childOutputs: [] };

  const command = createSelfCommand(app, ["worker", `--${task}`, `${Deno.pid}`], { stdin: "null" });
  const pendingOutputs = Array.from({ length: processCount - 1 }, () => tryOrLogAsync(app, () => command.output()));
  const ownResult = await tryOrLogAsync(app, drainQueue);
  const outputs = await Promise.all(pendingOutputs);
  tryOrLog(app, deleteQueue);
  const childOutputs = outputs.flatMap((output) => output?.success ? new TextDecoder().decode(output.stdout) : []);
  return { ownResult, childOutputs };
}
