// A managed file ends with a comment that contains a hash of the preceding text. A valid checksum shows that Debrief
// wrote the file and that it is unmodified, which is the condition for replacing or deleting it.
import { hashTextToHex } from "./hash.ts";
import { normalizeLineEndings } from "./text.ts";

const CHECKSUM_COMMENT = /\n(?:<!--|\/\/) debrief:([0-9a-f]{14})(?: -->)?\n*$/;

export function appendChecksum(text: string, syntax: "markdown" | "script" = "markdown"): string {
  const checksum = `debrief:${hashTextToHex(text)}`;
  return `${text}\n${syntax === "markdown" ? `<!-- ${checksum} -->` : `// ${checksum}`}\n`;
}

export function hasValidChecksum(text: string): boolean {
  const normalized = normalizeLineEndings(text);
  const match = CHECKSUM_COMMENT.exec(normalized);
  return match !== null && match[1] === hashTextToHex(normalized.slice(0, match.index));
}
