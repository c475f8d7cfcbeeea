// Shared rules are list items in a marked block of a Markdown file. An edit changes only the lines of one item.
import * as v from "valibot";
import { createShortId } from "../util/hash.ts";
import { parseWithSchema } from "../util/schema.ts";
import { detectLineEnding, escapeCodeUnits, getErrorMessage, normalizeSentence, sanitizeLine } from "../util/text.ts";
import { Check } from "./checks/check.ts";

const START_MARKER = "<!-- debrief:rules -->";
const END_MARKER = "<!-- /debrief:rules -->";
const HEADING = "## Rules from past sessions";
const LIST_MARKER = /^\s*(?:[-*+]|\d+[.)])\s+/;
const ID_COMMENT = /<!--\s*(r-[0-9a-f]{8})\b(.*?)-->/s;
const PATHS_SUFFIX = / \(only for files matching ((?:`[^`]+`(?:,? (?=`))?)+)\)$/;

/** The JSON that follows the id in the comment of a rule with checks. */
const Metadata = v.object({ since: v.optional(v.string()), checks: v.array(Check) });

export interface RuleItem {
  id: string;
  text: string;
  paths: string[];
  checks: Check[];
  /** The time from which violations count as "after" the rule, or 0 if it is unknown. */
  applied: number;
  /** The reason why the item's checks cannot be parsed. `checks` is then empty. */
  error?: string;
}

/** A rule, and its range of lines. `endIndex` is exclusive. */
type ParsedItem = { rule: RuleItem; startIndex: number; endIndex: number };

/** Returns the suffix that limits the text of a rule to `paths`, for an agent with no native form of path scope. */
export function formatPathsSuffix(paths: string[]): string {
  return paths.length ? ` (only for files matching ${paths.map((glob) => `\`${glob}\``).join(", ")})` : "";
}

/** Escapes `text` for a list item. Outside code spans, `<` could open a comment and `@` could import a file. */
export function escapeRuleText(text: string): string {
  return sanitizeLine(text).replace(/(`[^`]+`)|[<\\`]|(?<!\w)@/g, (character, code) => code ?? `\\${character}`)
    .replace(/^[#>~+=-]/, "\\$&").replaceAll("<!--", "<! --");
}

function unescapeRuleText(markdown: string): string {
  return markdown.replace(/\\([!-/:-@[-`{-~])|`[^`]+`/g, (code, character) => character ?? code)
    .replaceAll("<! --", "<!--");
}

function formatItem({ id, text, paths, checks, applied }: RuleItem): string {
  // The JSON contains no character that ends the comment, is Markdown syntax, or is lost when a line is re-wrapped.
  const json = JSON.stringify({ since: applied ? new Date(applied).toISOString() : undefined, checks });
  const metadata = escapeCodeUnits(json, /[<>@`]|(?<=\s)\s|[^\S ]/g);
  return `- ${escapeRuleText(text)}${formatPathsSuffix(paths)} <!-- ${id}${checks.length ? ` ${metadata}` : ""} -->`;
}

