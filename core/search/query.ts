import { stringifyAsAscii } from "./ascii_json.ts";

/** The number of characters that a snippet shows around its matches, in all. */
const CONTEXT_LENGTH = 140;

/** A word or phrase, in any case. It matches anywhere in a message, so a language needs no spaces between its words. */
export interface QueryTerm {
  pattern: RegExp;
  /** Matches the term in the output of `stringifyAsAscii`, and may match more. */
  encodedPattern: RegExp;
}

export interface Query {
  /** A message matches if it contains all of these. The longest is first. */
  terms: QueryTerm[];
  /** The terms in their given order and adjacent. Absent if the query cannot be meant as one phrase. */
  phrase?: QueryTerm;
  /** Matches any term, as its only group. */
  anyTerm: RegExp;
}

/** The letters whose forms `toLowerCase` and `toUpperCase` do not all pair: Turkish i, and final sigma. */
const IRREGULAR_CASES = ["iIİı", "σΣς"];

/** Returns the source of a pattern for `text` in any case. `encode` gives a character's form in the searched text. */
function toPatternSource(text: string, encode = (character: string): string => character): string {
  return [...text].map((character) => {
    const forms = IRREGULAR_CASES.find((forms) => forms.includes(character)) ??
      [character, character.toLowerCase(), character.toUpperCase()];
    const sources = [...new Set(forms)].map((form) => encode(form).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    // Alternatives of one character each become a class, which keeps the scan fast.
    return sources.length > 1 && sources.every(({ length }) => length === 1)
      ? `[${sources.join("")}]`
      : `(?:${sources.join("|")})`;
  }).join("");
}

/**
 * Parses `operands` into words and double-quoted phrases. A single operand with several words is also tried as a phrase,
 * because the shell has removed its quotes. Returns undefined if there is no term.
 */
export function parseQuery(operands: string[]): Query | undefined {
  const text = operands.join(" ").normalize().replace(/\s+/g, " ");
  const words = [...text.matchAll(/(?<!\S)"([^"]*)"(?!\S)|\S+/g)].flatMap(([word, quoted = word]) =>
    quoted.trim() || []
  );
  if (!words.length) return undefined;
  const terms = words.toSorted((a, b) => b.length - a.length).map(createTerm);
  const isPhrase = operands.length === 1 && words.length > 1 && !text.includes('"');
  return {
    terms,
    phrase: isPhrase ? createTerm(words.join(" ")) : undefined,
    anyTerm: new RegExp(`(${terms.map(({ pattern }) => pattern.source).join("|")})`),
  };
}

function createTerm(text: string): QueryTerm {
  const encode = (character: string): string => stringifyAsAscii(character).slice(1, -1);
  return { pattern: new RegExp(toPatternSource(text)), encodedPattern: new RegExp(toPatternSource(text, encode)) };
}

/** Returns the parts of `text` around the phrase, or else around each term, with an ellipsis where it is cut. */
export function createSnippet(text: string, { phrase, terms }: Query): string {
  const matches = (phrase?.pattern.test(text) ? [phrase] : terms).map(({ pattern }) => pattern.exec(text))
    .filter((match) => match !== null).sort((a, b) => a.index - b.index);
  const margin = Math.ceil(CONTEXT_LENGTH / 2 / matches.length);
  const ranges: [start: number, end: number][] = [];
  for (const { index, 0: { length } } of matches) {
    // A cut removes the rest of a short word, and half of a surrogate pair.
    const [start, end] = [Math.max(0, index - margin), Math.min(text.length, index + length + margin)];
    const head = start ? /^\S{0,15} |^[\udc00-\udfff]/.exec(text.slice(start, index)) : null;
    const tail = end < text.length ? / \S{0,15}$|[\ud800-\udbff]$/.exec(text.slice(index + length, end)) : null;
    const [last, trimmedEnd] = [ranges.at(-1), end - (tail?.[0].length ?? 0)];
    if (last && start <= last[1] + margin) last[1] = Math.max(last[1], trimmedEnd);
    else ranges.push([start + (head?.[0].length ?? 0), trimmedEnd]);
  }
  const snippet = ranges.map(([start, end]) => text.slice(start, end)).join(" … ");
  return `${ranges[0]?.[0] ? "…" : ""}${snippet}${ranges.at(-1)?.[1] === text.length ? "" : "…"}`;
}
