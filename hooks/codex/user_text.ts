/** Matches the context that Codex's editor and desktop clients insert, up to the last request heading. */
const CONTEXT_PREFIX = /^\s*#.*\n## My request(?: for Codex)?:/s;

/** Returns the text that the user typed in `message`. */
export function extractTypedText(message: string): string {
  const match = CONTEXT_PREFIX.exec(message);
  return match ? message.slice(match[0].length).trim() : message;
}
