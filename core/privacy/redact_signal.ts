import { addEllipses } from "../signals/quote.ts";
import type { Signal, UnredactedSignal } from "../signals/signal.ts";
import { redact } from "./redact.ts";
import { redactRange } from "./redact_excerpt.ts";

/** Redacts the quote of a signal in the context of its prompt, and drops that prompt. */
export async function redactSignal({ source, ...signal }: UnredactedSignal): Promise<Signal> {
  if (!source) return { ...signal, quote: await redact(signal.quote) };
  return { ...signal, quote: addEllipses(await redactRange(source.text, source.start, source.end), source) };
}
