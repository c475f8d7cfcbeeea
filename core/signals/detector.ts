import type { TranscriptEntry } from "../agent/entry.ts";
import { hashText } from "../util/hash.ts";
import { type Classification, classifyTurn, getConfidence, scoreWithReply } from "./classifier.ts";
import { CLEARED_FLAGS, type ConversationState } from "./conversation_state.ts";
import type { TurnContext } from "./cue_analysis.ts";
import type { CustomCues } from "./custom_cues.ts";
import { CONCESSION_RANGE } from "./features.ts";
import type { Model } from "./model.ts";
import { extractQuote, MAX_QUOTE_LENGTH } from "./quote.ts";
import { findTypedSentences } from "./sentences.ts";
import { isConfidentRuleOrCorrection, type UnredactedSignal } from "./signal.ts";
import { TRAINED_MODEL } from "./weights.ts";

/** Text that the user typed: a prompt, or the reason for a rejected tool call. `text` is unredacted. */
export interface TypedTurn {
  /** The id of the transcript row. */
  id: string;
  at: number;
  text: string;
}

export interface ScoredTurn extends TypedTurn {
  context: TurnContext;
  /** From 0 to 1: the estimated probability that the turn is a rule or a correction. */
  score: number;
  signal?: UnredactedSignal;
}

export interface DetectorOptions {
  /** Receives every typed turn. The agent's reply can raise its `score` and replace its `signal`, in place. */
  onTurn?(turn: ScoredTurn): void;
  model?: Model;
}

export interface SignalDetector {
  /**
   * Processes the next entry of the session. Returns the signal of a typed turn, or, for the agent's first message after
   * a turn, the correction that it reveals. A turn yields at most one signal of medium or high confidence.
   */
  processEntry(entry: TranscriptEntry): UnredactedSignal | undefined;
  /** Writes buffered data to the `ConversationState`. Call it before saving the state. */
  flushState(): void;
}

const RECENT_PROMPT_COUNT = 4;
/** Shorter prompts, such as "commit and push", are repeated routinely. */
const MIN_REPEATED_PROMPT_LENGTH = 30;
/** The number of characters at each end of the agent's last message in which markers count. */
const MARKER_RANGE = 200;
const QUESTION_MARKER = /[?？]|let me know|ますか|ですか/i;
const COMPLETION_MARKER = /done|fixed|pass|now |updated|added|pushed|committed|complete|implemented/i;

const COMMAND_CONTEXT: TurnContext = {
  isFirstTurn: false,
  agentAskedQuestion: false,
  agentClaimedDone: false,
  wasInterrupted: false,
  isRejectionReason: false,
  isRepeatedPrompt: false,
};

export function getTypedTurn(entry: TranscriptEntry): TypedTurn | undefined {
  if (entry.kind === "prompt") return { id: entry.id, at: entry.at, text: entry.text };
  if (entry.kind !== "result" || entry.outcome !== "rejected") return undefined;
  return entry.reason && { ...entry.reason, at: entry.at };
}

