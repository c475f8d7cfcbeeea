// A daily file contains generated Markdown, followed by an HTML comment with the JSON record it was generated from.
import { diffArrays } from "diff";
import * as v from "valibot";
import { ignoreNotFound } from "../system/fs.ts";
import { appendChecksum, hasValidChecksum } from "../util/checksum.ts";
import { InvalidDataError, parseWithSchema } from "../util/schema.ts";
import { decodeUtf8, detectLineEnding, getErrorMessage, normalizeSentence } from "../util/text.ts";
import { filterSentences } from "./experience.ts";
import { buildSections, type Section } from "./markdown.ts";
import { SessionFeedback } from "./session_feedback.ts";

const RECORD_VERSION = 1;
const START_MARKER = "<!-- debrief:feedback -->";
const RECORD_PREFIX = "<!-- debrief:record";
const RECORD_COMMENT = /<!-- debrief:record (.*?) -->/g;
const CHECKSUM_COMMENT = /<!-- debrief:[0-9a-f]{14} -->/;
const NOTES_KEY = "notes";
const NOTES_SECTION: Section = [NOTES_KEY, ["## Notes", "", "Type yours here or anywhere above: Debrief keeps them."]];

const RecordVersion = v.object({
  version: v.literal(RECORD_VERSION, `expected ${RECORD_VERSION}; another version of Debrief wrote it`),
});
const FeedbackRecord = v.object({ parts: v.array(SessionFeedback) });

export interface DailyFeedback {
  /** The local date, as `YYYY-MM-DD`. */
  date: string;
  parts: SessionFeedback[];
  /** The verbatim text before the start marker: a BOM, or the whole content of a file that another tool wrote. */
  preamble: string;
  /** The user's paragraphs, each with the key of the section that it follows. */
  notes: [key: string, text: string][];
  /** The line ending of the first line, so that a pasted note does not change that of the whole file. */
  lineEnding: string;
}

function buildDailySections({ date, parts }: DailyFeedback): Section[] {
  return [...buildSections(`Feedback for ${date}`, parts), NOTES_SECTION];
}

/** Removes the characters that a Markdown formatter may change. */
function stripMarkdownFormatting(text: string): string {
  return text.normalize().replace(/[\s\\*:-]/g, "");
}

/** Parses the `text` of a daily file. Throws `InvalidDataError` if rewriting the file could lose any of it. */
function parseDailyFeedback(date: string, text: string): DailyFeedback {
  const start = text.indexOf(START_MARKER);
  const [record, duplicate] = text.matchAll(RECORD_COMMENT);
  const lineEnding = detectLineEnding(text.slice(0, text.indexOf("\n") + 1));
  const day: DailyFeedback = { date, parts: [], preamble: text, notes: [], lineEnding };
  if (start < 0 && !text.includes(RECORD_PREFIX)) return day;

  const recordIndex = duplicate?.index ?? record?.index ?? text.lastIndexOf(RECORD_PREFIX);
  const line = text.slice(0, recordIndex).split("\n").length;
  try {
    if (!record || duplicate || start < 0 || start > recordIndex) {
      throw new Error(`expected ${START_MARKER} and then one debrief:record`);
    }
    const data: unknown = JSON.parse(record[1] ?? "");
    parseWithSchema(RecordVersion, data, "its record");
    day.parts = parseWithSchema(FeedbackRecord, data, "its record").parts;
  } catch (error) {
    throw new InvalidDataError(`line ${line}: ${getErrorMessage(error)}`, { cause: error });
  }
  day.preamble = text.slice(0, start);
  if (hasValidChecksum(text.slice(start))) return day;

  const body = text.slice(start + START_MARKER.length).replace(RECORD_COMMENT, "").replace(CHECKSUM_COMMENT, "");
  const generatedSections = buildDailySections(day);
  // Drop each sentence that the user deleted or reworded. The remaining lines of its pain point become a note.
  const normalizedBody = stripMarkdownFormatting(normalizeSentence(body));
  for (const part of day.parts) {
    part.experience &&= filterSentences(
      part.experience,
      (sentence) => normalizedBody.includes(stripMarkdownFormatting(normalizeSentence(sentence))),
    );
  }
  const remainingKeys = new Set(buildDailySections(day).map(([key]) => key));
  day.notes = extractNotes(
    body.split(/\r\n?|\n/),
    generatedSections.filter(([key]) => remainingKeys.has(key) || !key.startsWith("pain-")),
  );
  return day;
}

