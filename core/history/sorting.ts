import { sumTokens } from "../agent/entry.ts";
import { isChronological, type Report, type ReportRow } from "./report.ts";

const SORT_VALUE_GETTERS = {
  cost: (row: ReportRow) => row.known_cost_usd,
  tokens: (row: ReportRow) => sumTokens(row.tokens),
  sessions: (row: ReportRow) => row.sessions,
  prompts: (row: ReportRow) => row.prompts,
  calls: (row: ReportRow) => row.tool_calls,
  failures: (row: ReportRow) => row.tool_failures,
  corrections: (row: ReportRow) => row.corrections,
  active: (row: ReportRow) => row.active_ms,
};

export type SortField = keyof typeof SORT_VALUE_GETTERS | "name";
export const SORT_FIELDS = [...Object.keys(SORT_VALUE_GETTERS), "name"] as SortField[];

/**
 * Sorts the rows of `report` by descending `field`, or by ascending name, and keeps the first `limit`. Rows that are in
 * chronological order keep the latest. The totals still cover every row.
 */
export function sortRows(report: Report, { field, limit = Infinity }: { field?: SortField; limit?: number }): Report {
  const { by, rows } = report;
  if (!field) return { ...report, rows: isChronological(by) ? rows.slice(-limit) : rows.slice(0, limit) };
  const sorted = rows.toSorted((a, b) => {
    if (field === "name") return a.key < b.key ? -1 : 1;
    return SORT_VALUE_GETTERS[field](b) - SORT_VALUE_GETTERS[field](a);
  });
  return { ...report, rows: sorted.slice(0, limit) };
}
