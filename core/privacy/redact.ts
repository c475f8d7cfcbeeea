import { cacheImport } from "../util/lazy.ts";
import { findSecretsByLabel } from "./secret_labels.ts";
import { findSecretsByShape, type TextRange } from "./secret_shapes.ts";

const loadScanners = cacheImport(() => import("./secret_scanners.ts"));

/** Matches every text in which a secretlint scanner can find a secret. Other text skips loading and running them. */
const SCANNER_PREFILTER =
  /\b\w{16}|[_-][\w-]{20}|:\/\/[^\s/]{1,512}@|xox[a-z]-|xapp-|SG\.|hooks\.slack|account\w{0,3}\W{1,99}\d{4}/i;

/**
 * Replaces the keys, tokens, private keys and passwords in `text` with `[redacted]`, in linear time. If `range` is
 * given, only that part is returned, and the rest is context: a label outside `range` still marks a secret inside it.
 */
export async function redact(text: string, range: TextRange = [0, text.length]): Promise<string> {
  const scanned = SCANNER_PREFILTER.test(text) ? await (await loadScanners()).findSecretsByScanner(text) : [];
  const [rangeStart, rangeEnd] = range;
  const secrets = [...scanned, ...findSecretsByShape(text), ...findSecretsByLabel(text)]
    .filter(([start, end]) => end > rangeStart && start < rangeEnd)
    .sort(([a], [b]) => a - b);

  let output = "";
  let index = rangeStart;
  for (const [start, end] of secrets) {
    if (start >= index || !output) output += `${text.slice(index, start)}[redacted]`;
    index = Math.max(index, end);
  }
  return output + text.slice(index, rangeEnd);
}

/** Redacts each name in `path` separately, so that a secret does not take the adjacent directories with it. */
export async function redactPath(path: string): Promise<string> {
  return (await Promise.all(path.split(/([/\\])/).map((name) => redact(name)))).join("");
}
