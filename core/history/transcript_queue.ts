// The queue from which the processes of one pool take their transcripts. Its file has one line of JSON,
// and each process that takes a slice appends one byte.
import * as v from "valibot";
import { type AppContext, getAgent } from "../agent/registry.ts";
import { withLock } from "../store/lock.ts";
import { getTemporaryPath, removePath, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { sumBy } from "../util/arrays.ts";
import { getIndexPath } from "./index_file.ts";
import type { TranscriptRef } from "./sources.ts";

/** The last slices have about this size, so the processes finish within the time that it takes. */
const MIN_SLICE_BYTES = 3 << 20;

const QueueContent = v.object({
  slices: v.array(v.array(v.object({ agent: v.string(), path: v.string() }))),
  defersCommands: v.optional(v.boolean()),
});
type QueueContent = v.InferOutput<typeof QueueContent>;

export interface TranscriptQueue {
  sourceCount: number;
  defersCommands?: boolean;
  /**
   * Yields slices that no other process has taken, until none is left. `getProgress` converts the completed fraction of
   * a slice to that of the queue.
   */
  takeSlices(): Generator<{ slice: TranscriptRef[]; getProgress(fraction: number): number }>;
}

/**
 * Divides `sources` into slices of decreasing size, because processes differ in speed and transcripts in cost. Files
 * whose paths name the same session stay in one slice.
 */
export function sliceSources(
  app: AppContext,
  sources: (TranscriptRef & { bytes: number })[],
  processCount: number,
): TranscriptRef[][] {
  const slices: TranscriptRef[][] = [];
  let remainingBytes = sumBy(sources, ({ bytes }) => bytes);
  let sliceEnd = Infinity;
  let lastSessionId: string | undefined;
  for (const { agent, path, bytes } of sources) {
    const sessionId = getAgent(app, agent).transcripts.getSessionId(path);
    if (remainingBytes <= sliceEnd && sessionId !== lastSessionId) {
      slices.push([]);
      sliceEnd = remainingBytes - Math.max(MIN_SLICE_BYTES, remainingBytes / (2 * processCount));
    }
    slices.at(-1)?.push({ agent, path });
    remainingBytes -= bytes;
    lastSessionId = sessionId;
  }
  return slices;
}

/** Names the queue as a temporary file of the index, so that `purge` and retention delete one that was abandoned. */
function getQueuePath(host: Host, ownerPid: number): string {
  return getTemporaryPath(getIndexPath(host), ownerPid);
}

/** Writes this process's queue, and returns the function that deletes it. */
export function createQueue(host: Host, content: QueueContent): () => void {
  const path = getQueuePath(host, Deno.pid);
  writePrivateFile(path, JSON.stringify(content));
  return () => removePath(path);
}

/** Opens the queue that the process `ownerPid` created. */
export function openQueue(host: Host, ownerPid: number): TranscriptQueue {
  const path = getQueuePath(host, ownerPid);
  const bytes = Deno.readFileSync(path);
  const jsonByteCount = bytes.lastIndexOf("}".charCodeAt(0)) + 1;
  const { slices, defersCommands } = v.parse(QueueContent, JSON.parse(new TextDecoder().decode(bytes)));
  const countSources = (sliceCount: number): number => sumBy(slices.slice(0, sliceCount), ({ length }) => length);
  const sourceCount = countSources(slices.length);
  const takeSliceIndex = (): number =>
    withLock(host, "ingest", () => {
      const index = Deno.statSync(path).size - jsonByteCount;
      Deno.writeTextFileSync(path, " ", { append: true });
      return index;
    });
  return {
    sourceCount,
    defersCommands,
    *takeSlices() {
      for (let index = takeSliceIndex(); index < slices.length; index = takeSliceIndex()) {
        const slice = slices[index] ?? [];
        const takenCount = countSources(index);
        yield { slice, getProgress: (fraction) => (takenCount + fraction * slice.length) / sourceCount };
      }
    },
  };
}
