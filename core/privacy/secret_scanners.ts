import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { TextRange } from "./secret_shapes.ts";

/**
 * Runs the scanners of secretlint's preset, but not its filter, which obeys `secretlint-disable` in `text`. They are
 * called directly because secretlint's runner takes time quadratic in its findings and retains a profile of each call.
 */
export async function findSecretsByScanner(text: string): Promise<TextRange[]> {
  // The preset misses a token that follows a letter, and Chinese and Japanese put no space before one.
  const content = text.replace(/[\u3000-\ud7af]/g, " ");
  const ranges: TextRange[] = [];
  const context = { createTranslator: () => () => "", report: ({ range }: { range: TextRange }) => ranges.push(range) };
  for (const rule of rules) {
    if (rule.meta.id.includes("-filter-")) continue;
    const pending = rule.create(context, { enableIDScanRule: true }).file?.({ content });
    // Awaiting a synchronous scanner would take longer than running it.
    if (pending) await pending;
  }
  return ranges;
}
