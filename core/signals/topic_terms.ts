import { findTypedSentences } from "./sentences.ts";
import { AMBIGUOUS_TOPICS, CHECK_TOPICS, KNOWN_TOPICS, PHRASE_TOPICS, STOP_WORDS } from "./topic_vocabulary.ts";

/** A candidate topic of one correction. */
export interface Term {
  /** Equal for all inflections of a word, and for all words of a known topic. */
  key: string;
  /** The word or words as the user wrote them, in lowercase. */
  text: string;
  /** Each single word in the correction that has this key. Empty for a word pair. */
  words: string[];
  /** The label of the known topic that the word belongs to. */
  topic?: string;
  /** From 0 to 1: higher for a term that is early in a short correction. */
  prominence: number;
  /** How well such a term identifies a topic: 1 for a single word, more for a word pair or a known topic. */
  specificity: number;
}

const SPECIFICITY = { word: 1, ambiguousTopic: 1.5, wordPair: 2, phraseTopic: 2.5, knownTopic: 4 };
/** The prominence factor for a word in the context. */
const CONTEXT_FACTOR = 0.5;
const SHORT_WORD_COUNT = 14;
const MAX_TEXT_LENGTH = 500;
const FAILURE = /fail|brok|flak|\bred\b|(?:not|n.?t) pass/i;
const FAILURE_OR_REPAIR = new RegExp(`${FAILURE.source}|\\b(?:errors?|fix|complain\\w*|forgot)\\b`, "i");
const MAX_FAILURE_REPORT_LENGTH = 100;
const PACKAGE_COMMAND = /^\S+(?:$| (?:i|install|ci|add|remove|uninstall|update|sync)\b)/;

const NON_TOPIC_TEXT = /https?:\/\/\S+|(?<!\S)[~.]*(?:\/[\w.@-]+){2,}|\[(?:Image|Pasted|redacted)[^\]]*\]|['’]/g;
/** A Chinese or Japanese run, a word with an optional file extension, or punctuation, which separates word pairs. */
const WORD = /[\u3040-\u9fff]+|[\p{Ll}\d]+(?:\.(?:md|json|toml|ya?ml)\b)?|[^\s_-]/gu;
const CJK_START = /^[\u3040-\u9fff]/;

const STOP_STEMS = new Set(STOP_WORDS.map(stemWord));
const TOPIC_BY_STEM = new Map(
  Object.entries({ ...KNOWN_TOPICS, ...AMBIGUOUS_TOPICS }).flatMap(([topic, words]) =>
    words.split(" ").map((word) => [stemWord(word), topic])
  ),
);
let segmenter: Intl.Segmenter | undefined;

/** Returns the distinct terms of `quote` and of `context`, the command that preceded it. */
export function extractTerms(quote: string, context = ""): Term[] {
  const typedText = findTypedSentences(quote).map(({ start, end }) => quote.slice(start, end)).join(" . ");
  const typedTerms = listTerms(typedText);
  // A package manager starts most commands of a project, so it is the subject only of a plain reaction to an install.
  const isAboutPackages = !typedTerms.length && PACKAGE_COMMAND.test(context);
  const secondaryTerms = listTerms(context).filter(({ topic }) => isAboutPackages || topic !== "package manager");
  // If the typed text names no subject, the context and any pasted text do.
  if (!typedTerms.length) secondaryTerms.push(...listTerms(quote));
  else for (const term of secondaryTerms) term.prominence *= CONTEXT_FACTOR;

  for (const [topic, pattern] of Object.entries(PHRASE_TOPICS)) {
    if (pattern.test(typedText)) typedTerms.push(createTopicTerm(topic, SPECIFICITY.phraseTopic));
  }

  const termsByKey = new Map<string, Term>();
  for (const term of [...typedTerms, ...secondaryTerms]) {
    const existing = termsByKey.get(term.key);
    if (existing) existing.words.push(...term.words);
    else termsByKey.set(term.key, term);
  }
  return [...termsByKey.values()];
}

/** Returns the term that stands for `topic` itself. */
export function createTopicTerm(topic: string, specificity: number = SPECIFICITY.knownTopic): Term {
  return { key: `#${topic}`, text: topic, words: [], topic, prominence: 1, specificity };
}

/** Returns whether `term` is a topic of the vocabulary whose words seldom occur in passing. */
export function isSpecificTerm({ specificity }: Term): boolean {
  return specificity > SPECIFICITY.wordPair;
}

/** Returns the check that the first typed sentence of `text` reports as failing, as in "please fix the linter". */
export function findFailingCheck(text: string): string | undefined {
  if (!FAILURE_OR_REPAIR.test(text.slice(0, MAX_TEXT_LENGTH))) return undefined;
  const [{ start = 0, end = 0 } = {}] = findTypedSentences(text);
  const sentence = text.slice(start, Math.min(end, start + MAX_FAILURE_REPORT_LENGTH)).split(";")[0] ?? "";
  if (!FAILURE_OR_REPAIR.test(sentence)) return undefined;
  return listTerms(sentence).find(({ topic = "" }) => CHECK_TOPICS.includes(topic))?.topic;
}

function listTerms(text: string): Term[] {
  const terms: Term[] = [];
  const words = splitWords(text);
  let previous: { stem: string; word: string } | undefined;
  let contentWordCount = 0;
  for (const word of words) {
    const stem = stemWord(word);
    let topic = TOPIC_BY_STEM.get(stem);
    if (topic === "tests" && FAILURE.test(text)) topic = "failing tests";
    if (!topic && !isContentWord(word, stem)) {
      previous = undefined;
      continue;
    }
    // In a long correction, any one word is less likely to be the subject.
    const prominence = 1 / (1 + contentWordCount++ / 8) / Math.sqrt(Math.max(1, words.length / SHORT_WORD_COUNT));
    let specificity = SPECIFICITY.word;
    if (topic) specificity = topic in AMBIGUOUS_TOPICS ? SPECIFICITY.ambiguousTopic : SPECIFICITY.knownTopic;
    terms.push({ key: topic ? `#${topic}` : stem, text: word, words: [word], topic, prominence, specificity });
    if (previous && previous.stem !== stem) {
      const pair = `${previous.word}${CJK_START.test(word) ? "" : " "}${word}`;
      const key = `${previous.stem} ${stem}`;
      terms.push({ key, text: pair, words: [], prominence, specificity: SPECIFICITY.wordPair });
    }
    previous = { stem, word };
  }
  return terms;
}

function splitWords(text: string): string[] {
  const words = text.slice(0, MAX_TEXT_LENGTH).replace(NON_TOPIC_TEXT, "").toLowerCase().normalize().match(WORD) ?? [];
  return words.flatMap((word) =>
    CJK_START.test(word)
      ? Array.from((segmenter ??= new Intl.Segmenter("zh", { granularity: "word" })).segment(word), (s) => s.segment)
      : word
  );
}

function isContentWord(word: string, stem: string): boolean {
  return word.length >= (CJK_START.test(word) ? 2 : 3) && !/^\d|\d\d/.test(word) && !STOP_STEMS.has(stem);
}

/** Strips English inflection, so that "hook", "hooks" and "hooked" have one stem. */
function stemWord(word: string): string {
  if (word.length <= 3) return word;
  const stem = word.replace(/^(.{3,}?)(?:ie[sd]|ings?|e[ds]?|y|(?<![su])s)$/, "$1");
  return stem.at(-1) === stem.at(-2) ? stem.slice(0, -1) : stem;
}
