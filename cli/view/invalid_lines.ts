import type { InvalidLines } from "../../core/services/invalid_lines.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";

const MAX_FILE_COUNT = 3;

/** Formats `files` as `2 invalid lines in PATH`, naming at most `MAX_FILE_COUNT`. Returns "" if there are none. */
export function formatInvalidLines(files: InvalidLines[]): string {
  const parts = files.map(({ path, count }) => `${formatCount(count, "invalid line")} in ${sanitizeLine(path)}`);
  const omitted = parts.splice(MAX_FILE_COUNT);
  return [...parts, ...omitted.length ? [`others in ${formatCount(omitted.length, "more file")}`] : []].join("; ");
}
