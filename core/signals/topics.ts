import { sumBy } from "../util/arrays.ts";
import { createTopicTerm, extractTerms, isSpecificTerm, type Term } from "./topic_terms.ts";

export interface Correction {
  sessionId: string;
  quote: string;
  /** The rejected, interrupted or failing command that preceded the correction. */
  context?: string;
  /** True if the turn may be no correction. An everyday word is then too little to group it. */
  isUncertain?: boolean;
  /** Assigns the turn to this known topic, whatever `quote` is. */
  topic?: string;
}

export interface CorrectionGroup<T extends Correction> {
  /** A few words that name the topic. They can come from a quote, so escape them like one. */
  label: string;
  sessionCount: number;
  /** The most representative first, with one from each session before a second from any. */
  corrections: T[];
}

interface Candidate<T extends Correction = Correction> {
  correction: T;
  terms: Term[];
  selectedTerm?: Term;
}

/** A term with a lower score is incidental to its correction. */
const MIN_SCORE = 0.5;
/** A term that occurs in many sessions, and mostly in passing, is part of the project's everyday vocabulary. */
const BROAD_TERM = { minSessionCount: 6, maxRelevance: 0.75 };
const ASSIGNMENT_ROUND_COUNT = 3;
const MAX_LABEL_WORDS = 3;
const MAX_QUOTE_LABEL_LENGTH = 50;

/**
 * Partitions `corrections` by topic, in descending order of session count. A correction that shares no topic with
 * another session is grouped only with identical quotes. The time is linear in the total text length, plus sorting.
 */
export function groupCorrections<T extends Correction>(corrections: readonly T[]): CorrectionGroup<T>[] {
  const candidates: Candidate<T>[] = corrections.map((correction) => ({
    correction,
    terms: correction.topic ? [createTopicTerm(correction.topic)] : extractTerms(correction.quote, correction.context),
  }));

  const relevance = computeRelevance(candidates);
  const getScore = (term: Term): number => term.prominence * term.specificity * (relevance.get(term.key) ?? 0);
  const occurrenceCounts = countSessions(candidates, ({ terms }) => terms.map(({ key }) => key));
  const isBroad = (term: Term): boolean =>
    !isSpecificTerm(term) && (occurrenceCounts.get(term.key) ?? 0) >= BROAD_TERM.minSessionCount &&
    (relevance.get(term.key) ?? 0) < BROAD_TERM.maxRelevance;
  const listSalientTerms = ({ terms, correction }: Candidate): Term[] =>
    terms.filter((term) => getScore(term) >= MIN_SCORE && !(correction.isUncertain && isBroad(term)));

  // Each correction selects a term that is salient in it and frequent among sessions. The first round counts every
  // occurrence of a term, and later rounds only its selections, so that a term that is seldom the subject drops out.
  let sessionCounts = countSessions(candidates, (candidate) => listSalientTerms(candidate).map(({ key }) => key));
  for (let round = 0; round < ASSIGNMENT_ROUND_COUNT; round++) {
    for (const candidate of candidates) {
      candidate.selectedTerm = selectTerm(listSalientTerms(candidate), sessionCounts, getScore);
    }
    sessionCounts = countSessions(candidates, ({ selectedTerm }) => selectedTerm ? [selectedTerm.key] : []);
  }

  const groups = Map.groupBy(
    candidates,
    ({ selectedTerm, correction: { topic, quote } }) =>
      selectedTerm?.key ?? topic ?? `"${normalizeQuote(quote).toLowerCase()}`,
  );
  return [...groups.values()].map(createGroup)
    .sort((a, b) => b.sessionCount - a.sessionCount || b.corrections.length - a.corrections.length);
}

/** Returns the mean prominence of each key. It is low for a project's everyday nouns, which occur in passing. */
function computeRelevance(candidates: Candidate[]): Map<string, number> {
  const occurrences = Map.groupBy(candidates.flatMap(({ terms }) => terms), ({ key }) => key);
  return new Map(
    [...occurrences].map(([key, terms]) => [key, sumBy(terms, (term) => term.prominence) / terms.length]),
  );
}

/** Returns the number of distinct sessions for each key that `getKeys` returns. */
function countSessions(candidates: Candidate[], getKeys: (candidate: Candidate) => string[]): Map<string, number> {
  const sessionIds = new Map<string, Set<string>>();
  for (const candidate of candidates) {
    for (const key of getKeys(candidate)) {
      sessionIds.set(key, (sessionIds.get(key) ?? new Set<string>()).add(candidate.correction.sessionId));
    }
  }
  return new Map([...sessionIds].map(([key, ids]) => [key, ids.size]));
}

function selectTerm(
  terms: Term[],
  sessionCounts: Map<string, number>,
  getScore: (term: Term) => number,
): Term | undefined {
  let bestTerm: Term | undefined;
  let bestScore = 0;
  for (const term of terms) {
    const sessionCount = sessionCounts.get(term.key) ?? 0;
    if (sessionCount < 2) continue;
    // The frequency factor is below 2, so that a frequent word does not absorb a more specific topic.
    const score = getScore(term) * (2 - 2 / sessionCount);
    if (score <= bestScore) continue;
    bestTerm = term;
    bestScore = score;
  }
  return bestTerm;
}

function createGroup<T extends Correction>(members: Candidate<T>[]): CorrectionGroup<T> {
  const getRank = ({ selectedTerm, correction }: Candidate): number =>
    correction.topic ? 0 : selectedTerm?.prominence ?? 0;
  members.sort((a, b) => getRank(b) - getRank(a));
  const sessions = [...Map.groupBy(members, ({ correction }) => correction.sessionId).values()];
  const ordered = [...sessions.flatMap((list) => list.slice(0, 1)), ...sessions.flatMap((list) => list.slice(1))];
  return {
    label: createLabel(members, sessions.length),
    sessionCount: sessions.length,
    corrections: ordered.map(({ correction }) => correction),
  };
}

/** Returns the group's term, followed in parentheses by other words that most of its sessions use. */
function createLabel(members: Candidate[], sessionCount: number): string {
  const term = members[0]?.selectedTerm;
  if (!term) return truncateQuote(normalizeQuote(members[0]?.correction.quote ?? ""));
  const name = term.topic ?? term.text;
  const wordCounts = countSessions(members, ({ terms }) => terms.flatMap(({ words }) => words));
  const sharedWords = [...wordCounts]
    .filter(([word, count]) => count > Math.max(1, sessionCount / 2) && !isCoveredBy(name, word))
    .sort(([, a], [, b]) => b - a).slice(0, MAX_LABEL_WORDS).map(([word]) => word);
  return sharedWords.length ? `${name} (${sharedWords.join(", ")})` : name;
}

function isCoveredBy(name: string, word: string): boolean {
  return name.toLowerCase().split(" ").some((part) => part.startsWith(word.slice(0, 4))) || name.includes(word);
}

function normalizeQuote(quote: string): string {
  return quote.replace(/\s+/g, " ").trim();
}

function truncateQuote(quote: string): string {
  const characters = [...quote];
  if (characters.length <= MAX_QUOTE_LABEL_LENGTH) return quote;
  return `${characters.slice(0, MAX_QUOTE_LABEL_LENGTH).join("").replace(/ \S*$/, "")}…`;
}
