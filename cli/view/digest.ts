import { formatRuleText } from "../../core/rules/active_rules.ts";
import { formatCheck } from "../../core/rules/checks/check.ts";
import { REWORD_REPEAT_COUNT } from "../../core/rules/rule_store.ts";
import type { CorrectionGroupJson } from "../../core/services/corrections.ts";
import { type Digest, type DigestTurn, RECENT_SESSION_COUNT } from "../../core/services/digest.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalDay } from "../../core/util/time.ts";
import { formatGroupTitle } from "./corrections.ts";

/** With its header and footer, a page stays within the lowest limit on tool output: Codex's 10,000 bytes and 256 lines. */
const MAX_PAGE_BYTES = 9300;
const MAX_PAGE_LINES = 240;
/** A longer line of an instruction file is wrapped, so that it fits on a page. */
const WRAPPED_LINE = /\S.{0,1500}/gu;

/** Lines that stay on one page. */
interface Block {
  text: string;
  turn?: DigestTurn;
}

interface Section {
  title: string;
  blocks: Block[];
}

export interface DigestPage {
  text: string;
  turns: DigestTurn[];
}

function formatTurn({ ref, score, after, text, is_pending, is_reviewed }: DigestTurn): string {
  const notes = [score.toFixed(2), is_pending && "pending", is_reviewed && "reviewed"].filter(Boolean).join(", ");
  return `- ${ref} (${notes})${after && ` after ${after}\n `} “${sanitizeLine(text)}”`;
}

function formatExample({ ref, at, short_session_id, quote, after }: CorrectionGroupJson["examples"][number]): string {
  const notes = [formatLocalDay(Date.parse(at)), `session ${short_session_id}`, after && `after ${after}`];
  return `- ${ref} (${sanitizeLine(notes.filter(Boolean).join(", "))}): “${sanitizeLine(quote)}”`;
}

function formatRule(rule: Digest["rules"][number]): string {
  const { id, enabled, repeats, checks } = rule;
  const notes = [
    !enabled && "disabled",
    repeats.length && formatCount(repeats.length, "repeat"),
    repeats.length >= REWORD_REPEAT_COUNT && "repeatedly violated",
    ...checks.map(formatCheck),
  ].filter(Boolean).join(", ");
  return sanitizeLine(`- ${id}${notes && ` (${notes})`}: ${formatRuleText(rule)}`);
}

function listSections(digest: Digest): Section[] {
  const { turns, groups, signals, rules, proposals, rejected } = digest;
  const createSection = (title: string, lines: string[]): Section => ({
    title,
    blocks: lines.map((text) => ({ text })),
  });
  const turnRefs = new Set(turns.map(({ ref }) => ref));
  const singleExamples = groups.filter(({ session_count }) => session_count === 1).flatMap(({ examples }) => examples);
  const praise = signals.filter(({ kind, ref }) => kind === "praise" && !turnRefs.has(ref));
  return [
    {
      title: "Turns of this session, in order, each with its score as a correction (0 to 1)",
      blocks: turns.map((turn) => ({ text: formatTurn(turn), turn })),
    },
    ...groups.filter(({ session_count }) => session_count > 1).map((group) =>
      createSection(
        `Repeated topic, ${formatGroupTitle(group)}`,
        group.examples.length ? group.examples.map(formatExample) : ["`debrief corrections` quotes the reports."],
      )
    ),
    createSection(
      "Other corrections from earlier sessions",
      singleExamples.filter(({ ref }) => !turnRefs.has(ref)).map(formatExample),
    ),
    createSection("Praise from earlier sessions", praise.map(({ ref, quote }) => `- ${ref}: “${sanitizeLine(quote)}”`)),
    createSection(
      `Commands that fail most often, in the last ${RECENT_SESSION_COUNT} sessions`,
      digest.failing_commands.map(({ command, failure_count, call_count }) =>
        `- ${sanitizeLine(command)}: ${failure_count} of ${call_count} calls`
      ),
    ),
    createSection("Current rules", rules.map(formatRule)),
    ...digest.instruction_files.map(({ file, text, is_truncated }) =>
      createSection(
        `Instruction file ${sanitizeLine(file)}${is_truncated ? ", truncated: read the file for the rest" : ""}`,
        (text.match(WRAPPED_LINE) ?? []).map((line) => `> ${sanitizeLine(line)}`),
      )
    ),
    createSection(
      "Pending proposals",
      proposals.map(({ id, text }) => `- ${id}: ${sanitizeLine(text)}`),
    ),
    createSection("Rejected; do not propose these again", rejected.map((text) => `- ${sanitizeLine(text)}`)),
  ];
}

function formatSummary({ session_id, project, turns, is_transcript_deleted, correction_count, more }: Digest): string {
  const turnCount = is_transcript_deleted
    ? "no turns, because its transcript is deleted"
    : formatCount(turns.length, "turn");
  const session = session_id ? `Session ${session_id} has ${turnCount}. ` : "";
  const corrections = formatCount(correction_count, "unreviewed correction");
  const rest = more ? ` Showing ${correction_count - more} of them; later digests have the rest.` : "";
  return sanitizeLine(`${session}The project ${project} has ${corrections}.${rest}`);
}

/** Splits `digest` into at least one page. A page that is not the last ends with the command for the next. */
export function paginateDigest(digest: Digest): DigestPage[] {
  const encoder = new TextEncoder();
  let page: DigestPage = { text: formatSummary(digest), turns: [] };
  const pages = [page];
  for (const { title, blocks } of listSections(digest)) {
    for (const [index, { text, turn }] of blocks.entries()) {
      const extendedText = `${page.text}\n${index ? "" : `\n## ${title}\n`}${text}`;
      if (encoder.encode(extendedText).length <= MAX_PAGE_BYTES && extendedText.split("\n").length <= MAX_PAGE_LINES) {
        page.text = extendedText;
      } else pages.push(page = { text: `## ${title}${index ? " (continued)" : ""}\n${text}`, turns: [] });
      if (turn) page.turns.push(turn);
    }
  }
  if (pages.length === 1) return pages;
  const sessionFlag = digest.session_id ? ` --session ${sanitizeLine(digest.session_id)}` : "";
  return pages.map(({ text, turns }, index) => {
    const next = index + 1 < pages.length
      ? ` Read the next with \`reflect digest${sessionFlag} --page ${index + 2}\`.`
      : "";
    return { text: `${text}\n\nPage ${index + 1} of ${pages.length}.${next}`, turns };
  });
}
