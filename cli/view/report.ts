import { sumTokens } from "../../core/agent/entry.ts";
import { isCallGrouping } from "../../core/history/calls.ts";
import type { Grouping, Report, ReportRow, ReportTotals } from "../../core/history/report.ts";
import type { HistoryFilter } from "../../core/search/filter.ts";
import { formatCount, formatInteger, sanitizeLine } from "../../core/util/text.ts";
import { formatDuration, formatLocalMinute } from "../../core/util/time.ts";
import { buildAccuracyNotes, formatCost, formatTokens } from "./numbers.ts";
import { formatEmptyResult } from "./sessions.ts";
import { type ColumnLayout, formatTable } from "./table.ts";

type Column = [title: string, formatCell: (row: ReportTotals & Partial<ReportRow>) => string];

const SESSIONS: Column = ["Sessions", (row) => formatInteger(row.sessions)];
const CALLS: Column = ["Tool calls", (row) => formatInteger(row.tool_calls)];
const FAILED: Column = ["Failed", (row) => formatInteger(row.tool_failures)];
const PROMPTS: Column = ["Prompts", (row) => formatInteger(row.prompts)];
const ACTIVE: Column = ["Active", (row) => formatDuration(row.active_ms)];
const COST: Column = ["Cost", formatCost];
const TOKENS: Column[] = [
  ["Input", ({ tokens }) => formatInteger(tokens.input)],
  ["Output", (row) => formatTokens(row.tokens.output, row)],
  ["Cache write", ({ tokens }) => formatInteger(tokens.cache_write)],
  ["Cache read", ({ tokens }) => formatInteger(tokens.cache_read)],
];

function getColumns(by: Grouping): Column[] {
  switch (by) {
    case "tool":
    case "command":
      return [SESSIONS, CALLS, FAILED];
    case "error":
      return [SESSIONS, FAILED, ["Most often in", (row) => row.top_source ?? ""]];
    case "model":
      return [SESSIONS, ...TOKENS, COST];
    case "session":
      return [
        ["Started", ({ started }) => started ? formatLocalMinute(Date.parse(started)) : ""],
        ["Wall", ({ wall_ms }) => wall_ms === undefined ? "" : formatDuration(wall_ms)],
        ACTIVE,
        PROMPTS,
        CALLS,
        ["Tokens", (row) => formatTokens(sumTokens(row.tokens), row)],
        COST,
      ];
    default:
      return [SESSIONS, PROMPTS, CALLS, ACTIVE, ...TOKENS, COST];
  }
}

function formatChange(current: number, previous: number): string {
  if (!previous) return current ? "new" : "0%";
  const percent = Math.round(100 * (current - previous) / previous);
  return `${percent > 0 ? "+" : ""}${formatInteger(percent)}%`;
}

/** Formats the change from `previous` to `current`: of the failures if `by` groups calls, else of the cost. */
function formatTotalsChange(by: Grouping, current: ReportTotals, previous: ReportTotals): string {
  if (isCallGrouping(by)) return formatChange(current.tool_failures, previous.tool_failures);
  if (current.cost_usd === null || previous.cost_usd === null) return "unknown";
  const isApproximate = [current, previous].some((totals) => totals.cost_is_estimate || totals.output_is_lower_bound);
  return (isApproximate && previous.cost_usd ? "about " : "") + formatChange(current.cost_usd, previous.cost_usd);
}

/** Returns the cells of a report: a header row, the data rows and a totals row. */
export function buildReportCells({ by, rows, totals, previous }: Report): string[][] {
  const columns = getColumns(by);
  if (rows[0]?.previous && previous) {
    const title = isCallGrouping(by) ? "Failed change" : "Cost change";
    columns.push([title, (row) => formatTotalsChange(by, row, row.previous ?? previous.totals)]);
  }
  const buildRow = (
    key: string,
    row: ReportTotals,
  ): string[] => [key || "(none)", ...columns.map(([, formatCell]) => formatCell(row))];
  const title = by === "week" ? "Week of" : by.replace(/^./, (letter) => letter.toUpperCase());
  return [
    [title, ...columns.map(([title]) => title)],
    ...rows.map((row) => buildRow(row.key, row)),
    buildRow(by === "command" ? "All tool calls" : "Total", totals),
  ];
}

