// The search text of a session is one file of JSON lines: a header, then an array for each message or changed file.
// It is pure ASCII, because decoding UTF-8 takes several times longer than reading and scanning it.
import * as v from "valibot";
import type { TranscriptEntry } from "../agent/entry.ts";
import { createCursor, Cursor } from "../agent/transcript_source.ts";
import { locateProject } from "../projects/location.ts";
import { getStorePath } from "../store/layout.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError, ignoreNotFound, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { shortenPath } from "../system/safe_paths.ts";
import { hashText } from "../util/hash.ts";
import { cacheImport } from "../util/lazy.ts";
import { sanitizeLine } from "../util/text.ts";
import { REDACTION_VERSION } from "../version.ts";
import { stringifyAsAscii } from "./ascii_json.ts";
import type { SessionSource } from "./session_source.ts";

const loadRedactor = cacheImport(() => import("../privacy/redact.ts"));

/** `readTextFileSync` validates a file before V8 decodes it again. */
const decoder = new TextDecoder();

const FORMAT_VERSION = 1;

export interface TextLine {
  at: number;
  /** For `file`, `text` is the path of a changed file, relative to the checkout if it is inside. */
  role: "user" | "assistant" | "file";
  branch: string;
  text: string;
}

/** How far one transcript has been read, and the values that its later entries depend on. */
const ReadState = v.object({
  cursor: Cursor,
  branch: v.string(),
  checkout: v.optional(v.string()),
  /** False before the first prompt or reply. Text before that belongs to a purged or copied turn. */
  hasStarted: v.boolean(),
});
type ReadState = v.InferOutput<typeof ReadState>;

const Header = v.object({
  version: v.literal(FORMAT_VERSION),
  /** A hash of `revision` and of the transcripts' sizes and times. The file is current while it is unchanged. */
  stamp: v.number(),
  /** The inputs whose change invalidates lines that are already written. */
  revision: v.string(),
  transcripts: v.record(v.string(), ReadState),
});

/** Parses a line of a search text other than its header. Throws if it is not JSON. */
export function parseTextLine(line: string): TextLine {
  const [at, role, branch, text]: [number, TextLine["role"], string, string] = JSON.parse(line);
  return { at, role, branch, text };
}

/**
 * Returns the session's search text, including its header line, after adding what its transcripts have gained. With
 * `keepsText`, the lines of a deleted or rewritten transcript stay. A failure to save is only logged.
 */
export async function loadSearchText(
  host: Host,
  source: SessionSource,
  { keepsText }: { keepsText: boolean },
): Promise<string> {
  const { summary, agent, stamps } = source;
  const filePath = getStorePath(host, "searchText", summary.key);
  const storedText = catchError(() => decoder.decode(Deno.readFileSync(filePath))) ?? "";
  if (!stamps.length) return keepsText ? storedText : "";
  const revision = `${REDACTION_VERSION} ${agent.transcripts.parserRevision ?? 0} ${summary.firstFactAt}`;
  const stamp = hashText(`${revision} ${keepsText} ${stamps}`);
  const isComplete = storedText.endsWith("\n");
  if (isComplete && storedText.startsWith(`{"version":${FORMAT_VERSION},"stamp":${stamp},`)) return storedText;

  const { redact, redactPath } = await loadRedactor();
  const [headerLine = "", ...storedLines] = storedText.trimEnd().split("\n");
  const header = catchError(() => v.parse(Header, JSON.parse(headerLine)));
  const paths = stamps.map(([path]) => path);
  const isAppendOnly = ([path, { cursor }]: [string, ReadState]): boolean =>
    paths.includes(path) && agent.transcripts.isCursorValid(path, cursor);
  const canAppend = isComplete && header?.revision === revision &&
    (keepsText || Object.entries(header.transcripts).every(isAppendOnly));

  const transcripts = canAppend ? header.transcripts : {};
  // A row that is read twice, or that two transcripts contain, yields an identical line.
  const lines = new Set(canAppend ? storedLines : []);
  for (const path of paths) {
    const state = transcripts[path] ??= { cursor: createCursor(), branch: "", hasStarted: false };
    for (const { at, role, branch, text } of readNewLines(host, source, path, state)) {
      const redactedText = sanitizeLine(await (role === "file" ? redactPath(text) : redact(text))).normalize();
      if (redactedText) lines.add(stringifyAsAscii([at, role, branch, redactedText]));
    }
  }
  const newHeader = stringifyAsAscii({ version: FORMAT_VERSION, stamp, revision, transcripts });
  const text = [newHeader, ...lines, ""].join("\n");
  tryOrLog(host, () => writePrivateFile(filePath, text));
  return text;
}

/** Returns the unredacted lines after `state.cursor`, and advances `state`. */
function readNewLines(host: Host, source: SessionSource, path: string, state: ReadState): TextLine[] {
  const lines: TextLine[] = [];
  const visit = (entry: TranscriptEntry): void => {
    if (entry.kind === "metadata") {
      const { branch, cwd } = entry.metadata;
      state.branch = branch || state.branch;
      if (cwd) state.checkout ??= locateProject(host, cwd).checkout;
    }
    if (!("at" in entry)) return;
    const addLine = (role: TextLine["role"], text: string): unknown =>
      lines.push({ at: entry.at, role, branch: state.branch, text });
    if (entry.kind !== "assistant_text") state.hasStarted = true;
    else if (state.hasStarted) addLine("assistant", entry.readText());
    if (entry.kind === "prompt") addLine("user", entry.text);
    if (entry.kind === "result" && entry.reason) addLine("user", entry.reason.text);
    if (entry.kind === "file" && entry.action !== "read") addLine("file", shortenPath(state.checkout, entry.path));
  };
  ignoreNotFound(() => source.readEntries(path, state.cursor, visit));
  return lines;
}
