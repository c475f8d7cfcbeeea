import type { HistorySummary } from "../../core/services/history_summary.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";
import { formatCost } from "./numbers.ts";
import { formatTable } from "./table.ts";

const MAX_GROUP_COUNT = 3;
const MAX_TABLE_WIDTH = 100;

/** Formats `summary` in at most eight lines. `reflectCommand` starts the reflect skill in one of the user's agents. */
export async function formatHistorySummary(
  { isAllProjects, totals, isImportComplete, correctionCount, isScanComplete, isExpired, repeatedGroups }:
    HistorySummary,
  { reflectCommand, width }: { reflectCommand: string; width: number },
): Promise<string> {
  const importNote = "The import continues in the background; `debrief report` shows the totals.";
  if (!totals.sessions) return isImportComplete ? "No past sessions yet. Start your agent as usual." : importNote;
  const metrics = [
    formatCount(totals.sessions, "session"),
    `cost ${formatCost(totals)}`,
    ...isScanComplete || correctionCount
      ? [(isScanComplete ? "" : "≥") + formatCount(correctionCount, "unreviewed correction")]
      : [],
  ];
  const flag = isAllProjects ? " --all-projects" : "";
  const detailsNote = isScanComplete
    ? `For details, run \`debrief corrections${flag}\` or \`debrief report${flag}\`.`
    : `Only recent sessions were scanned; \`debrief corrections${flag}\` scans the rest.`;
  const ruleNote = isExpired
    ? `To create a rule, run \`debrief rules add TEXT\`; these are too old for ${reflectCommand}.`
    : `To create a rule, run ${reflectCommand} in your agent, or \`debrief rules add TEXT\`.`;
  const rows = repeatedGroups.slice(0, MAX_GROUP_COUNT).map(({ label, session_count, examples: [example] }) => [
    label,
    formatCount(session_count, "session"),
    example ? `“${sanitizeLine(example.quote)}”` : "",
  ]);
  const layouts = [{ minWidth: 16 }, { isRightAligned: true }, { minWidth: 16 }];
  const table = await formatTable(rows, layouts, Math.min(width, MAX_TABLE_WIDTH) - 2);
  return [
    `${isAllProjects ? "All projects" : "This project"}${isImportComplete ? "" : " so far"}: ${metrics.join(", ")}`,
    table && `Most repeated corrections:\n${table.replace(/^/gm, "  ")}`,
    correctionCount && ruleNote,
    isImportComplete ? detailsNote : importNote,
  ].filter(Boolean).join("\n");
}
