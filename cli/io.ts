// Process I/O for commands: stdin, stdout, stderr and prompts.
import { escapeCodeUnits, getErrorMessage, sanitizeLine } from "../core/util/text.ts";
import { withTimeout } from "../core/util/time.ts";

/** A terminal control sequence, such as a color. It is written unescaped, so it must never contain external text. */
export interface ControlSequence {
  sequence: string;
}

/** Control characters other than tab and line endings, and bidirectional embeddings, overrides and isolates. */
// deno-lint-ignore no-control-regex
const UNSAFE_CHARACTERS = /(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Replaces each unsafe character with `\uXXXX`. In serialized JSON that leaves the document valid and equal. */
export function escapeControlCharacters(text: string): string {
  return escapeCodeUnits(text, UNSAFE_CHARACTERS);
}

/**
 * The only writer of stdout and stderr. Strings are escaped, and control sequences are written only to a terminal.
 * A closed pipe, as after `| head`, is not an error.
 */
export function writeOutput(
  stream: Pick<typeof Deno.stdout, "isTerminal" | "writeSync">,
  ...segments: (string | ControlSequence)[]
): void {
  const parts = segments.map((segment) => {
    if (typeof segment === "string") return escapeControlCharacters(segment);
    return stream.isTerminal() ? segment.sequence : "";
  });
  const bytes = new TextEncoder().encode(parts.join(""));
  try {
    for (let offset = 0; offset < bytes.length;) offset += stream.writeSync(bytes.subarray(offset));
  } catch (error) {
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}

/** Writes `segments` to stdout as one line. */
export function print(...segments: (string | ControlSequence)[]): void {
  writeOutput(Deno.stdout, ...segments, "\n");
}

/** Writes a line to stderr. It never throws, because no stream remains on which to report the failure. */
export function printError(text: string): void {
  try {
    writeOutput(Deno.stderr, text, "\n");
  } catch {
    // The exit code must not depend on stderr: a hook exits with 0 even if it is on a full disk.
  }
}

/** Writes `cause`, an error or a message, to stderr as one line that names the program. */
export function printDiagnostic(cause: unknown): void {
  printError(`debrief: ${sanitizeLine(getErrorMessage(cause))}`);
}

/** Reports on stderr the `error` of an item that a command skips. */
export function printWarning(error: unknown): void {
  printDiagnostic(`warning: ${getErrorMessage(error)}`);
}

export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

/** The limit on stdin. A hook payload can contain a whole tool result. */
const MAX_INPUT_LENGTH = 64 << 20;

/** Reads stdin to its end. Throws if it is not valid UTF-8, so that no text is stored with replacement characters. */
export async function readInput(): Promise<string> {
  try {
    return await readStdin(new TextDecoder("utf-8", { fatal: true }), 60_000);
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new Error("Cannot read the input: expected UTF-8, got an invalid byte sequence", { cause });
  }
}

/** Reads stdin until it ends, `isComplete` accepts the text, or no data has arrived for `timeoutMs`. */
async function readStdin(
  decoder: TextDecoder,
  timeoutMs: number,
  isComplete: (text: string) => boolean = () => false,
): Promise<string> {
  const buffer = new Uint8Array(64 << 10);
  let text = "";
  for (;;) {
    const byteCount = await withTimeout(timeoutMs, Deno.stdin.read(buffer));
    if (typeof byteCount !== "number") return text + decoder.decode();
    const chunk = decoder.decode(buffer.subarray(0, byteCount), { stream: true });
    text += chunk;
    if (text.length > MAX_INPUT_LENGTH) throw new Error("Cannot read the input: expected at most 64 MB");
    if (byteCount < buffer.length && chunk.trimEnd().endsWith("}") && isComplete(text)) return text;
  }
}

/** A busy agent can be slow to write. This is well below the shortest timeout of a synchronous hook. */
const STDIN_TIMEOUT_MS = 4000;

/** Parses an agent's JSON payload without waiting for stdin to close. Returns undefined for empty input. */
export async function readPayload(): Promise<unknown> {
  let payload: unknown;
  const tryParse = (text: string): boolean => {
    try {
      payload = JSON.parse(text);
      return true;
    } catch {
      return false;
    }
  };
  const text = Deno.stdin.isTerminal() ? "" : await readStdin(new TextDecoder(), STDIN_TIMEOUT_MS, tryParse);
  if (payload === undefined && text.trim() && !tryParse(text)) {
    throw new Error(
      `Cannot parse the input: expected JSON, got ${text.length} characters that are invalid or cut short`,
    );
  }
  return payload;
}

/** Shows `question` and returns the line that the user types. Throws if the user cancels. */
export function promptLine(question: string): string {
  const answer = prompt(escapeControlCharacters(question));
  if (answer === null) throw new Error("Cancelled");
  return answer.trim();
}

/** Returns whether both stdin and stdout are a terminal, so that the user can answer a prompt. */
export function hasTerminal(): boolean {
  return Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
}

/** Prompts for yes or no. Returns `defaultAnswer` for an empty answer, or if there is no terminal. */
export function askConfirmation(question: string, { defaultAnswer = false } = {}): boolean {
  if (!hasTerminal()) return defaultAnswer;
  for (;;) {
    const answer = promptLine(`${question} [${defaultAnswer ? "Y/n" : "y/N"}]`).toLowerCase();
    if (/^(|y|yes|n|no)$/.test(answer)) return answer ? answer.startsWith("y") : defaultAnswer;
  }
}

/** Returns a callback that shows `fraction` on stderr after the first second. A `fraction` of 1 clears the line. */
export function createProgressReporter(label: string): (fraction: number) => void {
  const isTerminal = Deno.stderr.isTerminal();
  let nextUpdateAt = performance.now() + 1000;
  let isVisible = false;
  return (fraction) => {
    if (fraction < 1 ? performance.now() < nextUpdateAt : !isVisible || !isTerminal) return;
    nextUpdateAt = performance.now() + (isTerminal ? 100 : 3000);
    isVisible = true;
    const line = fraction < 1 ? `${label}: ${Math.floor(fraction * 100)}%` : "";
    writeOutput(Deno.stderr, { sequence: "\r\x1b[K" }, line, isTerminal ? "" : "\n");
  };
}
