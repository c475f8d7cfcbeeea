// Generates the Markdown of a daily file. The output must stay stable: in an edited file, each line that differs from
// it is kept as a user's note.
import type { ErrorType } from "../agent/entry.ts";
import { sumBy } from "../util/arrays.ts";
import { escapeMarkdown, formatCount, formatInteger, normalizeSentence } from "../util/text.ts";
import { formatDuration } from "../util/time.ts";
import { countSessions, mergePainPoints, type SessionFeedback } from "./session_feedback.ts";
import type { SessionStats } from "./session_stats.ts";

/** Markdown lines under a key that is independent of their metrics, so that a note stays attached to its section. */
export type Section = [key: string, lines: string[]];

/** The calls of one tool with one outcome in one session. */
type CallGroup = { part: SessionFeedback; tool: string; outcome: string; count: number; repeatCount: number };

const ERROR_DESCRIPTIONS: Record<ErrorType, string> = {
  timeout: "it ran out of time",
  permission: "the client or the system denied it",
  command_not_found: "the program was not installed",
  not_found: "its target did not exist",
  edit_mismatch: "the text to replace was absent or ambiguous",
  stale_read: "the file was unread, or had changed since",
  too_large: "the content was over a size limit",
  invalid_input: "the tool refused its arguments",
  network: "a network request failed",
  exit_code: "the command failed, as a failing test does",
  cancelled: "a call made beside it had failed",
  other: "no known kind of error",
};

function createSection(title: string, lines: string[]): Section[] {
  return lines.length ? [[title, [`## ${title}`, "", ...lines]]] : [];
}

function formatTable(header: string[], rows: (string | number)[][]): string[] {
  return rows.length ? [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`) : [];
}

function listCallGroups(parts: SessionFeedback[]): CallGroup[] {
  return parts.flatMap((part) =>
    part.facts.calls.map(([name, outcome, count, repeatCount]) => (
      { part, tool: `${name} (${part.facts.agent})`, outcome, count, repeatCount }
    ))
  );
}

const countCalls = (calls: CallGroup[]): number => sumBy(calls, ({ count }) => count);
const countFailures = (calls: CallGroup[]): number =>
  countCalls(calls.filter(({ outcome }) => outcome in ERROR_DESCRIPTIONS));
const countOutcome = (calls: CallGroup[], outcome: string): number =>
  countCalls(calls.filter((call) => call.outcome === outcome));

function formatSummary(parts: SessionFeedback[]): string[] {
  const sumStat = (field: keyof SessionStats): number => sumBy(parts, ({ facts }) => Number(facts[field]));
  const formatStat = (field: keyof SessionStats, noun: string): string => formatCount(sumStat(field), noun);
  const calls = listCallGroups(parts);
  return [
    `- ${formatCount(countSessions(parts), "session")}, ${formatStat("prompts", "prompt")}, ` +
    `${formatDuration(sumStat("wall_ms"))} (${formatDuration(sumStat("active_ms"))} active)`,
    `- ${formatCount(countCalls(calls), "tool call")}, of which ${formatInteger(countFailures(calls))} failed`,
    `- Friction: ${formatStat("corrections", "correction")}, ${formatStat("interruptions", "interruption")}, ` +
    `${formatCount(countOutcome(calls, "rejected"), "rejected call")}, ${formatStat("compactions", "compaction")}`,
  ];
}

function formatFailureTable(parts: SessionFeedback[]): string[] {
  const calls = listCallGroups(parts);
  const rows = Object.entries(ERROR_DESCRIPTIONS).flatMap(([type, description]) =>
    [...Map.groupBy(calls.filter(({ outcome }) => outcome === type), ({ tool }) => tool)]
      .map(([tool, groups]) => ({ tool, error: `${type}: ${description}`, groups }))
  ).sort((a, b) => countCalls(b.groups) - countCalls(a.groups));
  return formatTable(
    ["Tool", "Error type", "Times", "Right after the same error", "Sessions"],
    rows.map(({ tool, error, groups }) => [
      tool,
      error,
      countCalls(groups),
      sumBy(groups, ({ repeatCount }) => repeatCount),
      countSessions(groups.map(({ part }) => part)),
    ]),
  );
}

function formatToolTable(parts: SessionFeedback[]): string[] {
  const rows = [...Map.groupBy(listCallGroups(parts), ({ tool }) => tool)].sort(([, a], [, b]) =>
    countCalls(b) - countCalls(a)
  );
  return formatTable(
    ["Tool", "Calls", "Failed", "Rejected or stopped by the user"],
    rows.map(([tool, calls]) => {
      const failureCount = countFailures(calls);
      const failureCell = failureCount &&
        `${failureCount} (${Math.max(1, Math.round(100 * failureCount / countCalls(calls)))}%)`;
      return [
        tool,
        countCalls(calls),
        failureCell,
        countOutcome(calls, "rejected") + countOutcome(calls, "interrupted"),
      ];
    }),
  );
}

function formatSentenceList(parts: SessionFeedback[], field: "worked" | "suggestions"): string[] {
  const sentenceGroups = Map.groupBy(parts.flatMap(({ experience }) => experience?.[field] ?? []), normalizeSentence);
  return [...sentenceGroups.values()].sort((a, b) => b.length - a.length)
    .map(([text = "", ...duplicates]) =>
      `- ${escapeMarkdown(text)}${duplicates.length ? ` (${duplicates.length + 1} times)` : ""}`
    );
}

function formatSessionTable(parts: SessionFeedback[]): string[] {
  return formatTable(
    ["Agent", "Models", "Duration", "Prompts", "Calls", "Failed", "Corrections", "Interruptions", "Words by"],
    parts.map((part) => {
      const { agent, version, models, wall_ms, prompts, corrections, interruptions } = part.facts;
      const calls = listCallGroups([part]);
      const counts = [prompts, countCalls(calls), countFailures(calls), corrections, interruptions];
      return [`${agent} ${version}`.trim(), models.join(", "), formatDuration(wall_ms), ...counts, part.by ?? "none"];
    }),
  );
}

/** Returns the non-empty sections for `parts`, ordered by relevance to a tool maintainer. */
export function buildSections(title: string, parts: SessionFeedback[]): Section[] {
  const pains = mergePainPoints(parts).map(({ id, what, tool, severity, sessions, workarounds }): Section => [id, [
    `### ${escapeMarkdown(what)}`,
    "",
    `- Seen in ${formatCount(sessions, "session")}; severity ${severity}${tool ? `; ${tool}` : ""}; ${id}`,
    ...workarounds.map((text) => `- Workaround: ${escapeMarkdown(text)}`),
  ]]);
  return [
    ["title", [`# ${title}`]],
    ...createSection("Summary", formatSummary(parts)),
    ...pains.length ? [["pains", ["## Pain points"]] satisfies Section, ...pains] : [],
    ...createSection("Failures", formatFailureTable(parts)),
    ...createSection("Suggestions", formatSentenceList(parts, "suggestions")),
    ...createSection("What worked", formatSentenceList(parts, "worked")),
    ...createSection("Tools", formatToolTable(parts)),
    ...createSection("Sessions", formatSessionTable(parts)),
  ];
}

export function joinSections(sections: Section[]): string {
  return sections.map(([, lines]) => lines.join("\n")).join("\n\n");
}
