/** Matches a run of them, except a single space before a visible ASCII character, whose replacement would be slow. */
// deno-lint-ignore no-control-regex
const WHITESPACE_AND_CONTROLS = /(?! [!-~])[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+/g;

/** Returns `text` as one line without control characters, which cannot move a cursor or open a Markdown block. */
export function sanitizeLine(text: string): string {
  return text.replace(WHITESPACE_AND_CONTROLS, " ").trim().toWellFormed();
}

/** Returns `text` as one line that Markdown renders literally. */
export function escapeMarkdown(text: string): string {
  return sanitizeLine(text).replace(/[\\`*_[\]<>|&~]|^[#+=-]/g, "\\$&").replace(/^(\d+)([.)])/, "$1\\$2");
}

/** Quotes `text` as one argument for a POSIX shell. */
export function quoteShellArg(text: string): string {
  return /^[\w./:@%+=-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Quotes `text` as one argument for PowerShell, which also treats typographic single quotes as quotes. */
export function quotePowerShellArg(text: string): string {
  return `'${text.replace(/['‘-‛]/g, "$&$&")}'`;
}

/** Formats `count` as `15,234`. `Intl` takes longer to initialize than a whole hook. */
export function formatInteger(count: number): string {
  return Math.round(count).toString().replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Formats `count` and `noun` as `1 prompt` or `2 prompts`. */
export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Returns the longest prefix of `lines` whose length, counting one newline per line, is at most `maxLength`. */
export function takeLinesWithinLength(lines: string[], maxLength: number): string[] {
  const overflowIndex = lines.findIndex((line) => (maxLength -= line.length + 1) < 0);
  return overflowIndex < 0 ? lines : lines.slice(0, overflowIndex);
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Removes differences in case, whitespace, quotes and final punctuation. Stored ids hash the result. */
export function normalizeSentence(text: string): string {
  return text.toLowerCase().normalize().replace(/[`'"’“”\\,]|[.!。]+\s*$/g, "").replace(/\s+/g, " ").trim();
}

export function isSameSentence(a: string, b: string): boolean {
  return normalizeSentence(a) === normalizeSentence(b);
}

/** Replaces each code unit that the global `pattern` matches with a `\uXXXX` escape, which JSON reads as that unit. */
export function escapeCodeUnits(text: string, pattern: RegExp): string {
  return text.replace(pattern, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Decodes `bytes`, keeping a byte order mark. Throws if they are not valid UTF-8; `name` identifies them in the error. */
export function decodeUtf8(bytes: Uint8Array | undefined, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`Cannot read ${name}: expected UTF-8, got an invalid byte sequence`, { cause });
  }
}

/** Returns the line ending to use when editing `text`: CRLF if it contains one, otherwise LF. */
export function detectLineEnding(text: string): "\r\n" | "\n" {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

/** Removes a byte order mark and converts CRLF to LF, both of which editors and git introduce automatically. */
export function normalizeLineEndings(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

/** Cuts `text` to `maxLength` code units, the last of which is an ellipsis, without splitting a surrogate pair. */
export function truncateText(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "").trimEnd()}…` : text;
}
