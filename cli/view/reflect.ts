import type { Settings } from "../../core/config/settings.ts";
import type { Signal } from "../../core/signals/signal.ts";
import { formatLocalMinute } from "../../core/util/time.ts";
import { formatColumns } from "./columns.ts";

/** Describes auto-reflect, which writes a reflection file only if it `isEnabled` and `mode` is `auto`. */
export function formatAutoReflect(isEnabled: boolean, mode: Settings["reflect.mode"]): string {
  if (!isEnabled) return "Auto-reflect: off; `debrief reflect on` writes a reflection file per compaction";
  return mode === "auto"
    ? "Auto-reflect: on; each compaction writes a reflection file"
    : `Auto-reflect: on, but it has no effect while reflect.mode is ${mode}`;
}

export async function formatSignals(signals: Signal[]): Promise<string> {
  return await formatColumns(
    signals.map((
      { at, kind, confidence, category, quote },
    ) => [formatLocalMinute(at), kind, confidence, category, quote]),
  ) ||
    "No rules, corrections or praise found.";
}
