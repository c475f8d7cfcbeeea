import { escapeCodeUnits } from "../util/text.ts";

/** Returns the JSON of `value`, with each non-ASCII code unit as a `\uXXXX` escape. */
export function stringifyAsAscii(value: unknown): string {
  return escapeCodeUnits(JSON.stringify(value), /[^ -~]/g);
}