function formatComparison(
  { by, totals }: Report,
  { since, until, totals: before }: NonNullable<Report["previous"]>,
): string {
  const period = `Compared with ${since === until ? since : `${since} to ${until}`}`;
  if (!before.sessions) return `${period}: that period has no sessions.`;
  const [name, amount] = isCallGrouping(by)
    ? ["failed calls", formatInteger(before.tool_failures)]
    : ["cost", formatCost(before)];
  const sessions = `sessions ${formatChange(totals.sessions, before.sessions)} (was ${formatInteger(before.sessions)})`;
  const change = formatTotalsChange(by, totals, before).replace("unknown", "change unknown");
  return `${period}: ${sessions}, ${name} ${change} (was ${amount}).`;
}

/** Returns notes on the previous period, and on what the metrics exclude. */
export function buildReportNotes(report: Report): string[] {
  const { by, rows, row_count, totals, previous, overhead, unpriced_models } = report;
  const showsUsage = !isCallGrouping(by);
  return [
    rows.length < row_count &&
    `Showing ${formatInteger(rows.length)} of ${formatCount(row_count, "row")}. The total covers all of them.`,
    previous && formatComparison(report, previous),
    ...showsUsage ? buildAccuracyNotes(totals) : [],
    showsUsage &&
    unpriced_models.length &&
    `No price is known for ${
      unpriced_models.map((model) => sanitizeLine(model) || "an unnamed model").join(", ")
    }. To add one, run \`debrief config set prices.MODEL RATES\`.`,
    showsUsage && sumTokens(overhead) &&
    `Overhead, not counted above: ${formatCount(sumTokens(overhead), "token")} in summaries and auxiliary requests.`,
  ].filter((note) => typeof note === "string");
}

/** The columns that a narrow terminal omits, in that order. */
const OPTIONAL_COLUMNS = [
  "Input",
  "Cache write",
  "Cache read",
  "Wall",
  "Active",
  "Output",
  "Tokens",
  "Tool calls",
  "Prompts",
  "Started",
  "Sessions",
  "Most often in",
  "Cost change",
  "Failed change",
];

async function formatRows(report: Report, width: number): Promise<string> {
  const cells = buildReportCells(report);
  const [titles = []] = cells;
  const layouts = titles.map((title, column): ColumnLayout => {
    // The end of a path identifies it.
    if (!column) return { minWidth: 20, truncatesStart: report.by === "project" };
    const dropOrder = OPTIONAL_COLUMNS.indexOf(title);
    return { isRightAligned: true, dropOrder: dropOrder < 0 ? undefined : dropOrder };
  });
  const table = await formatTable(cells, layouts, width);
  const omitted = titles.filter((title) => !table.split("\n", 1)[0]?.includes(title));
  return omitted.length ? `${table}\nOmitted to fit the terminal: ${omitted.join(", ")}. See --csv.` : table;
}

export async function formatReportTable(report: Report, width: number, filter: HistoryFilter): Promise<string> {
  const table = report.totals.sessions ? await formatRows(report, width) : formatEmptyResult("No sessions", filter);
  return [table, ...buildReportNotes(report)].join("\n");
}

export function formatReportCsv({ by, rows, totals }: Report): string {
  // Scripts read columns by position, so a new column goes last.
  const flattenRow = (row: ReportTotals & Partial<ReportRow>): Record<string, unknown> => {
    const { tokens, cost_usd, cost_is_estimate, output_is_lower_bound, previous, ...rest } = row;
    return {
      ...rest,
      ...tokens,
      cost_usd: cost_usd ?? "unknown",
      cost_is_estimate,
      output_is_lower_bound,
      ...previous && {
        previous_sessions: previous.sessions,
        previous_tool_calls: previous.tool_calls,
        previous_tool_failures: previous.tool_failures,
        previous_cost_usd: previous.cost_usd ?? "unknown",
      },
    };
  };
  const names = Object.keys(flattenRow(rows[0] ?? { key: "", ...totals }))
    .filter((name) =>
      !isCallGrouping(by) || /^(key|top_source|(previous_)?(sessions|tool_calls|tool_failures))$/.test(name)
    );
  const lines = rows.map(flattenRow).map((row) => names.map((name) => formatCsvCell(row[name])).join());
  return [names.with(0, by).join(), ...lines].join("\n");
}

/** Quotes `value` for CSV. Text that starts like a formula gets an apostrophe, so that a spreadsheet does not evaluate it. */
function formatCsvCell(value: unknown): string {
  if (typeof value !== "string") return String(value);
  const text = sanitizeLine(value).replace(/^[=+\-@]/, "'$&");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
