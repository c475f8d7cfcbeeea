import { redact } from "./redact.ts";

/** The number of characters on each side of an excerpt in which to look for the label or the rest of a secret. */
const CONTEXT_LENGTH = 4096;

/** Returns the redacted characters of `text` from `start` to `end`. The surrounding text can mark a secret in them. */
export function redactRange(text: string, start: number, end: number): Promise<string> {
  const offset = Math.max(0, start - CONTEXT_LENGTH);
  return redact(text.slice(offset, end + CONTEXT_LENGTH), [start - offset, end - offset]);
}

export interface ExcerptOptions {
  /** The fraction of the excerpt that comes from the end of the text. */
  tailFraction?: number;
  /** The range that replaces the tail if the head does not include it. */
  focus?: { start: number; end: number };
}

/** Returns `text` redacted. If it is longer than `maxLength`, returns its head and its tail around an ellipsis. */
export async function redactExcerpt(
  text: string,
  maxLength: number,
  { tailFraction = 0.3, focus }: ExcerptOptions = {},
): Promise<string> {
  if (text.length <= maxLength) return await redact(text);
  const length = maxLength - " … …".length;
  const tailStart = text.length - Math.floor(length * tailFraction);
  const { start, end } = focus && focus.end - focus.start < length ? focus : { start: tailStart, end: text.length };
  const headLength = length - (end - start);
  const ranges = start <= headLength ? [[0, length]] as const : [[0, headLength], [start, end]] as const;
  const parts = await Promise.all(ranges.map(([start, end]) => start < end ? redactRange(text, start, end) : ""));
  const suffix = start > headLength && end === text.length ? "" : "…";
  return (parts.join(" … ") + suffix).trim().toWellFormed();
}
