import type { Signal, UnredactedSignal } from "../signals/signal.ts";
import { cacheImport } from "../util/lazy.ts";

const loadRedactor = cacheImport(() => import("./redact_signal.ts"));

/** Redacts the quotes of `signals`, loading the redactor lazily. Call it before storing or printing any quote. */
export async function redactSignals(signals: UnredactedSignal[]): Promise<Signal[]> {
  if (!signals.length) return [];
  const { redactSignal } = await loadRedactor();
  return await Promise.all(signals.map(redactSignal));
}