/** Creates a detector of rules, corrections and praise, which resumes from `state` and updates it in place. */
export function createSignalDetector(
  state: ConversationState,
  customCues: CustomCues,
  { onTurn, model = TRAINED_MODEL }: DetectorOptions = {},
): SignalDetector {
  let lastAgentText = "";
  let lastTurn: ScoredTurn | undefined;

  function flushState(): void {
    if (!lastAgentText) return;
    const ending = lastAgentText.slice(-MARKER_RANGE);
    state.answered = true;
    state.asked = QUESTION_MARKER.test(ending);
    state.agentClaimedDone = COMPLETION_MARKER.test(`${lastAgentText.slice(0, MARKER_RANGE)} ${ending}`);
    lastAgentText = "";
  }

  function processTurn({ id, at, text }: TypedTurn, isRejectionReason: boolean): UnredactedSignal | undefined {
    flushState();
    const { answered, recentPromptHashes, wasInterrupted } = state;
    const promptHash = hashText(`${text.slice(0, 60)}${text.slice(-30)}`.toLowerCase());
    const isResubmitted = promptHash === recentPromptHashes.at(-1) && !answered && wasInterrupted;
    const context: TurnContext = {
      isFirstTurn: !state.turns && !answered && !wasInterrupted && !isRejectionReason,
      agentAskedQuestion: state.asked,
      agentClaimedDone: state.agentClaimedDone,
      wasInterrupted,
      isRejectionReason,
      isRepeatedPrompt: answered && text.length >= MIN_REPEATED_PROMPT_LENGTH &&
        recentPromptHashes.includes(promptHash),
    };
    state.turns++;
    state.recentPromptHashes = [...recentPromptHashes.slice(1 - RECENT_PROMPT_COUNT), promptHash];
    Object.assign(state, CLEARED_FLAGS);

    const { score, logit, correction, signal: classified } = classifyTurn(text, context, customCues, model);
    const signal = classified && createSignal({ id, at, text }, classified);
    lastTurn = { id, at, text, context, score, signal };
    onTurn?.(lastTurn);

    // Most typed rejections only redirect the agent, so one counts as a correction only at high confidence.
    const isPlainRejection = isRejectionReason && signal?.confidence !== "high";
    if (isPlainRejection && !isResubmitted) state.rejections++;
    const isCounted = !isPlainRejection && !isResubmitted;
    if (signal && isCounted) countSignal(signal);

    const isFinal = signal !== undefined && signal.confidence !== "low";
    const isPossibleCorrection = !isFinal && signal?.kind === "correction";
    if (logit === undefined) delete state.pendingTurn;
    else state.pendingTurn = { id, at, logit, isCounted, isPossibleCorrection, ...isFinal ? {} : { correction } };
    return signal;
  }

  /** A reply only raises a score, so that no stored quote, count or reminder has to be retracted. */
  function processReply(reply: string): UnredactedSignal | undefined {
    if (!reply) return undefined;
    lastAgentText = reply;
    if (!state.pendingTurn) return undefined;
    const { id, at, logit, correction, isCounted, isPossibleCorrection } = state.pendingTurn;
    delete state.pendingTurn;
    if (!correction && !onTurn) return undefined;
    const score = scoreWithReply(logit, reply, model);
    if (lastTurn) lastTurn.score = Math.max(lastTurn.score, score);
    const confidence = getConfidence(score);
    if (!correction || !confidence || confidence === "low") return undefined;

    const signal = createSignal(lastTurn ?? { id, at }, { kind: "correction", confidence, ...correction });
    if (lastTurn) lastTurn.signal = signal;
    if (isCounted) countSignal(signal);
    if (isCounted && isPossibleCorrection) state.possibleCorrectionCount--;
    return signal;
  }

  function countSignal(signal: UnredactedSignal): void {
    if (isConfidentRuleOrCorrection(signal)) state[signal.kind === "rule" ? "rules" : "corrections"]++;
    else if (signal.kind === "correction") state.possibleCorrectionCount++;
  }

  function processEntry(entry: TranscriptEntry): UnredactedSignal | undefined {
    if (entry.kind === "assistant_text") {
      return processReply(entry.readText(state.pendingTurn ? CONCESSION_RANGE : MARKER_RANGE));
    }
    // The arguments of a command are instructions for it, so they are listed as a turn and never classified.
    if (entry.kind === "slash_command") {
      onTurn?.({ id: entry.id, at: entry.at, text: entry.text, context: COMMAND_CONTEXT, score: 0 });
    }
    const turn = getTypedTurn(entry);
    if (turn) return processTurn(turn, entry.kind === "result");
    if (entry.kind === "interruption") {
      if (!state.wasInterrupted) state.interruptions++;
      state.wasInterrupted = true;
    } else if (entry.kind === "result" && entry.outcome === "rejected") {
      if (!state.wasInterrupted) state.rejections++;
      state.wasInterrupted = true;
    }
    return undefined;
  }

  return { processEntry, flushState };
}

function createSignal(
  { id, at, text }: { id: string; at: number; text?: string },
  { sentence, ...fields }: NonNullable<Classification["signal"]>,
): UnredactedSignal {
  if (text === undefined) return { id, at, ...fields, quote: "", unquotedSentence: sentence };
  const sentences = text.length > MAX_QUOTE_LENGTH ? findTypedSentences(text) : [];
  return { id, at, ...fields, ...extractQuote(text, sentences, sentence) };
}
