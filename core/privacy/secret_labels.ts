// Finds secrets by one rule: a label, a separator, and a value. The weaker the label and the separator are, the more
// the value must look like a secret. Each label costs a bounded amount of work, so the search runs in linear time.
import { isRandomString, type TextRange } from "./secret_shapes.ts";
import {
  AMBIGUOUS_LABELS,
  CJK_COPULAS,
  COMMAND_LABELS,
  CONJUNCTIONS,
  COPULAS,
  DESCRIPTIVE_WORDS,
  FUNCTION_WORDS,
  METADATA_SUFFIXES,
  NON_SECRET_KEY_PREFIXES,
  PASSWORD_LABELS,
  PREPOSITIONS,
  SECRET_LABELS,
  WEAK_LABELS,
} from "./secret_vocabulary.ts";

interface Label {
  strength: "password" | "secret" | "ambiguous" | "weak";
  /** The whole identifier, including the dashes of a command-line option. */
  name: string;
  end: number;
}

/** `assignment` is `NAME=x` or `--name x`; `colon` is any other sign; `copula` is a verb; `space` is whitespace alone. */
type Separator = "assignment" | "colon" | "copula" | "space";

const LABEL = new RegExp(
  `(${PASSWORD_LABELS}|${COMMAND_LABELS})|(${SECRET_LABELS})|(${AMBIGUOUS_LABELS})|${WEAK_LABELS}`,
  "gi",
);
const NAME_PREFIX = /(?<=([\w-]{0,40}))/y;
const NAME_SUFFIX = /[\w-]{0,40}/y;
const OPTION_NAME = new RegExp(`^(?:-|${COMMAND_LABELS}$)`);
const METADATA_SUFFIX = new RegExp(`${METADATA_SUFFIXES}$`, "i");
const NON_SECRET_KEY = new RegExp(`(?:^|[_-])${NON_SECRET_KEY_PREFIXES}[_-]?keys?$`, "i");

/** Closing quotation marks and markup. */
const LABEL_END = `[\\\\"'\`*”’»」\\]]{0,4}`;
const GAP = "[ \\t\\u00a0\\u202f\\u3000]{0,40}";
const SIGN = "(?:=>|:=|\\?=|->|→|=(?![=>])|:(?![:=]|//)|[：＝])";
const QUALIFIER = `(?: ?[(（][^()（）\\n]{1,30}[)）]| ${PREPOSITIONS}(?: [^\\s:=,;]{0,39}[^\\s:=,;.!?]){1,5}?)`;
const COPULA =
  `(?:(?: has been| (?:re)?set| changed)?(?: ${COPULAS}|['’]s)(?: now| actually| just| still| (?:set|changed) to| ahora| jetzt)?(?![^\\s:：])|${GAP}${CJK_COPULAS}[、,，]?)`;
const SEPARATORS = ([
  ["assignment", "=(?![=>\\s])"],
  // A typed declaration, a name and value pair, a call's second argument, an XML element or a table cell.
  ["colon", `: ?&?str(?:ing)? ?=|["']?,?\\s{1,40}["']?value["']?[:=]|["'], ?(?=["'][^\\n"']{1,200}["']\\))`],
  ["colon", `["']?>(?=[^<\\n]{1,200}</)|${LABEL_END} {1,40}\\|(?!\\|)`],
  ["colon", `${LABEL_END}${GAP}${SIGN}`],
  ["copula", `${LABEL_END}${QUALIFIER}?(?:${COPULA}(?:${GAP}[:：])?|${GAP}[:：](?!\\S)| [-–—] )`],
  ["space", `${LABEL_END}(?=\\s|[^ -~])|(?<=[^ -~])|\\((?=["'])`],
] satisfies [Separator, string][]).map(([separator, source]) => ({ separator, pattern: new RegExp(source, "iy") }));

/**
 * What may precede a value: closing bold markup, whitespace, the start of a block or list, a user name, or the
 * prefix of a string literal.
 */
