import type { ControlSequence } from "../io.ts";

/** A part of the output. `print` escapes a string, and writes a control sequence only to a terminal. */
export type Segment = string | ControlSequence;

const STYLE_CODES = { bold: "1", dim: "2", match: "1;31" };

export function applyStyle(style: keyof typeof STYLE_CODES, text: string): Segment[] {
  return [{ sequence: `\x1b[${STYLE_CODES[style]}m` }, text, { sequence: "\x1b[0m" }];
}
