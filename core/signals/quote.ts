import type { Span } from "./sentences.ts";
import type { UnredactedSignal } from "./signal.ts";

/** The maximum length of a quote, excluding ellipses. */
export const MAX_QUOTE_LENGTH = 400;

/**
 * Returns a verbatim slice of `text` with `cueSentence` and as many adjacent `sentences` as fit. Preceding sentences
 * have priority, because they may negate it. Truncation can separate a secret from its label, so an excerpt includes
 * its `source` for redaction.
 */
export function extractQuote(
  text: string,
  sentences: Span[],
  cueSentence: Span,
): Pick<UnredactedSignal, "quote" | "source"> {
  if (text.length <= MAX_QUOTE_LENGTH) return { quote: text.trim() };
  const start =
    sentences.find((span) =>
      span.start < cueSentence.start && cueSentence.end - span.start <= MAX_QUOTE_LENGTH &&
      !text.slice(span.start, cueSentence.start).includes("-----")
    )?.start ?? cueSentence.start;
  const limit = start + MAX_QUOTE_LENGTH;
  const lastSentence = sentences.findLast((span) => span.end <= limit && span.end >= cueSentence.end);
  // A sentence that ends in a colon needs the text after it.
  let quote = text.slice(
    start,
    lastSentence && !":：".includes(text.charAt(lastSentence.end - 1))
      ? lastSentence.end
      : findWordBoundary(text, start, limit),
  );
  const keyStart = quote.lastIndexOf("-----BEGIN");
  if (keyStart >= 0 && !/-----END[^-]*-----/.test(quote.slice(keyStart))) quote = quote.slice(0, keyStart);
  quote = quote.trimEnd();
  const source = { text, start, end: start + quote.length };
  return { quote: addEllipses(quote, source), source };
}

/** Adds an ellipsis to each end of `excerpt` at which its source continues. */
export function addEllipses(excerpt: string, { text, start, end }: NonNullable<UnredactedSignal["source"]>): string {
  return (text.slice(0, start).trim() && "…") + excerpt + (text.slice(end).trim() && "…");
}

/** Returns the last word boundary up to `limit`: at whitespace, or after a Chinese or Japanese character. */
function findWordBoundary(text: string, start: number, limit: number): number {
  if (limit >= text.length) return text.length;
  for (let index = limit; index > start; index--) {
    const previousCharacter = text.charAt(index - 1);
    if (text.charAt(index) <= " " || (previousCharacter >= "\u3000" && previousCharacter <= "\u9fff")) return index;
  }
  return start + (/^[a-z]{1,12}(?![\w-]):?/i.exec(text.slice(start, limit))?.[0].length ?? 0);
}
