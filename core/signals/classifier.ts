import { analyzeCues, type CueAnalysis, type TurnContext } from "./cue_analysis.ts";
import type { CustomCues } from "./custom_cues.ts";
import { extractReplyFeatures, extractTurnFeatures } from "./features.ts";
import { computeLogit, type Model, toProbability } from "./model.ts";
import type { Span } from "./sentences.ts";
import type { Signal } from "./signal.ts";

/** The minimum score for each confidence level. */
const THRESHOLDS = { low: 0.15, medium: 0.3, high: 0.6 };

/** A signal's category, and the sentence that its quote must include. */
export interface SignalOrigin {
  category: string;
  sentence: Span;
}

export interface Classification {
  /** From 0 to 1: the estimated probability that the turn is a rule or a correction. */
  score: number;
  signal?: Pick<Signal, "kind" | "confidence"> & SignalOrigin;
  /** The model's log-odds, for `scoreWithReply`. Absent if the reply must not change `score`. */
  logit?: number;
  /** The origin of the signal if the reply shows that the turn was a correction. */
  correction: SignalOrigin;
}

/** The maximum score of text with no typed sentence, a review bot's comment, or a bare answer such as "no". */
const MAX_DEMOTED_SCORE = 0.05;
const REVIEW_BOT_MARKER =
  /^[\W_]*(?:(?:low|medium|high|critical) severity|severity\W+(?:low|medium|high|critical)|potential issue|nitpick(?: comments)?|refactor suggestion|prompt for ai agents|actionable comments posted)[*_ ]*(?:$|[:|(])/im;
/** A marker after this many characters follows the user's own text. */
const REVIEW_BOT_MARKER_RANGE = 200;
/** A turn with this many cue points and at most `SHORT_TURN_LENGTH` typed characters is always a correction. */
const SUFFICIENT_POINTS = 5;
const SHORT_TURN_LENGTH = 120;
const HIGH_CONFIDENCE_CUSTOM_POINTS = 10;

/** Scores one user turn before the agent replies, and returns its signal if it has one. */
export function classifyTurn(text: string, context: TurnContext, customCues: CustomCues, model: Model): Classification {
  const cues = analyzeCues(text, context, customCues);
  const { matches, sentences, topCategory } = cues;
  const correction = {
    category: getCorrectionCategory(cues, context),
    sentence: (topCategory && matches.get(topCategory)?.sentence) ?? sentences[0] ?? { start: 0, end: 0 },
  };

  const sentence = matches.get("remember")?.sentence;
  if (sentence) {
    return { score: 1, signal: { kind: "rule", confidence: "high", category: "explicit", sentence }, correction };
  }

  const logit = computeLogit(model, extractTurnFeatures(text, context, cues));
  if (isDemoted(text, cues, context)) return { score: MAX_DEMOTED_SCORE * toProbability(logit), correction };

  const score = Math.max(toProbability(logit), getMinimumScore(cues, context));
  const confidence = getConfidence(score);
  const signal = findRuleOrPraise(cues, score) ?? (confidence && { kind: "correction", confidence, ...correction });
  if (signal?.kind === "rule") {
    return { score: Math.max(score, THRESHOLDS[signal.confidence]), signal, logit, correction };
  }
  // Praise of medium confidence is stored at once, so its score must stay below that of a correction.
  const isFinal = signal?.kind === "praise" && signal.confidence !== "low";
  return { score, signal, logit: isFinal ? undefined : logit, correction };
}

/** Returns the score of a turn with log-odds `logit`, given `reply`, the agent's first message after it. */
export function scoreWithReply(logit: number, reply: string, model: Model): number {
  return toProbability(logit + computeLogit(model, extractReplyFeatures(reply)));
}

/** Returns the highest confidence level whose threshold `score` reaches. */
export function getConfidence(score: number): Signal["confidence"] | undefined {
  if (score >= THRESHOLDS.high) return "high";
  if (score >= THRESHOLDS.medium) return "medium";
  return score >= THRESHOLDS.low ? "low" : undefined;
}

function isDemoted(text: string, { matches, sentences, tokens }: CueAnalysis, context: TurnContext): boolean {
  if (matches.has("custom")) return false;
  const isBareAnswer = context.agentAskedQuestion && !matches.size && tokens.length <= 2;
  return isBareAnswer || !sentences.length || REVIEW_BOT_MARKER.test(text.slice(0, REVIEW_BOT_MARKER_RANGE));
}

/** Unambiguous cues override the model, which has no training data for custom cues and most languages. */
function getMinimumScore({ matches, points, typedLength }: CueAnalysis, context: TurnContext): number {
  if (matches.has("custom")) return points >= HIGH_CONFIDENCE_CUSTOM_POINTS ? THRESHOLDS.high : THRESHOLDS.medium;
  const isShort = typedLength <= SHORT_TURN_LENGTH || context.isRejectionReason;
  return points >= SUFFICIENT_POINTS && isShort ? THRESHOLDS.medium : 0;
}

/** Cues decide rules and praise, which have too few labels to train on. A likely correction overrides a weak cue. */
function findRuleOrPraise({ matches, points, typedLength }: CueAnalysis, score: number): Classification["signal"] {
  const rule = matches.get("rule")?.sentence;
  if (rule && typedLength <= 1000) {
    return { kind: "rule", confidence: typedLength <= 200 ? "high" : "medium", category: "standing", sentence: rule };
  }
  if (score >= THRESHOLDS.medium) return undefined;
  if (rule) return { kind: "rule", confidence: "low", category: "standing", sentence: rule };
  const praise = matches.get("praise")?.sentence;
  if (praise) {
    return { kind: "praise", confidence: points > 0 ? "low" : "medium", category: "approval", sentence: praise };
  }
  const preference = matches.get("preference")?.sentence;
  return preference && { kind: "rule", confidence: "low", category: "preference", sentence: preference };
}

function getCorrectionCategory({ topCategory }: CueAnalysis, context: TurnContext): string {
  if (context.isRejectionReason) return "rejection";
  if (context.isRepeatedPrompt) return "repeat";
  return topCategory ?? (context.wasInterrupted ? "interruption" : "implicit");
}
