import { CUE_POINTS, type CueAnalysis, STRONG_CUE_POINTS, type TurnContext } from "./cue_analysis.ts";
import { internToken, type Token } from "./tokenizer.ts";
import { matchWordClasses } from "./word_classes.ts";

// A change to this file, the cues or the word classes requires new weights: run `./task classifier:train`.

/**
 * A sparse vector in the first `length` items of two arrays, valid until the next one is extracted. An index can occur
 * more than once; its values are summed.
 */
export interface FeatureVector {
  indexes: Int32Array;
  values: Float64Array;
  length: number;
}

/** The vector holds the reply features, then the named turn features, then the hashed n-grams. */
export const FEATURE_COUNT = 8192;
const TURN_OFFSET = 16;
const NGRAM_OFFSET = 128;
const NGRAM_COUNT = FEATURE_COUNT - NGRAM_OFFSET;

/** Training penalizes all weights equally, so a group with a larger scale is regularized less. */
const SCALES = {
  bias: 2,
  points: 0.4,
  category: 0.25,
  context: 0.7,
  shape: 0.4,
  wordClass: 0.3,
  wordClassSum: 0.18,
  wordNgram: 0.7,
  characterNgram: 0.8,
  reply: 0.6,
};

const MAX_NGRAM_TOKENS = 70;
const MAX_NGRAM_TOKEN_LENGTH = 16;
const FNV_PRIME = 0x01000193;
const SPACE = 32;

const CUE_CATEGORIES = [...CUE_POINTS.keys()];
const QUESTION_MARKS = ["?", "？"].map(internToken);

// The vector that is being built. A turn has several hundred components, so the arrays are reused.
const MAX_COMPONENT_COUNT = NGRAM_OFFSET + MAX_NGRAM_TOKENS * 2 * (MAX_NGRAM_TOKEN_LENGTH + 2);
const indexes = new Int32Array(MAX_COMPONENT_COUNT);
const values = new Float64Array(MAX_COMPONENT_COUNT);

/** Returns the features that are known when the user submits `text`. */
export function extractTurnFeatures(text: string, context: TurnContext, cues: CueAnalysis): FeatureVector {
  const { matches, points, tokens, topPoints, typedLength } = cues;
  let length = 0;
  let index = TURN_OFFSET;
  const add = (scale: number, value: number): void => {
    if (value) {
      indexes[length] = index;
      values[length++] = scale * value;
    }
    index++;
  };
  const addFlags = (scale: number, flags: boolean[]): void => {
    for (const flag of flags) add(scale, flag ? 1 : 0);
  };

  add(SCALES.bias, 1);
  add(SCALES.points, Math.max(-3, Math.min(points, 12)) / 5);
  add(SCALES.points, topPoints / STRONG_CUE_POINTS);
  for (const category of CUE_CATEGORIES) add(SCALES.category, matches.get(category)?.weight ?? 0);

  const { isFirstTurn, agentAskedQuestion, agentClaimedDone, wasInterrupted, isRepeatedPrompt } = context;
  addFlags(SCALES.context, [isFirstTurn, agentAskedQuestion, agentClaimedDone, wasInterrupted, isRepeatedPrompt]);

  addFlags(SCALES.shape, [typedLength < 12, typedLength < 30, typedLength > 500]);
  add(SCALES.shape, Math.log1p(Math.min(typedLength, 400)) / 4);
  addFlags(SCALES.shape, [
    text.length - typedLength > 200,
    QUESTION_MARKS.some((mark) => tokens.includes(mark)),
    text[0] === "/" || text[0] === "<",
    text.includes("[Image"),
  ]);

  // The sum gives a class that is rare in the training data the average weight of all classes.
  let wordClassSum = 0;
  for (const value of matchWordClasses(tokens)) {
    add(SCALES.wordClass, value);
    wordClassSum += value;
  }
  add(SCALES.wordClassSum, wordClassSum);

  return { indexes, values, length: addNgrams(tokens, length) };
}