/** Returns the runs of `lines` that are not in the generated `sections`. */
function extractNotes(lines: string[], sections: Section[]): DailyFeedback["notes"] {
  const expectedLines = sections.flatMap(([key, lines]) => lines.filter(Boolean).map((line) => ({ key, line })));
  const actualLines = lines.flatMap((line, index) => line.trim() ? { index, line } : []);
  const normalizeLines = (items: { line: string }[]): string[] =>
    items.map(({ line }) => stripMarkdownFormatting(line));
  // Maps the index of each unchanged generated line to the key of its section.
  const sectionKeys = new Map<number, string | undefined>();
  let [expectedIndex, actualIndex] = [0, 0];
  for (const { added, removed, count } of diffArrays(normalizeLines(expectedLines), normalizeLines(actualLines))) {
    const unchanged = added || removed ? [] : actualLines.slice(actualIndex, actualIndex + count);
    unchanged.forEach(({ index }, offset) => sectionKeys.set(index, expectedLines[expectedIndex + offset]?.key));
    if (!added) expectedIndex += count;
    if (!removed) actualIndex += count;
  }

  let note = { key: "title", text: "" };
  const notes = [note];
  lines.forEach((line, index) => {
    const key = sectionKeys.get(index);
    if (key) notes.push(note = { key, text: "" });
    else if (note.text || line.trim()) note.text += `${line}\n`;
  });
  return notes.flatMap(({ key, text }) => text ? [[key, text.replace(/(?<=\S.*)\n\s*$/, "")]] : []);
}

/** Returns the file content for `day`. It ends with a checksum only if `day` has no notes. */
export function formatDailyFeedback(day: DailyFeedback): string {
  const sections = buildDailySections(day);
  const resolveSectionKey = (key: string): string =>
    sections.some(([sectionKey]) => sectionKey === key) ? key : NOTES_KEY;
  const notes = Map.groupBy(day.notes, ([key]) => resolveSectionKey(key));
  const blocks = sections.flatMap((
    [key, lines],
  ) => [lines.join("\n"), ...(notes.get(key) ?? []).map(([, text]) => text)]);
  const record = JSON.stringify({ version: RECORD_VERSION, parts: day.parts }).replaceAll(">", "\\u003e");
  const body = `${[START_MARKER, ...blocks, `<!-- debrief:record ${record} -->`].join("\n\n")}\n`;
  const padding = day.preamble.endsWith("\n") ? "\n" : "\n\n";
  const separator = /(^\uFEFF?|\n\r?\n)$/.test(day.preamble) ? "" : padding;
  return day.preamble + (separator + (day.notes.length ? body : appendChecksum(body))).replaceAll("\n", day.lineEnding);
}

/** Reads the daily file at `path`. A missing file yields a day without sessions. */
export function readDailyFeedback({ date, path }: { date: string; path: string }): DailyFeedback {
  const bytes = ignoreNotFound(() => Deno.readFileSync(path));
  try {
    return parseDailyFeedback(date, decodeUtf8(bytes, path));
  } catch (error) {
    const prefix = error instanceof InvalidDataError ? `Cannot read ${path}: ` : "";
    const hint = "The file was not changed; repair or move it";
    throw new InvalidDataError(`${prefix}${getErrorMessage(error)}. ${hint}`, { cause: error });
  }
}
