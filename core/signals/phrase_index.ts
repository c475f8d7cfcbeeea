import { internToken, type Token } from "./tokenizer.ts";

/**
 * The phrases of each category, as one string delimited by `|` or newlines, which is cheap to load. A phrase is written
 * as `tokenizeText` returns it: lowercase, without apostrophes, "do not" as "dont". `^` anchors it to the start of a
 * clause and `$` to the end.
 */
export type PhraseTable<Category> = [Category, string][];

export interface Phrase<Category> {
  category: Category;
  tokens: Token[];
  isStartAnchored: boolean;
  isEndAnchored: boolean;
}

/** Returns the phrases whose first token is `token`. */
export type PhraseIndex<Category> = (token: Token) => readonly Phrase<Category>[];

/** Grouping a whole table takes as long as searching it for about this many tokens. A hook's prompt usually has fewer. */
const MAX_SEARCH_COUNT = 60;

/** Indexes `table` by first token. To keep hooks fast, a phrase is parsed only when its first token is looked up. */
export function createPhraseIndex<Category>(table: PhraseTable<Category>): PhraseIndex<Category> {
  let delimited: PhraseTable<Category> | undefined;
  let groups: Map<string, PhraseTable<Category>> | undefined;
  let searchCount = 0;
  const phrasesByTokenId: (Phrase<Category>[] | undefined)[] = [[]];

  function addToken({ text, id }: Token): Phrase<Category>[] {
    delimited ??= table.map(([category, sources]) => [category, `|${sources.replaceAll("\n", "|")}|`]);
    if (searchCount++ === MAX_SEARCH_COUNT) groups = groupByFirstToken(delimited);
    const phrases: Phrase<Category>[] = [];
    for (const source of groups ? groups.get(text) ?? [] : searchFirstToken(delimited, text)) {
      phrases.push(parsePhrase(source));
    }
    return phrasesByTokenId[id] = phrases;
  }

  return (token) => phrasesByTokenId[token.id] ?? addToken(token);
}

function getFirstToken(source: string): string {
  const start = source[0] === "^" ? 1 : 0;
  const end = isCjk(source, start) ? start + 1 : source.indexOf(" ");
  return source.slice(start, end < 0 ? source.length - Number(source.endsWith("$")) : end);
}

function groupByFirstToken<Category>(table: PhraseTable<Category>): Map<string, PhraseTable<Category>> {
  const groups = new Map<string, PhraseTable<Category>>();
  for (const [category, sources] of table) {
    for (const source of sources.slice(1, -1).split("|")) {
      const token = getFirstToken(source);
      const group = groups.get(token);
      if (group) group.push([category, source]);
      else groups.set(token, [[category, source]]);
    }
  }
  return groups;
}

/** Returns the phrases of `table` whose first token is `token`, with the anchored ones of each category last. */
function searchFirstToken<Category>(table: PhraseTable<Category>, token: string): PhraseTable<Category> {
  const found: PhraseTable<Category> = [];
  const prefixes = [`|${token}`, `|^${token}`];
  for (const [category, sources] of table) {
    if (!sources.includes(token)) continue;
    for (const prefix of prefixes) {
      for (let index = sources.indexOf(prefix); index >= 0; index = sources.indexOf(prefix, index + 1)) {
        const source = sources.slice(index + 1, sources.indexOf("|", index + 1));
        if (getFirstToken(source) === token) found.push([category, source]);
      }
    }
  }
  return found;
}

function parsePhrase<Category>([category, source]: [Category, string]): Phrase<Category> {
  const isStartAnchored = source.startsWith("^");
  const isEndAnchored = source.endsWith("$");
  const text = source.slice(isStartAnchored ? 1 : 0, isEndAnchored ? -1 : undefined);
  return { category, tokens: text.split(isCjk(text, 0) ? "" : " ").map(internToken), isStartAnchored, isEndAnchored };
}

/** Each Chinese or Japanese character is a token. */
function isCjk(text: string, index: number): boolean {
  return text.charCodeAt(index) >= 0x3000;
}

/** Returns whether `phrase` occurs at `tokens[index]`. `isClauseStart` says whether a clause starts there. */
export function hasPhraseAt(tokens: Token[], index: number, phrase: Phrase<unknown>, isClauseStart: boolean): boolean {
  const { length } = phrase.tokens;
  if (phrase.isStartAnchored && !isClauseStart || index + length > tokens.length) return false;
  for (let offset = length - 1; offset >= 0; offset--) {
    if (tokens[index + offset] !== phrase.tokens[offset]) return false;
  }
  return !phrase.isEndAnchored || index + length === tokens.length || (tokens[index + length] as Token).isClauseEnd;
}
