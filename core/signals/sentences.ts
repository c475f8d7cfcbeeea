/** The character range of a sentence in its prompt. */
export interface Span {
  start: number;
  end: number;
}

/** Only the leading and trailing sentences of a long prompt are analyzed; the middle is seldom about the agent. */
const LEADING_SENTENCE_COUNT = 12;
const TRAILING_SENTENCE_COUNT = 3;
/** In a longer prompt, list items are treated as pasted text. */
const MAX_TYPED_LIST_LENGTH = 600;

/** Matches a line of a quotation, terminal, log, diff, table, stack trace or program. */
const PASTED_LINE =
  /^(?:\t| {4}| *(?:[>$|{}<+❯⏺⎿✓✗•⨯]|\[(?!Image|Pasted)|@@|\/\/|\/\*|--|==|(?:\w*(?:Error|Exception)|error|fatal|panic|warning|remote):|(?:ERROR|WARN|INFO|DEBUG|FAIL)|at \S+ \(|\S+:\d+:))|(?:\{|\);)\r?$|=[^=]*;\r?$/;
/** Matches the start of pasted text within a line. */
const PASTED_SUFFIX = /\{"|\d\d:\d\d:\d\d/;
const SENTENCE_END = /[.!?]\s|[。！？]/g;

/** Returns the sentences that the user typed in `text`, excluding pasted documents, code, logs, quotations and keys. */
export function findTypedSentences(text: string): Span[] {
  const spans: Span[] = [];
  const addSpan = (start: number, end: number): void => {
    while (start < end && text.charCodeAt(start) <= 32) start++;
    while (start < end && text.charCodeAt(end - 1) <= 32) end--;
    if (start < end && spans.push({ start, end }) > LEADING_SENTENCE_COUNT + TRAILING_SENTENCE_COUNT) {
      spans.splice(LEADING_SENTENCE_COUNT, 1);
    }
  };
  /** The delimiter that ends the block being skipped. */
  let closingDelimiter = "";
  for (let start = 0, end; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    if (end < 0) end = text.length;
    let line = text.slice(start, end);
    if (closingDelimiter) {
      if (line.includes(closingDelimiter)) closingDelimiter = "";
      continue;
    }
    if (line[0] === "#" && /^#+ /.test(line)) break;
    const fenceStart = line.indexOf("```");
    const keyStart = line.indexOf("-----BEGIN");
    if (fenceStart >= 0 && !line.includes("```", fenceStart + 3)) {
      [closingDelimiter, line] = ["```", line.slice(0, fenceStart)];
    } else if (keyStart >= 0) {
      [closingDelimiter, line] = [line.includes("-----END", keyStart) ? "" : "-----END", line.slice(0, keyStart)];
    }
    if (!line || isPastedLine(line, text.length > MAX_TYPED_LIST_LENGTH)) continue;
    const pastedStart = line.includes(":") ? line.search(PASTED_SUFFIX) : -1;
    if (pastedStart >= 0) line = line.slice(0, pastedStart);
    let offset = 0;
    while (SENTENCE_END.test(line)) addSpan(start + offset, start + (offset = SENTENCE_END.lastIndex));
    addSpan(start + offset, start + line.length);
  }
  return spans;
}

function isPastedLine(line: string, isLongPrompt: boolean): boolean {
  const prefix = line.slice(0, 200);
  // Fast path for plain prose, because `PASTED_LINE` is slow to compile.
  if (/^[A-Za-z][^A-Z][^:;{]*$/.test(prefix)) return false;
  return PASTED_LINE.test(prefix) || (isLongPrompt && /^ *(?:[-*]|\d+\.) /.test(prefix));
}
