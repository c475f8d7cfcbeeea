// Compares a report with the period before it.
import { DAY_MS } from "../util/time.ts";
import type { SessionSummary } from "./index_file.ts";
import { decodeMetrics, toMetricsJson } from "./metrics.ts";
import { buildReport, isChronological, type Period, type Report } from "./report.ts";

const formatDay = (at: number): string => new Date(at).toISOString().slice(0, 10);

/** Returns the period that ends the day before `since`: as many months if it spans whole months, else as many days. */
export function getPreviousPeriod({ since, until }: Required<Period>): Required<Period> {
  const [start, end] = [new Date(since), new Date(Date.parse(until) + DAY_MS)];
  const getMonthIndex = (date: Date): number => date.getUTCFullYear() * 12 + date.getUTCMonth();
  const previousStart = start.getUTCDate() === 1 && end.getUTCDate() === 1
    ? Date.UTC(start.getUTCFullYear(), start.getUTCMonth() - (getMonthIndex(end) - getMonthIndex(start)))
    : 2 * start.getTime() - end.getTime();
  return { since: formatDay(previousStart), until: formatDay(start.getTime() - DAY_MS) };
}

/**
 * Adds `previous` to `report` and, unless they are points in time, to its rows. `report` aggregates `sessions` over
 * `period`, which ends `today` by default. A period without a start has no previous one.
 */
export function addPreviousPeriod(report: Report, sessions: SessionSummary[], period: Period, today: string): Report {
  const { since, until = today } = period;
  if (!since || since > until) return report;
  const previousPeriod = getPreviousPeriod({ since, until });
  const { totals, rows: previousRows } = buildReport(sessions, report.by, previousPeriod);
  const totalsByKey = new Map(previousRows.map(({ key, top_source: _, ...totals }) => [key, totals]));
  const emptyTotals = { sessions: 0, ...toMetricsJson(decodeMetrics()) };
  const rows = isChronological(report.by)
    ? report.rows
    : report.rows.map((row) => ({ ...row, previous: totalsByKey.get(row.key) ?? emptyTotals }));
  return { ...report, rows, previous: { ...previousPeriod, totals } };
}
