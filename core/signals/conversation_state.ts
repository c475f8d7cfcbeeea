// Stored documents contain this state, so it loads without the classifier.
import * as v from "valibot";

/** The last turn, until the agent's first message after it. That message can be in a later read. */
const PendingTurn = v.object({
  id: v.string(),
  at: v.number(),
  logit: v.number(),
  /** Absent if the turn already has a signal of medium or high confidence. */
  correction: v.optional(
    v.object({ category: v.string(), sentence: v.object({ start: v.number(), end: v.number() }) }),
  ),
  /** Whether a correction in this turn counts toward friction. */
  isCounted: v.boolean(),
  isPossibleCorrection: v.boolean(),
});

/** The detector's state between reads of a transcript. It contains no text from the conversation. */
export const ConversationState = v.object({
  turns: v.number(),
  /** The numbers of rules and corrections of medium or high confidence. */
  rules: v.number(),
  corrections: v.number(),
  /** The number of corrections of low confidence. */
  possibleCorrectionCount: v.number(),
  interruptions: v.number(),
  rejections: v.number(),
  recentPromptHashes: v.array(v.number()),
  /** These four flags describe the entries since the last user turn. */
  answered: v.boolean(),
  asked: v.boolean(),
  agentClaimedDone: v.boolean(),
  wasInterrupted: v.boolean(),
  pendingTurn: v.optional(PendingTurn),
});
export type ConversationState = v.InferOutput<typeof ConversationState>;

export const CLEARED_FLAGS = { answered: false, asked: false, agentClaimedDone: false, wasInterrupted: false };

export function createConversationState(): ConversationState {
  const counts = { turns: 0, rules: 0, corrections: 0, possibleCorrectionCount: 0, interruptions: 0, rejections: 0 };
  return { ...counts, recentPromptHashes: [], ...CLEARED_FLAGS };
}
