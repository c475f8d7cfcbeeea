/** Matches inline code or quoted text (as one token, so it matches no cue), a word, a CJK character or punctuation. */
const TOKEN =
  /`[^`]*`|"[^"]*"|“[^”]*”|[\w\u00c0-\u1fff\uac00-\ud7af]+(?:[./'’-][\w\u00c0-\u1fff]+)*|[\u3005\u3040-\u9fff]|[.,;:!?(—–、。，；：！？]| - /g;
const CLAUSE_DELIMITERS = ".,;:!?(—–、。，；！？ - ";
const AUXILIARY_VERBS = " do does did is are was were has have should could would ";
/** A longer token, such as a quotation or a path, is interned only if a phrase has it. This bounds the memory. */
const MAX_INTERNED_LENGTH = 24;

/** Tokens are interned, so one that equals a token of a phrase is the same object. */
export interface Token {
  text: string;
  /** A small integer that identifies an interned token, or 0. */
  id: number;
  isClauseEnd: boolean;
}

const tokensByText = new Map<string, Token>();

function createToken(text: string, id: number): Token {
  return { text, id, isClauseEnd: CLAUSE_DELIMITERS.includes(text) };
}

/** Returns the one token with the normalized `text`. */
export function internToken(text: string): Token {
  let token = tokensByText.get(text);
  if (!token) tokensByText.set(text, token = createToken(text, tokensByText.size + 1));
  return token;
}

/** Returns the token for a match of `TOKEN` that has not occurred before. */
function normalizeToken(match: string): Token {
  let text = match.includes("'") || match.includes("’") ? match.replace(/['’]/g, "") : match;
  if (match === "cannot") text = "cant";
  else if (match === "：") text = ":";
  if (match.length > MAX_INTERNED_LENGTH) return tokensByText.get(text) ?? createToken(text, 0);
  const token = internToken(text);
  tokensByText.set(match, token);
  return token;
}

/** Splits `text` into the tokens that cues match: lowercase, without apostrophes, "do not" as "dont". */
export function tokenizeText(text: string): Token[] {
  const tokens: Token[] = [];
  const notToken = internToken("not");
  for (const match of text.toLowerCase().normalize().match(TOKEN) ?? []) {
    const token = tokensByText.get(match) ?? normalizeToken(match);
    const verb = token === notToken && tokens.at(-1)?.text;
    if (verb && AUXILIARY_VERBS.includes(` ${verb} `)) tokens[tokens.length - 1] = internToken(`${verb}nt`);
    else tokens.push(token);
  }
  return tokens;
}
