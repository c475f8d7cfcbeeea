import { sumTokens, type TranscriptEntry } from "../agent/entry.ts";
import type { CustomCues } from "../signals/custom_cues.ts";
import { createSignalDetector, type ScoredTurn } from "../signals/detector.ts";
import type { UnredactedSignal } from "../signals/signal.ts";
import { hashText } from "../util/hash.ts";
import { recordTranscriptPrompt } from "./prompt_counter.ts";
import { confirmDelivery } from "./reminder_queue.ts";
import { skipRereadTurns } from "./reread.ts";
import type { Session } from "./state.ts";

const MAX_CHANGED_FILES = 40;

/** Applies transcript entries to a session's state. Hooks and `replay` share it. */
export interface SessionTracker {
  processEntry(entry: TranscriptEntry): void;
  /** Writes buffered state to the session. Call it before saving. */
  flushState(): void;
  /** The signals of medium or high confidence, unredacted. */
  signals: UnredactedSignal[];
  /** The typed turns, unredacted. */
  turns: ScoredTurn[];
  /** The number of `signals` before the last compaction. Timestamps are unusable, as a clock may be set back. */
  compactedSignalCount: number;
  /** The context size at the last automatic compaction. */
  autoCompactionTokens?: number;
}

export function createSessionTracker(session: Session, cues: CustomCues): SessionTracker {
  const { context, prompts } = session;
  const detector = createSignalDetector(session.conversation, cues, { onTurn: (turn) => tracker.turns.push(turn) });
  const promptIds = new Set(prompts.rows);
  const detectSignal = skipRereadTurns(detector, (prompt) => {
    const id = hashText(prompt.id);
    if (promptIds.has(id)) return false;
    promptIds.add(id);
    if (prompt.at >= (session.forkedAt ?? 0)) recordTranscriptPrompt(prompts, id, prompt);
    return true;
  });
  const tracker: SessionTracker = {
    processEntry,
    flushState: detector.flushState,
    signals: [],
    turns: [],
    compactedSignalCount: 0,
  };

  function processEntry(entry: TranscriptEntry): void {
    switch (entry.kind) {
      case "metadata":
        session.attended ??= entry.metadata.attended;
        break;
      case "reply":
        if (entry.isAuxiliary || !sumTokens(entry.tokens)) break;
        context.tokens = sumTokens(entry.tokens);
        context.model = entry.model;
        context.provider = entry.provider;
        break;
      case "context_window":
        context.window = entry.tokens;
        break;
      case "compaction":
        context.tokens = entry.tokensAfter;
        context.compacted = entry.at;
        tracker.compactedSignalCount = tracker.signals.length;
        if (entry.isAutomatic && entry.tokensBefore) tracker.autoCompactionTokens = entry.tokensBefore;
        break;
      case "file":
        if (entry.action === "read") break;
        session.changedFiles = [...session.changedFiles.filter((path) => path !== entry.path), entry.path]
          .slice(-MAX_CHANGED_FILES);
        break;
      case "hook_context":
        confirmDelivery(session.reminderQueue, entry.readText());
        break;
    }
    const signal = detectSignal(entry);
    if (signal && signal.confidence !== "low") tracker.signals.push(signal);
  }

  return tracker;
}
