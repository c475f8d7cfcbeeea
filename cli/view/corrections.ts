import type { CorrectionGroupJson, CorrectionGroups } from "../../core/services/corrections.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalDay } from "../../core/util/time.ts";
import { loadWidthFunction } from "./columns.ts";
import { truncateToWidth } from "./table.ts";

const MAX_GROUP_COUNT = 12;
const MAX_EXAMPLE_COUNT = 3;
const MIN_QUOTE_WIDTH = 30;
const MAX_LINE_WIDTH = 140;

/** Formats the label of `group` with its counts. */
export function formatGroupTitle(group: CorrectionGroupJson): string {
  const counts = [
    group.correction_count && formatCount(group.correction_count, "correction"),
    group.failure_report_count && formatCount(group.failure_report_count, "failure report"),
  ];
  return `${sanitizeLine(group.label)}: ${counts.filter(Boolean).join(" and ")} in ${
    formatCount(group.session_count, "session")
  }`;
}

export async function formatCorrectionGroups(
  { since, correction_count, groups }: CorrectionGroups,
  { width }: { width: number },
): Promise<string> {
  const period = since ? ` since ${since}` : "";
  if (!groups.length) return `No unreviewed corrections${period}.${period && " --since DAY selects an earlier start."}`;
  const repeatedGroups = groups.filter(({ session_count }) => session_count > 1);
  const shownGroups = (repeatedGroups.length ? repeatedGroups : groups).slice(0, MAX_GROUP_COUNT);
  const getWidth = await loadWidthFunction(shownGroups.flatMap(({ examples }) => examples.map(({ quote }) => quote)));
  const formatExample = ({ short_session_id, at, quote, after }: CorrectionGroupJson["examples"][number]): string => {
    const prefix = `  ${formatLocalDay(Date.parse(at))}  ${sanitizeLine(short_session_id)}  “`;
    const suffix = `”${after ? ` (after ${sanitizeLine(after)})` : ""}`;
    const quoteWidth = Math.max(MIN_QUOTE_WIDTH, Math.min(width, MAX_LINE_WIDTH) - prefix.length - suffix.length);
    return prefix + truncateToWidth(sanitizeLine(quote), quoteWidth, getWidth) + suffix;
  };
  const sections = shownGroups.map((group) => {
    const examples = group.examples.slice(0, MAX_EXAMPLE_COUNT).map(formatExample);
    return (repeatedGroups.length ? [formatGroupTitle(group), ...examples] : examples).join("\n");
  });
  const notes = [
    shownGroups.length < groups.length &&
    `Showing ${shownGroups.length} of ${formatCount(groups.length, "topic")}; --json lists all.`,
    shownGroups.some(({ failure_report_count }) => failure_report_count) &&
    "A failure report, such as “fix the lint errors”, is not counted as a correction.",
    since && "--since DAY selects an earlier start.",
    "`debrief sessions` also counts reviewed corrections.",
    "To create a rule, run `debrief rules add TEXT`, or for a recent correction /reflect in your agent.",
  ];
  return [
    `${formatCount(correction_count, "unreviewed correction")}${period}; ${
      formatCount(repeatedGroups.length, "repeated topic")
    }.`,
    sections.join(repeatedGroups.length ? "\n\n" : "\n"),
    notes.filter(Boolean).join("\n"),
  ].join("\n\n");
}
