import * as v from "valibot";
import type { Span } from "./sentences.ts";

/** A rule, a correction or praise in a user turn. */
export const Signal = v.object({
  /** The id of the transcript row. */
  id: v.string(),
  at: v.number(),
  kind: v.picklist(["rule", "correction", "praise"]),
  confidence: v.picklist(["high", "medium", "low"]),
  category: v.string(),
  /** Verbatim user text. Redact it before it is stored or shown. */
  quote: v.string(),
});
export type Signal = v.InferOutput<typeof Signal>;

/** A signal before redaction. The additional fields are never stored. */
export type UnredactedSignal = Signal & {
  /** Locates `quote` in the turn, if it is an excerpt. */
  source?: Span & { text: string };
  /** Present if `quote` is empty because the turn was in an earlier read. `restoreQuote` resolves it. */
  unquotedSentence?: Span;
};

/** Returns whether `signal` is a rule or a correction of medium or high confidence. Only those are counted. */
export function isConfidentRuleOrCorrection(signal: Signal): boolean {
  return signal.kind !== "praise" && signal.confidence !== "low";
}
