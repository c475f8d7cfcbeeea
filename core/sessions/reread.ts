import type { TranscriptEntry } from "../agent/entry.ts";
import type { SignalDetector } from "../signals/detector.ts";

/**
 * Wraps `detector.processEntry` so that it skips each turn that an earlier read processed. `recordPrompt` receives every
 * prompt and returns whether it is new. A known prompt is skipped with all entries up to the next new one.
 */
export function skipRereadTurns(
  detector: SignalDetector,
  recordPrompt: (prompt: Extract<TranscriptEntry, { kind: "prompt" }>) => boolean,
): SignalDetector["processEntry"] {
  let isRereading = false;
  return (entry) => {
    if (entry.kind === "prompt") isRereading = !recordPrompt(entry);
    return isRereading ? undefined : detector.processEntry(entry);
  };
}