function parseItem(source: string): RuleItem {
  const [, id, json = ""] = ID_COMMENT.exec(source) ?? [];
  const body = sanitizeLine(source.replace(LIST_MARKER, "").replace(ID_COMMENT, ""));
  const paths = PATHS_SUFFIX.exec(body)?.[1]?.match(/`[^`]+`/g)?.map((code) => code.slice(1, -1)) ?? [];
  const text = unescapeRuleText(body.replace(PATHS_SUFFIX, ""));
  const rule = { id: id ?? createShortId("r", normalizeSentence(text)), text, paths, checks: [], applied: 0 };
  if (!json.trim()) return rule;
  try {
    const { since = "", checks } = parseWithSchema(Metadata, JSON.parse(json.replace(/\s+/g, " ")), "its checks");
    return { ...rule, checks, applied: Date.parse(since) || 0 };
  } catch (error) {
    return { ...rule, error: getErrorMessage(error) };
  }
}

/** Splits `text` into lines that keep their endings. */
function splitLines(text: string): string[] {
  return text.split(/(?<=\n)/).filter(Boolean);
}

/** Splits `text` into lines, with an empty string for each line of a fenced code block. */
export function splitProseLines(text: string): string[] {
  let openFence = "";
  return splitLines(text).map((line) => {
    const [, fence = "", info = ""] = /^\s*(?:[-*+] +)?(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (!openFence) openFence = fence;
    else if (fence.startsWith(openFence) && !info.trim()) return openFence = "";
    return openFence ? "" : line;
  });
}

function findMarkerIndexes(proseLines: string[], marker: string): number[] {
  return proseLines.flatMap((line, index) => line.trim() === marker ? index : []);
}

/** Returns the list items that have an id comment, and those in the block that were written without one. */
function parseItems(text: string): ParsedItem[] {
  const lines = splitProseLines(text);
  const [blockStart = Infinity] = findMarkerIndexes(lines, START_MARKER);
  const [blockEnd = -1] = findMarkerIndexes(lines, END_MARKER);
  return lines.flatMap((firstLine, startIndex) => {
    if (!LIST_MARKER.test(firstLine)) return [];
    let source = firstLine;
    let endIndex = startIndex + 1;
    for (let line = lines[endIndex]; line?.trim(); line = lines[++endIndex]) {
      const startsBlock = LIST_MARKER.test(line) || /^#+ /.test(line) || /<!-- \/?debrief:rules/.test(line);
      // After the id comment, an unindented line is the user's own paragraph.
      if (startsBlock || /^\S/.test(line) && ID_COMMENT.test(source)) break;
      source += line;
    }
    const isInBlock = startIndex > blockStart && startIndex < blockEnd && /^\S/.test(firstLine);
    const rule = (isInBlock || ID_COMMENT.test(source)) && parseItem(source);
    return rule && rule.text ? { rule, startIndex, endIndex } : [];
  });
}

/** Returns the rules in the Markdown `text`. It does not throw. */
export function parseRules(text: string): RuleItem[] {
  return parseItems(text).map(({ rule }) => rule);
}

/** Returns the line indexes of the block's markers, or -1 if absent. Throws if `text` cannot be edited safely. */
function locateBlock(text: string, path: string): { startIndex: number; endIndex: number } {
  const lines = splitProseLines(text);
  const [startIndexes, endIndexes] = [findMarkerIndexes(lines, START_MARKER), findMarkerIndexes(lines, END_MARKER)];
  const [startIndex = -1, endIndex = -1] = [startIndexes[0], endIndexes[0]];
  if (startIndexes.length !== endIndexes.length || startIndexes.length > 1 || startIndex > endIndex) {
    throw new Error(`Cannot edit ${path}: expected one "${START_MARKER}" line, then one "${END_MARKER}" line`);
  }
  // UTF-16 without a BOM can be valid UTF-8.
  if (text.includes("\0")) throw new Error(`Cannot edit ${path}: expected UTF-8, got a NUL byte`);
  return { startIndex, endIndex };
}

/** Returns `text` with `rule` added, or substituted for the rule with the same id or with `replacedId`. */
export function insertRule(text: string, path: string, rule: RuleItem, replacedId?: string): string {
  const { startIndex, endIndex } = locateBlock(text, path);
  const newline = detectLineEnding(text);
  const existing = parseItems(text).find(({ rule: { id } }) => id === rule.id || id === replacedId);
  if (existing || startIndex >= 0) {
    const range = existing ?? { startIndex: endIndex, endIndex };
    return splitLines(text).toSpliced(range.startIndex, range.endIndex - range.startIndex, formatItem(rule) + newline)
      .join("");
  }
  const block = [START_MARKER, HEADING, "", formatItem(rule), END_MARKER].join(newline);
  if (!text) return block + newline;
  const result = text.endsWith("\n") ? text + newline + block + newline : text + newline + newline + block;
  if (locateBlock(result, path).startIndex < 0) {
    throw new Error(`Cannot edit ${path}: its last code fence is not closed`);
  }
  return result;
}

/** Returns `text` without the rule `id`, and without the block if only its heading remains. */
export function removeRule(text: string, path: string, id: string): string {
  const lines = parseItems(text).filter(({ rule }) => rule.id === id).reduceRight(
    (lines, { startIndex, endIndex }) => lines.toSpliced(startIndex, endIndex - startIndex),
    splitLines(text),
  );
  const { startIndex, endIndex } = locateBlock(lines.join(""), path);
  if (startIndex < 0 || lines.slice(startIndex + 1, endIndex).join("").trim() !== HEADING) return lines.join("");
  const separatorPattern = lines[endIndex]?.endsWith("\n") ? /(?<=\n)\r?\n$/ : /\r?\n\r?\n$/;
  return lines.slice(0, startIndex).join("").replace(separatorPattern, "") + lines.slice(endIndex + 1).join("");
}

/** Returns the paragraphs and list items of `text` that are not rules, each as one line with its line number. */
export function listHandWrittenBlocks(text: string): { lineNumber: number; text: string }[] {
  const lines = splitProseLines(text);
  for (const { startIndex, endIndex } of parseItems(text)) lines.fill("", startIndex, endIndex);
  const blocks: { lineNumber: number; text: string }[] = [];
  lines.forEach((line, index) => {
    if (!line.trim()) return;
    const isContinuation = !LIST_MARKER.test(line) && /^\s*[^\s#]/.test(lines[index - 1] ?? "");
    const previous = isContinuation ? blocks.pop() : undefined;
    blocks.push({
      lineNumber: previous?.lineNumber ?? index + 1,
      text: sanitizeLine(`${previous?.text ?? ""} ${line.replace(LIST_MARKER, "")}`),
    });
  });
  return blocks;
}