/** Adds word 1- and 2-grams and character 3- and 4-grams at `start` in the vector, and returns its new length. */
function addNgrams(tokens: Token[], start: number): number {
  const tokenCount = Math.min(tokens.length, MAX_NGRAM_TOKENS);
  const wordValue = SCALES.wordNgram / Math.sqrt(2 * tokenCount + 6);
  const characterValue = SCALES.characterNgram / Math.sqrt(10 * tokenCount + 20);
  let end = start;
  let previousWordHash = 0;
  // The low bytes of the last four characters.
  let window = SPACE;
  for (let tokenIndex = 0; tokenIndex < tokenCount; tokenIndex++) {
    const { text } = tokens[tokenIndex] as Token;
    const length = Math.min(text.length, MAX_NGRAM_TOKEN_LENGTH);
    let wordHash = 1;
    for (let offset = 0; offset <= length; offset++, end += 2) {
      const code = offset < length ? text.charCodeAt(offset) : SPACE;
      wordHash = Math.imul(wordHash ^ code, FNV_PRIME);
      window = window << 8 | code & 0xff;
      indexes[end] = window & 0xffffff;
      indexes[end + 1] = window;
      values[end] = values[end + 1] = characterValue;
    }
    indexes[end] = wordHash;
    indexes[end + 1] = Math.imul(previousWordHash + 1, FNV_PRIME) ^ wordHash;
    values[end] = values[end + 1] = wordValue;
    end += 2;
    previousWordHash = wordHash;
  }
  for (let position = start; position < end; position++) {
    const hash = indexes[position] as number;
    indexes[position] = NGRAM_OFFSET + (Math.imul(hash ^ hash >>> 15, 0x9e3779b1) >>> 8) % NGRAM_COUNT;
  }
  return end;
}

/** The number of leading characters of a reply that each list of patterns is matched against. */
export const CONCESSION_RANGE = 600;
const OPENING_RANGE = 120;
const CONCESSION_PATTERNS = [
  // Concession.
  /you(?:['’]re| are| were) (?:\w+ )?(?:right|correct)|(?:good|great|nice|fair) (?:catch|point|call|eye)|tienes razón|(?:du hast|sie haben) recht|[说說]得[对對]|你是[对對]的|おっしゃる|ご指摘/,
  // Apology or admission.
  /my (?:mistake|bad|fault|error)|sorry|apolog|\bi (?:was wrong|missed|misread|misunderstood|forgot|overlooked|should(?:n['’]t)? have|incorrectly|mistakenly|accidentally)|disculpa|lo siento|entschuldig|mein fehler|抱歉|[对對]不起|我[的搞弄][错錯]|申し訳|すみません/,
];
const OPENING_PATTERNS = [
  // Concession.
  /^(?:you(?:['’]re| are) (?:\w+ )?right|sorry|i apolog|my (?:mistake|bad))/,
  // Acknowledgment.
  /^(?:got it|understood|right|ah|oh|i see|makes sense|fair|agreed|noted|indeed|true|yeah|okay|ok)\b|^(?:了解|明白)/,
  // Diagnosis.
  /the (?:\w+ )?(?:issue|problem|bug|culprit)\b|root cause|found (?:it|the)|^fixed|根因|原因|[问問][题題]/,
  // Reversal.
  /revert|roll(?:ed|ing)? back|restor|undo|switch|remov|instead|renam/,
  // Investigation.
  /let me (?:\w+ )?(?:check|look|investigate|verify|trace|debug|see|re-)|i['’]m (?:checking|tracing)/,
  // Repair.
  /\bfix|actual|proper|correct|wrong|still|fail/,
  // Routine work.
  /commit|push|\bpr\b|merged|creat/,
  // Answer.
  /^(?:yes|no|good question|great question|sure|here|done)\b/,
];
const REPLY_PATTERNS = [...CONCESSION_PATTERNS, ...OPENING_PATTERNS];

/** Returns the features of the agent's first message after a turn. */
export function extractReplyFeatures(reply: string): FeatureVector {
  const text = reply.slice(0, CONCESSION_RANGE).trimStart().toLowerCase();
  const opening = text.slice(0, OPENING_RANGE);
  let length = 0;
  for (let index = 0; index < REPLY_PATTERNS.length; index++) {
    if (!REPLY_PATTERNS[index]?.test(index < CONCESSION_PATTERNS.length ? text : opening)) continue;
    indexes[length] = index;
    values[length++] = SCALES.reply;
  }
  return { indexes, values, length };
}