const VALUE_PREFIX =
  /(?:(?:\*\*|__)(?=\s))?[^\S\n]{0,40}(?:(?:[|>\\]-?)?(?:\r?\n[^\S\n]{0,40}){1,3}(?:```\w{0,12}\s{1,40}|[-*>] )?)?(?:[\w.@-]{1,40} \/ |\(["'][\w.@-]{1,40}["'], ?|[bfru@](?=["'])|""(?=")|''(?='))?/y;
const QUOTED_VALUE =
  /(?:\*\*)?(?:\\"([^\n"]+?)(?=\\"|["\n]|$)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|`{1,3}([^`\n]+)|[“„]([^”“\n]+)|‘([^’\n]+)|«\s?([^»\n]+?)(?=\s?»|\n|$)|[「『]([^」』\n]+))|\*\*([^\n*]+)(?=\*\*)/y;
/** Ends at whitespace, a quotation mark, Chinese or Japanese text, a closing tag, or the next parameter. */
const BARE_VALUE =
  /(?!['*]{2})(?:(?!<\/|[&;,]\w[\w ]{0,30}=|\\n|'(?!\w))[^\s"`“”…\u3000-\u9fff\uff01\uff08-\uff0c\uff1a-\uff1f]){1,256}/y;
const TRAILING_PUNCTUATION = /[.,;)\]}*\\]{1,8}$/;
const VALUE_REST = /[^\s"'`]*/y;
const PHRASE = /[a-z]{2,20}(?: [a-z]{2,20}){2,23}(?=[.,;]|\r?\n|$)/y;
const CLAUSE_END = new RegExp(
  `[.,;!)…”]|[^\\S\\n]{0,40}(?:\\n|$|[^ -~\\u00c0-\\u017f])| (?:(?:${CONJUNCTIONS}|[-#|]) |\\()`,
  "iy",
);
const FUNCTION_WORD = new RegExp(`(?:^| )${FUNCTION_WORDS}(?: |$)`, "i");
const COMMON_WORD = new RegExp(`^(?:${FUNCTION_WORDS}|${DESCRIPTIVE_WORDS})[!?]*$`, "i");

/** A placeholder, variable, call, path or URL: it refers to a secret and is not one. */
const REFERENCE =
  /^(?:\[redacted|\$[{(]|\$[A-Z_][A-Z_\d]*$|\$[a-z_]+$|\{\{|\{\w*\}?$|<[^>\d]*>|<[a-z]+$|%\w+%|[a-z_-]*[_-](?:\.{3}|\*+|x{3,})$|[^\p{L}\d]+$|(?:true|false|null|none|nil|undefined)$|(?:process\.env|os\.environ|import\.meta)|[A-Za-z_][A-Za-z_.:]{0,60}(?:\((?:[)"'$]|[a-z_.]*(?:[,)]|$))|\[$)|(?:~|\.\.?)\/|\/[a-z.]+\/|[A-Z]:\\|https?:\/\/)/u;
/** A name in code: `API_KEY`, `accessToken`, `config.token`, `Option<String>`, `src/auth.ts:12`. */
const IDENTIFIER =
  /^(?:[A-Z]+(?:_[A-Z\d]+)+|[&.]?[A-Za-z][a-z]+(?:\d\d?Array|[A-Z][a-z]+|[A-Z]{2,4}|_[a-z]+|\??\.[A-Za-z][a-z]+|<[\w<>]+|\[\]?)+!?|\.[a-z.]+|[\w./@-]+\.[a-z]{1,4}(?::[\d:-]+)?|[a-z.-]+(?:\/[a-z._-]*)+|--?[a-z-]+)$/;
const WORD = /^\(?\p{L}\p{Ll}{0,19}(?:['’-]\p{L}+){0,2}[!?:]?$|^[A-Z]{2,10}$/u;
/** A quantity, version or the name of a standard: `30s`, `v1.2`, `SHA-256`, `base64-encoded`. */
const TECHNICAL_TERM =
  /^[~<>(#]?(?:v?\d+(?:[.,]\d+)+|\d{1,3}|\d{1,4}-?(?:[a-z%]{1,2}|bits?|bytes?|chars?|digits?|min))$|^(?:sha|aes|rsa|md|base|utf|oauth|argon|pbkdf|[ehr]s|ed|x|u?int|secp)-?\d+[a-z]{0,2}\d?(?:-\w+)?$/i;
const HASH_OR_UUID = /^(?:[\da-f]{7,12}|[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;
/** The rest of the sentence after a label, and of a following one that starts with "It's". */
const SENTENCE_REST = /(?:[^\n.。]|\.(?!\s)|\. (?=[Ii]t)){0,80}/y;
/** The start of a word that contains a digit. */
const CANDIDATE_START = /(?<=[\s"'`*“(]|[^ -\u024f])(?=[\w@#$%!+][\w@#$%!+&/-]{5})(?=[^\s\d"'`]{0,30}\d)./g;
/** A value before its label: "use x as the password". */
const PRECEDING_VALUE =
  /(?<=(?<!\S)([^\s]{6,80}) (?:is|are|as|es|como|est|comme|ist|als) (?:the|my|our|your|la|el|mi|le|mon|das|mein)? ?(?:\w{1,12} )?)/dy;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Returns the ranges of `text` that a label such as `password` or `API_KEY` marks as secret. */
export function findSecretsByLabel(text: string): TextRange[] {
  const ranges: TextRange[] = [];
  for (let index = 0, match; (match = matchAt(LABEL, text, index));) {
    index = match.index + match[0].length;
    const label = parseLabel(text, match);
    if (!label) continue;
    const precedingRange = findPrecedingValue(text, label, match.index);
    if (precedingRange) ranges.push(precedingRange);
    const range = findValue(text, label) ?? findNearbyValue(text, label);
    if (!range) continue;
    ranges.push(range);
    // Skip the value except for its end, which may be the label of another value.
    index = Math.max(index, range[1] - 40);
  }
  return ranges;
}

/** Extends a keyword to its identifier. Returns undefined if it is part of another word, or names only metadata. */
function parseLabel(text: string, match: RegExpExecArray): Label | undefined {
  const [keyword, password, secret, ambiguous] = match;
  const keywordEnd = match.index + keyword.length;
  const isCjk = /[\u3000-\ud7af]$/.test(keyword);
  const prefix = matchAt(NAME_PREFIX, text, match.index)?.[1] ?? "";
  const suffix = isCjk ? "" : matchAt(NAME_SUFFIX, text, keywordEnd)?.[0] ?? "";
  const name = prefix + keyword + suffix;
  const isUpperCase = !isCjk && name === name.toUpperCase();
  const createLabel = (strength: Label["strength"]): Label => ({ strength, name, end: keywordEnd + suffix.length });
  const isStrong = Boolean(password ?? secret);
  if (/^[a-z]/.test(suffix) || isUpperCase && /^[A-Z]/.test(suffix) && !isStrong) return undefined;
  if (METADATA_SUFFIX.test(suffix) && !name.startsWith("SECRET")) return undefined;
  // `JSESSIONID` and `sessionid` are cookies, while `sessionId` is an ordinary field.
  if (/ession(?:Id|ID)$/.test(keyword)) return undefined;
  if (/^(?:OLD)?PWD$/.test(name) && text[keywordEnd + 1] === "/") return undefined;

  const startsWord = isCjk || !/[A-Za-z]$/.test(prefix) || /^[A-Z]/.test(keyword) && /[a-z]$/.test(prefix);
  if (!startsWord && !isStrong && !/^(?:token|pwd)$/i.test(keyword)) {
    // `DBPASS` is a label and `bypass` is not, so the value decides.
    return /^(?:key|pass|sess.*)$/i.test(keyword) ? createLabel(isUpperCase ? "ambiguous" : "weak") : undefined;
  }
  if (NON_SECRET_KEY.test(name) || /[a-z]{2}/.test(suffix) && !isStrong) return createLabel("weak");
  if (password) return createLabel("password");
  if (secret) return createLabel("secret");
  const isVariable = isUpperCase && name.includes("_");
  if (ambiguous) return createLabel(isVariable ? "secret" : "ambiguous");
  const isCredentialName = /^key$/i.test(keyword) && (prefix || isUpperCase) || name === "AUTH";
  if (isVariable && !/^(?:AUTH|LOGIN|JWT)/.test(keyword + suffix) || isVariable && !suffix) {
    return createLabel("secret");
  }
  const isQueryParameter = /[?&]/.test(text.charAt(match.index - 1));
  return createLabel(isQueryParameter || isCredentialName ? "ambiguous" : "weak");
}

/** Returns the range of the value that follows `label` and a separator, if that value is a secret. */
function findValue(text: string, label: Label): TextRange | undefined {
  for (const { separator, pattern } of SEPARATORS) {
    const separatorText = matchAt(pattern, text, label.end)?.[0];
    if (separatorText === undefined) continue;
    const prefix = matchAt(VALUE_PREFIX, text, label.end + separatorText.length)?.[0] ?? "";
    const start = label.end + separatorText.length + prefix.length;
    const isOption = separator === "space" && /^ +(?:\\\s+)?$/.test(prefix) && !separatorText &&
      OPTION_NAME.test(label.name);
    const range = findQuotedValue(text, start, label, isOption ? "assignment" : separator) ??
      findBareValue(text, start, label, separator, { isOption, isOnNextLine: prefix.includes("\n") });
    if (range) return range;
  }
  return undefined;
}

function findQuotedValue(text: string, start: number, label: Label, separator: Separator): TextRange | undefined {
  // The match ignores text beyond this slice, which bounds the work for a quotation mark that is never closed.
  const match = /["'`*\\“„‘«「『]/.test(text.charAt(start)) &&
    matchAt(QUOTED_VALUE, text.slice(start, start + 4096), 0);
  const value = match && match.slice(1).find(Boolean);
  if (!match || !value || REFERENCE.test(value)) return undefined;
  // In "`token=` and `x`", the backtick closes the label and opens no value.
  if (/^`\s/.test(match[0])) return undefined;
  const isMarkup = /^[`*]/.test(match[0]);
  const isSecret = (): boolean => {
    if (label.strength === "weak") {
      return hasDigitAndLetter(value) && (separator !== "space" || isGeneratedValue(value));
    }
    if (separator === "assignment") return true;
    if (isMarkup && (IDENTIFIER.test(value) || COMMON_WORD.test(value) || value.endsWith(":"))) return false;
    if (match[0].startsWith("**") && label.strength !== "password" && WORD.test(value)) return false;
    if (isMarkup && label.strength !== "password" && /\s/.test(value)) return false;
    if (separator === "space") {
      return label.strength === "password" ? /^[\p{L}\d]\S{3}|^\S+$/u.test(value) : hasDigitAndLetter(value);
    }
    return label.strength !== "ambiguous" || !COMMON_WORD.test(value);
  };
  const end = start + match[0].length;
  return isSecret() ? [end - value.length, end] : undefined;
}

function findBareValue(
  text: string,
  start: number,
  { strength, name }: Label,
  separator: Separator,
  { isOption, isOnNextLine }: { isOption: boolean; isOnNextLine: boolean },
): TextRange | undefined {
  if (strength === "password" && (separator === "colon" || separator !== "space" && /phrase|mnemonic/i.test(name))) {
    const phrase = matchAt(PHRASE, text, start)?.[0];
    if (phrase && !FUNCTION_WORD.test(phrase)) return [start, start + phrase.length];
  }
  const raw = matchAt(BARE_VALUE, text, start)?.[0] ?? "";
  const value = raw.replace(TRAILING_PUNCTUATION, "");
  if (!value || /^['‘«„]|^\*\*/.test(raw) || REFERENCE.test(raw) || REFERENCE.test(value)) return undefined;
  const end = start + value.length;

  const isSecret = (): boolean => {
    // On the next line, `name:` or `NAME=` starts another entry.
    if (isOnNextLine && /^[\w.-]+(?::$|=(?!=*$))/.test(value)) return false;
    if (strength === "weak") {
      if (separator !== "space" || isOption) return hasDigitAndLetter(value) || /^[a-z]{16,}$/.test(value);
      return isGeneratedValue(value) && !HASH_OR_UUID.test(value);
    }
    // In `api_key=api_key` and `password=config.password`, the value is a variable of the same name.
    if (separator === "assignment") return !`.${value}`.endsWith(`.${name}`) || /^[a-z]+$/.test(value);
    if (isOption) return !value.startsWith("-") && !COMMON_WORD.test(value);
    if (
      TECHNICAL_TERM.test(value) ||
      IDENTIFIER.test(value) && (strength === "ambiguous" || /[._/<[]|pass|key|secret|token|Array/i.test(value))
    ) {
      return false;
    }
    if (separator === "space") {
      return hasDigitAndLetter(value) || strength !== "ambiguous" && /^(?:\d{4,}|[a-z]{18,})$/.test(value);
    }
    if (!WORD.test(value)) return value.length > 3 && !/^\d+\/\d+$/.test(value);
    if (COMMON_WORD.test(value) || !matchAt(CLAUSE_END, text, end)) return false;
    return strength !== "ambiguous" || value.length > 14 ||
      separator === "colon" && !isOnNextLine && (text[end] !== "." || name.toLowerCase() !== "pass");
  };
  if (!isSecret()) return undefined;
  return [start, raw.length < 256 ? end : end + (matchAt(VALUE_REST, text, end)?.[0].length ?? 0)];
}

/** Returns the range of a secret that is in the same sentence as `label`, but is not joined to it by a separator. */
function findNearbyValue(text: string, { strength, end }: Label): TextRange | undefined {
  if (strength === "weak") return undefined;
  for (const { index } of (matchAt(SENTENCE_REST, text, end)?.[0] ?? "").matchAll(CANDIDATE_START)) {
    const start = end + index;
    const value = matchAt(BARE_VALUE, text, start)?.[0].replace(TRAILING_PUNCTUATION, "") ?? "";
    if (HASH_OR_UUID.test(value) || REFERENCE.test(value) || /[(=:]/.test(value.replace(/=+$/, ""))) continue;
    const isSecret = strength === "password" ? hasDigitAndLetter(value) : value.length >= 12 && isGeneratedValue(value);
    if (isSecret) return [start, start + value.length];
  }
  return undefined;
}

/** Returns the range of a secret that comes before its label, which starts at `labelStart`. */
function findPrecedingValue(text: string, label: Label, labelStart: number): TextRange | undefined {
  const match = label.strength === "weak" ? null : matchAt(PRECEDING_VALUE, text, labelStart);
  const value = match?.[1]?.replace(/^["'`“]|["'`”]$/g, "") ?? "";
  return hasDigitAndLetter(value) && !HASH_OR_UUID.test(value) ? match?.indices?.[1] : undefined;
}

/** Returns whether `value` is one word of at least 6 characters with a digit and a letter, and is not a known term. */
function hasDigitAndLetter(value: string): boolean {
  return /^(?=.*\d)(?=.*[A-Za-z])\S{6,}$/.test(value) && !TECHNICAL_TERM.test(value) && !IDENTIFIER.test(value);
}

/** Returns whether `value` looks machine-generated: it is random, or has at least two separate groups of digits. */
function isGeneratedValue(value: string): boolean {
  return value.length >= 8 && hasDigitAndLetter(value) &&
    (isRandomString(value) || /\d[A-Za-z]+\d|[A-Za-z]\d{5}/.test(value));
}
