import type { CueCategory } from "./cue_categories.ts";
import { matchCues } from "./cue_matcher.ts";
import type { CustomCues } from "./custom_cues.ts";
import { MAX_QUOTE_LENGTH } from "./quote.ts";
import { findTypedSentences, type Span } from "./sentences.ts";
import { type Token, tokenizeText } from "./tokenizer.ts";

/** What preceded a user turn. */
export interface TurnContext {
  /** The agent has done nothing yet that could be corrected. */
  isFirstTurn: boolean;
  agentAskedQuestion: boolean;
  agentClaimedDone: boolean;
  /** The user interrupted the agent or rejected a tool call. */
  wasInterrupted: boolean;
  /** The turn is the reason typed for a rejected tool call. */
  isRejectionReason: boolean;
  /** The user sent the same prompt before and received a reply. */
  isRepeatedPrompt: boolean;
}

export interface CueAnalysis {
  sentences: Span[];
  /** The total length of `sentences`. */
  typedLength: number;
  /** The tokens of the leading sentences, without those inside an `ignore` cue. */
  tokens: Token[];
  /** For each matched category, the first sentence with a match, and a weight of 1 or 0.5 for its position. */
  matches: Map<CueCategory, { sentence: Span; weight: number }>;
  /** The evidence for a correction, from cues and context. */
  points: number;
  /** The category that contributed the most points, and those points. */
  topCategory?: CueCategory;
  topPoints: number;
}

/** Points toward a correction. Each category counts once per turn. */
export const CUE_POINTS: ReadonlyMap<CueCategory, number> = new Map([
  ["custom", 10],
  ["reminder", 10],
  ["mistake", 8],
  ["unfixed", 8],
  ["undo", 6],
  ["clarification", 5],
  ["expectation", 5],
  ["prohibition", 5],
  ["refusal", 5],
  ["failure", 4],
  ["dislike", 4],
  ["doubt", 4],
  ["alternative", 4],
  ["hesitation", 3],
  ["attribution", 3],
  ["recurrence", 2],
  ["objection", 1],
  ["persistence", 1],
  ["contrast", 1],
  ["negation", 1],
  ["assent", -1],
  ["addition", -2],
  ["apology", -4],
]);
/** A cue with at least this many points indicates a correction in any context. */
export const STRONG_CUE_POINTS = 8;
/** A cue has half weight in a sentence that starts after this many typed characters, unless it is the last sentence. */
const FULL_WEIGHT_LENGTH = 200;
/** After this many typed characters, "no", "but" and "don't" are part of the request, not a reaction to the agent. */
const OPENING_LENGTH = 20;
const OPENING_CATEGORIES: CueCategory[] = ["refusal", "objection", "prohibition"];
/** `tokens` omits the sentences that start after this many typed characters. */
const TOKENIZED_LENGTH = 300;

/** Matches the built-in cues and `customCues` against the typed sentences of `text`, and sums their points. */
export function analyzeCues(text: string, context: TurnContext, customCues: CustomCues): CueAnalysis {
  const sentences = findTypedSentences(text);
  const analysis: CueAnalysis = {
    sentences,
    typedLength: 0,
    tokens: [],
    matches: new Map(),
    points: 0,
    topCategory: undefined,
    topPoints: 0,
  };
  const { matches } = analysis;

  // The text after a leading "remember:" is a rule even if it looks pasted.
  const label = text.slice(0, text.slice(0, OPENING_LENGTH).indexOf(":") + 1);
  if (label && matchCues(tokenizeText(label), customCues).categories.includes("remember")) {
    matches.set("remember", { sentence: { start: 0, end: label.length }, weight: 1 });
  }

  const lastSentence = sentences.at(-1);
  for (const sentence of sentences) {
    const sentenceText = text.slice(sentence.start, Math.min(sentence.end, sentence.start + MAX_QUOTE_LENGTH));
    const isQuestion = sentenceText.endsWith("?") || sentenceText.endsWith("？");
    const weight = analysis.typedLength < FULL_WEIGHT_LENGTH || sentence === lastSentence ? 1 : 0.5;
    const { categories, remainingTokens } = matchCues(tokenizeText(sentenceText), customCues);
    for (let category of categories) {
      if (isQuestion && category === "rule") category = "preference";
      if (isQuestion && category === "praise") continue;
      if (category === "refusal" && context.agentAskedQuestion) continue;
      if (analysis.typedLength > OPENING_LENGTH && OPENING_CATEGORIES.includes(category)) continue;
      const match = matches.get(category);
      if (match) match.weight = Math.max(match.weight, weight);
      else matches.set(category, { sentence, weight });
    }
    if (analysis.typedLength < TOKENIZED_LENGTH) analysis.tokens = analysis.tokens.concat(remainingTokens);
    analysis.typedLength += sentence.end - sentence.start;
  }

  matches.forEach(({ weight }, category) => {
    const points = (CUE_POINTS.get(category) ?? 0) * weight;
    analysis.points += points;
    if (points <= analysis.topPoints) return;
    analysis.topCategory = category;
    analysis.topPoints = points;
  });
  analysis.points += getContextPoints(analysis, context);
  return analysis;
}

function getContextPoints({ matches, topPoints, typedLength }: CueAnalysis, context: TurnContext): number {
  const hasStrongCue = topPoints >= STRONG_CUE_POINTS;
  let points = -Math.min(hasStrongCue ? 2 : 5, Math.floor(typedLength / 150));
  if (context.isFirstTurn) return points - (hasStrongCue ? 1 : 4);
  if (context.isRejectionReason) points += 5;
  else if (context.wasInterrupted) points += 3;
  if (context.isRepeatedPrompt) points += 3;
  if (context.agentClaimedDone && matches.has("failure")) points += 2;
  return points;
}
