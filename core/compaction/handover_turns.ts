// A session's state holds the turns of its next handover, so that a compaction does not read the transcript again.
import type { TranscriptEntry } from "../agent/entry.ts";
import { splitResumeLines } from "../agent/resume_text.ts";
import type { HandoverTurn, HandoverTurns } from "../sessions/state.ts";
import type { ScoredTurn } from "../signals/detector.ts";
import { findTypedSentences } from "../signals/sentences.ts";
import { isConfidentRuleOrCorrection, type Signal } from "../signals/signal.ts";
import { sumBy } from "../util/arrays.ts";
import { sanitizeLine } from "../util/text.ts";

/** The length available to the turns in a handover of about 4,000 characters. */
const MAX_TURNS_LENGTH = 3400;
const MAX_TEXT_LENGTH = 1500;
const MAX_EXCERPT_LENGTH = 500;
/** Of the turns in one read, only this many are redacted. A handover cannot hold more. */
const MAX_CANDIDATE_COUNT = 200;

/** The rank of the first turn that is long enough to be a request. */
export const TASK_RANK = 4;
/** In UTF-8, so that a few CJK characters suffice. */
const MIN_TASK_BYTES = 12;
/** The newest turns describe the current work, so they rank like certain corrections while they are among this many. */
const RECENT_TURN_COUNT = 6;
const RULE_RANK = 2;
/** A constraint outlives most corrections, but the classifier scores it low unless it has a cue such as "always". */
const CONSTRAINT_WORD =
  /\b(?:please|only|must|keep|avoid|prefer|instead|without|use|stick|always|never|don['’]?t|do not|no more|make sure)\b/i;
const NON_ENGLISH_CONSTRAINT_WORD =
  /\b(?:por favor|s[oó]lo|siempre|nunca|usa|evita|bitte|nur|immer|nie|keine?|ohne|verwende)\b|[请請只]|必[须須ず]|不要|保持|避免|[使改]用|ください|だけ|のみ|ないで|使って/i;
const MAX_CONSTRAINT_LENGTH = 300;
const SHORT_TURN_LENGTH = 40;

export type HandoverInput = Pick<ScoredTurn, "id" | "at" | "text" | "score" | "signal">;

export function formatTurnLine(text: string): string {
  return `- “${text}”`;
}

/** Returns the turns that resume text quotes, so that they reach later handovers of the session that it started. */
export function parseResumedTurns({ id, at, text }: TranscriptEntry & { kind: "resumed_history" }): HandoverInput[] {
  return splitResumeLines(text).flatMap((line) => /^- “(.*)”$/.exec(line)?.[1] ?? [])
    .map((text, index) => ({ id: `${id}#${index}`, at, text, score: 0.2 }));
}

/** Estimates the value of a turn for each character that it takes in a handover. */
function rankTurn({ text, score, signal }: Omit<HandoverInput, "id" | "at">): number {
  if (signal?.kind === "rule" && signal.confidence !== "low") return RULE_RANK + score;
  let value = score;
  if (findTypedSentences(text).length) {
    const isConstraint = text.length <= MAX_CONSTRAINT_LENGTH &&
      (CONSTRAINT_WORD.test(text) || NON_ENGLISH_CONSTRAINT_WORD.test(text));
    value += isConstraint ? 0.6 : 0.1;
    if (text.length <= SHORT_TURN_LENGTH) value += 0.1;
  }
  return divideByLength(value, text);
}

/** Reduces `value` by up to half for a long `text`. Rounding makes similar turns tie, so that the older is dropped. */
function divideByLength(value: number, text: string): number {
  return Math.round(10 * value / (1 + Math.min(text.length, MAX_EXCERPT_LENGTH) / MAX_EXCERPT_LENGTH)) / 10;
}

/** Raises the rank of each stored turn that a later reply has revealed as one of the corrections in `signals`. */
export function raiseRanks({ turns }: HandoverTurns, signals: Signal[]): void {
  const correctionIds = new Set(signals.filter(isConfidentRuleOrCorrection).map(({ id }) => id));
  for (const turn of turns) {
    if (correctionIds.has(turn.id)) turn.rank = Math.max(turn.rank, rankTurn({ text: turn.text, score: 0.5 }));
  }
}

/** Returns `stored` with `inputs` redacted and appended, reduced to `MAX_TURNS_LENGTH`. */
export async function appendHandoverTurns(stored: HandoverTurns, inputs: HandoverInput[]): Promise<HandoverTurns> {
  const storedIds = new Set(stored.turns.map(({ id }) => id));
  const newInputs = inputs.filter(({ id, text }) => !storedIds.has(id) && text.trim());
  if (!newInputs.length) return stored;
  const task = stored.turns.some(({ rank }) => rank === TASK_RANK)
    ? undefined
    : newInputs.find(({ text }) => new TextEncoder().encode(text).length >= MIN_TASK_BYTES);
  const ranked = newInputs.map((input) => ({ ...input, rank: input === task ? TASK_RANK : rankTurn(input) }));
  const excess = new Set(sortForRemoval(ranked).slice(0, -MAX_CANDIDATE_COUNT));

  const { redactExcerpt } = await import("../privacy/redact_excerpt.ts");
  const turns = [...stored.turns];
  for (const { id, at, rank, text, signal } of ranked.filter((input) => !excess.has(input))) {
    const truncate = async (maxLength: number): Promise<string> =>
      sanitizeLine(await redactExcerpt(text, maxLength, { focus: signal?.source }));
    const excerpt = text.length > MAX_EXCERPT_LENGTH ? await truncate(MAX_EXCERPT_LENGTH) : undefined;
    turns.push({ id, at, rank, text: await truncate(MAX_TEXT_LENGTH), excerpt });
  }
  return fitHandoverTurns({ turns, omittedCount: stored.omittedCount + excess.size }, MAX_TURNS_LENGTH);
}

/** Sorts by ascending rank, and then oldest first. The last turn is the current request, so it stays last. */
function sortForRemoval<T extends { rank: number; text: string }>(turns: T[]): T[] {
  const recentTurns = turns.slice(-RECENT_TURN_COUNT);
  const getRank = (turn: T): number =>
    Math.max(turn.rank, recentTurns.includes(turn) ? divideByLength(1, turn.text) : 0);
  return [...turns.slice(0, -1).sort((a, b) => getRank(a) - getRank(b)), ...turns.slice(-1)];
}

/** Reduces the lines of the turns to `maxSize`: first replaces long turns by their excerpts, then drops turns. */
export function fitHandoverTurns(
  stored: HandoverTurns,
  maxSize: number,
  measureText = (text: string): number => text.length,
): HandoverTurns {
  const turns = stored.turns.map((turn) => ({ ...turn }));
  const getLineSize = ({ text }: HandoverTurn): number => measureText(formatTurnLine(text)) + 1;
  let size = sumBy(turns, getLineSize);
  const removalOrder = sortForRemoval(turns);
  for (const turn of removalOrder) {
    if (size <= maxSize || turn.excerpt === undefined) continue;
    size -= measureText(turn.text) - measureText(turn.excerpt);
    turn.text = turn.excerpt;
    delete turn.excerpt;
  }
  const dropped = new Set<HandoverTurn>();
  for (const turn of removalOrder) {
    if (size <= maxSize) break;
    size -= getLineSize(turn);
    dropped.add(turn);
  }
  return { turns: turns.filter((turn) => !dropped.has(turn)), omittedCount: stored.omittedCount + dropped.size };
}
