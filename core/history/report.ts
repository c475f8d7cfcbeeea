import { TOKEN_TYPES, type Tokens } from "../agent/entry.ts";
import { DAY_MS } from "../util/time.ts";
import { CALL_GROUPINGS, type CallGrouping, isCallGrouping, listCallRows } from "./calls.ts";
import type { SessionSummary } from "./index_file.ts";
import { addMetrics, decodeMetrics, METRIC_NAMES, type MetricsJson, toMetricsJson } from "./metrics.ts";

export const GROUPINGS = [
  "day",
  "week",
  "month",
  "session",
  "project",
  "branch",
  "model",
  "agent",
  ...CALL_GROUPINGS,
] as const;
export type Grouping = typeof GROUPINGS[number];

const UNPRICED_INDEX = METRIC_NAMES.indexOf("unpriced");
const CALLS_INDEX = METRIC_NAMES.indexOf("tool_calls");
const FAILURES_INDEX = METRIC_NAMES.indexOf("tool_failures");

export type ReportTotals = MetricsJson & { sessions: number };

/** `key` is the value that the row is grouped by. The optional fields are present only when grouping by session. */
export type ReportRow = ReportTotals & {
  key: string;
  agent?: string;
  project?: string;
  branch?: string;
  started?: string;
  wall_ms?: number;
  files?: number;
  /** When grouping by error: the command or tool with the most failures of this type. */
  top_source?: string;
  /** The row's totals in the previous period. See `addPreviousPeriod`. */
  previous?: ReportTotals;
};

export interface Report {
  by: Grouping;
  totals: ReportTotals;
  rows: ReportRow[];
  /** Tokens that the agent used outside replies, in the reported sessions. */
  overhead: Tokens;
  unpriced_models: string[];
  /** The count of invalid transcript lines. */
  skipped_lines: number;
  /** The preceding period of the same length. See `addPreviousPeriod`. */
  previous?: Required<Period> & { totals: ReportTotals };
  /** The number of rows before `sortRows` applied a limit. */
  row_count: number;
}

/** An inclusive range of local days. */
export interface Period {
  since?: string;
  until?: string;
}

/** Returns the Monday of the week that contains `day`. */
export function getWeekStart(day: string): string {
  const date = new Date(day);
  return new Date(date.getTime() - (date.getUTCDay() + 6) % 7 * DAY_MS).toISOString().slice(0, 10);
}

const ROW_KEY_GETTERS: Record<
  Exclude<Grouping, CallGrouping>,
  (session: SessionSummary, bucket: SessionSummary["buckets"][number]) => string
> = {
  day: (_, [day]) => day,
  week: (_, [day]) => getWeekStart(day),
  month: (_, [day]) => day.slice(0, 7),
  session: (session) => session.id,
  project: (session) => session.root,
  branch: (_, [, , , , branch]) => branch,
  model: (_, [, model]) => model,
  agent: (session) => session.agent,
};

interface Group {
  metrics: number[];
  sessionCount: number;
  lastSession?: SessionSummary;
  failuresBySource?: Map<string, number>;
}

function addToGroup(group: Group, session: SessionSummary, metrics: number[]): Group {
  addMetrics(group.metrics, metrics);
  if (group.lastSession !== session) group.sessionCount++;
  group.lastSession = session;
  return group;
}

/** Returns whether the rows of `by` are points in time, which are listed in order and do not recur. */
export function isChronological(by: Grouping): boolean {
  return ["day", "week", "month", "session"].includes(by);
}

export function buildReport(
  sessions: SessionSummary[],
  by: Grouping,
  { since = "", until = "9" }: Period = {},
): Report {
  const total: Group = { metrics: [], sessionCount: 0 };
  const groups = new Map<string, Group>();
  const unpricedModels = new Set<string>();
  const overhead = { input: 0, output: 0, cache_write: 0, cache_read: 0 };
  const callMetrics = METRIC_NAMES.map(() => 0);
  let skippedLineCount = 0;
  const addRow = (key: string, session: SessionSummary, metrics: number[]): Group => {
    const group = groups.get(key) ?? { metrics: [], sessionCount: 0 };
    groups.set(key, group);
    return addToGroup(group, session, metrics);
  };

  for (const session of sessions) {
    for (const bucket of session.buckets) {
      const [day, model, metrics] = bucket;
      if (day < since || day > until) continue;
      addToGroup(total, session, metrics);
      if (metrics[UNPRICED_INDEX]) unpricedModels.add(model);
      if (!isCallGrouping(by)) addRow(ROW_KEY_GETTERS[by](session, bucket), session, metrics);
      else {
        for (const { key, source, callCount, failureCount } of listCallRows(bucket, by)) {
          callMetrics[CALLS_INDEX] = callCount;
          callMetrics[FAILURES_INDEX] = failureCount;
          const group = addRow(key, session, callMetrics);
          if (!source) continue;
          const sources = group.failuresBySource ??= new Map<string, number>();
          sources.set(source, (sources.get(source) ?? 0) + failureCount);
        }
      }
    }
    if (total.lastSession === session || !session.buckets.length) skippedLineCount += session.skippedLineCount;
    if (total.lastSession !== session || !session.overhead) continue;
    for (const kind of TOKEN_TYPES) {
      overhead[kind] += session.overhead[kind];
    }
  }

  const toTotals = ({ sessionCount, metrics }: Group): ReportTotals => ({
    sessions: sessionCount,
    ...toMetricsJson(decodeMetrics(metrics)),
  });
  const rows = [...groups].map(([key, group]): ReportRow => ({
    key,
    ...by === "session" && group.lastSession && describeSession(group.lastSession),
    ...toTotals(group),
    ...group.failuresBySource && { top_source: findTopSource(group.failuresBySource) },
  }));
  rows.sort(getRowComparator(by));
  return {
    by,
    totals: toTotals(total),
    rows,
    row_count: rows.length,
    overhead,
    unpriced_models: [...unpricedModels].sort(),
    skipped_lines: skippedLineCount,
  };
}

function findTopSource(failuresBySource: Map<string, number>): string | undefined {
  return [...failuresBySource].sort(([nameA, a], [nameB, b]) => b - a || (nameA < nameB ? -1 : 1))[0]?.[0];
}

function describeSession(
  { agent, root, branch, firstFactAt, lastFactAt, fileCount }: SessionSummary,
): Partial<ReportRow> {
  return {
    agent,
    project: root,
    branch,
    started: new Date(firstFactAt).toISOString(),
    wall_ms: lastFactAt - firstFactAt,
    files: fileCount,
  };
}

/** Orders periods and sessions chronologically, commands by failures, and other rows by cost, then tool calls. */
function getRowComparator(by: Grouping): (a: ReportRow, b: ReportRow) => number {
  const getSortKey = (row: ReportRow): string => (row.started ?? "") + row.key;
  const compareByKey = (a: ReportRow, b: ReportRow): number => getSortKey(a) < getSortKey(b) ? -1 : 1;
  if (isChronological(by)) return compareByKey;
  const getRank = (row: ReportRow): number => by === "command" ? row.tool_failures : row.known_cost_usd;
  return (a, b) => getRank(b) - getRank(a) || b.tool_calls - a.tool_calls || compareByKey(a, b);
}
