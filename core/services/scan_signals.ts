import { createCursor, type EntryVisitor, type TranscriptSource } from "../agent/transcript_source.ts";
import { createActivityTracker, type PrecedingActivity } from "../sessions/activity.ts";
import { skipRereadTurns } from "../sessions/reread.ts";
import type { CustomCues } from "../signals/custom_cues.ts";
import { createConversationState } from "../signals/conversation_state.ts";
import { createSignalDetector, type ScoredTurn } from "../signals/detector.ts";
import type { UnredactedSignal } from "../signals/signal.ts";

export interface ScannedTurn extends ScoredTurn {
  after?: PrecedingActivity;
}

/**
 * Returns every typed turn in the transcript at `path` with its score, in order, deduplicated and unredacted.
 * `onEntry` receives every entry.
 */
export function scanTurns(
  transcripts: TranscriptSource,
  path: string,
  cues: CustomCues,
  onEntry?: EntryVisitor,
): ScannedTurn[] {
  const turns = new Map<string, ScannedTurn>();
  const activity = createActivityTracker();
  const detector = createSignalDetector(createConversationState(), cues, {
    // The detector updates `turn` in place, so it is extended rather than copied.
    onTurn: (turn) =>
      turns.set(turn.id, turns.get(turn.id) ?? Object.assign(turn, { after: activity.takePrecedingActivity() })),
  });
  const processEntry = skipRereadTurns(detector, ({ id }) => !turns.has(id));
  transcripts.readEntries(path, createCursor(), (entry) => {
    activity.processEntry(entry);
    processEntry(entry);
    onEntry?.(entry);
  });
  return [...turns.values()];
}

/** Returns the signals in the transcript at `path`, deduplicated and unredacted. */
export function scanSignals(transcripts: TranscriptSource, path: string, cues: CustomCues): UnredactedSignal[] {
  return scanTurns(transcripts, path, cues).flatMap(({ signal }) => signal ?? []);
}
