// Builds the serializable data that both `dashboard` and `report --html` render. It contains no text from a transcript.
import { basename } from "@std/path";
import { sumTokens } from "../agent/entry.ts";
import type { AppContext } from "../agent/registry.ts";
import { decodeMetrics, type MetricsJson } from "../history/metrics.ts";
import { buildReport, getWeekStart, type Grouping, type ReportRow, type ReportTotals } from "../history/report.ts";
import { findProject } from "../projects/discovery.ts";
import { formatRuleScope } from "../rules/rule_store.ts";
import type { FilteredHistory } from "../search/filter.ts";
import { catchError, type ErrorHandler } from "../system/fs.ts";
import { DAY_MS } from "../util/time.ts";
import type { Violations } from "./backtest.ts";
import { listProjectRules, listRulesOfAllProjects, measureRules } from "./rule_report.ts";

/** The number of series in the timeline. The last one sums those that do not fit. */
const MAX_SERIES_COUNT = 6;

export type Cost = Pick<MetricsJson, "cost_usd" | "known_cost_usd" | "cost_is_estimate" | "output_is_lower_bound">;
export type TimelineGrouping = "model" | "agent";

export interface Overview {
  /** The name of the project, or `all projects`. */
  name: string;
  /** A description of each filter other than the project and the period. */
  filters: string[];
  totals: ReportTotals;
  /** The days that have a session, in order. */
  days: { day: string; prompts: number; sessions: number }[];
  timeline: {
    interval: "day" | "week" | "month";
    /** One point for each interval from the first session to the last. An interval without sessions has no `cost`. */
    points: { key: string; since: string; until: string; cost?: Cost }[];
    /** `values[point][series]` is a cost, or a token count if no model has a price. */
    series: Record<TimelineGrouping, { legend: { name: string; cost: Cost }[]; values: number[][] }>;
  };
  branches: ReportRow[];
  /** The commands and the tools that failed at least once. */
  commands: ReportRow[];
  tools: ReportRow[];
  rules: {
    text: string;
    scope: string;
    isEnabled: boolean;
    addedAt: number;
    possibleRepeatCount: number;
    /** Null if the rule has no check. */
    violations: Violations | null;
  }[];
}

function pickCost({ cost_usd, known_cost_usd, cost_is_estimate, output_is_lower_bound }: Cost): Cost {
  return { cost_usd, known_cost_usd, cost_is_estimate, output_is_lower_bound };
}

function addCosts(a: Cost, b: Cost): Cost {
  return {
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : a.cost_usd + b.cost_usd,
    known_cost_usd: a.known_cost_usd + b.known_cost_usd,
    cost_is_estimate: a.cost_is_estimate || b.cost_is_estimate,
    output_is_lower_bound: a.output_is_lower_bound || b.output_is_lower_bound,
  };
}

/** Builds the overview of `selection`. An unreadable rule file is passed to `onError`. */
export async function buildOverview(
  app: AppContext,
  selection: FilteredHistory,
  onError: ErrorHandler,
): Promise<Overview> {
  const { sessions, period, root, agents = [], branches = [] } = selection;
  const groupRows = (by: Grouping): ReportRow[] => buildReport(sessions, by, period).rows;
  const { totals, rows: dayRows } = buildReport(sessions, "day", period);
  return {
    name: root ? basename(root) : "all projects",
    filters: [...agents.map((name) => `agent ${name}`), ...branches.map((glob) => `branch ${glob}`)],
    totals,
    days: dayRows.map(({ key, prompts, sessions }) => ({ day: key, prompts, sessions })),
    timeline: buildTimeline(selection, dayRows),
    branches: groupRows("branch"),
    commands: groupRows("command").filter((row) => row.tool_failures),
    tools: groupRows("tool").filter((row) => row.tool_failures),
    rules: await describeRules(app, root, onError),
  };
}

function buildTimeline({ sessions, period }: FilteredHistory, dayRows: ReportRow[]): Overview["timeline"] {
  const [startAt, endAt] = [Date.parse(dayRows[0]?.key ?? ""), Date.parse(dayRows.at(-1)?.key ?? "")];
  const days = Array.from(
    { length: dayRows.length && (endAt - startAt) / DAY_MS + 1 },
    (_, index) => new Date(startAt + index * DAY_MS).toISOString().slice(0, 10),
  );
  const [interval, getKey] = chooseInterval(days.length);
  const costs = new Map(buildReport(sessions, interval, period).rows.map((row) => [row.key, pickCost(row)]));
  const points = [...Map.groupBy(days, getKey)].map(([key, [since = "", ...laterDays]]) => (
    { key, since, until: laterDays.at(-1) ?? since, cost: costs.get(key) }
  ));
  const pointIndexes = new Map(days.map((day) => [day, points.findIndex(({ until }) => day <= until)]));
  const hasCost = dayRows.some((row) => row.known_cost_usd > 0);

  const buildSeries = (grouping: TimelineGrouping): Overview["timeline"]["series"]["model"] => {
    const { rows } = buildReport(sessions, grouping, period);
    const keys = rows.map(({ key }) => key);
    const legend = rows.map((row) => ({ name: row.key || "unknown", cost: pickCost(row) }));
    if (legend.length > MAX_SERIES_COUNT) {
      legend.push({
        name: "other",
        cost: legend.splice(MAX_SERIES_COUNT - 1).map(({ cost }) => cost).reduce(addCosts),
      });
    }
    const values = points.map(() => legend.map(() => 0));
    for (const { agent, buckets } of sessions) {
      for (const [day, model, encodedMetrics] of buckets) {
        const pointValues = values[pointIndexes.get(day) ?? -1];
        if (!pointValues) continue;
        const metrics = decodeMetrics(encodedMetrics);
        const series = Math.min(keys.indexOf({ model, agent }[grouping]), MAX_SERIES_COUNT - 1);
        pointValues[series] = (pointValues[series] ?? 0) + (hasCost ? metrics.cost : sumTokens(metrics));
      }
    }
    return { legend, values };
  };
  return { interval, points, series: { model: buildSeries("model"), agent: buildSeries("agent") } };
}

/** Returns the shortest interval that gives a chart of `dayCount` days at most about 92 bars. */
function chooseInterval(dayCount: number): [Overview["timeline"]["interval"], (day: string) => string] {
  if (dayCount <= 92) return ["day", (day) => day];
  return dayCount <= 640 ? ["week", getWeekStart] : ["month", (day) => day.slice(0, 7)];
}

/** Measures the rules of the project at `root`, or of every project, over the whole history. */
async function describeRules(
  app: AppContext,
  root: string | undefined,
  onError: ErrorHandler,
): Promise<Overview["rules"]> {
  const current = findProject(app);
  const project = !root || root === current.root ? current : { ...current, root, checkout: root };
  const rules = root
    ? catchError(() => listProjectRules(app, project, onError), onError) ?? []
    : listRulesOfAllProjects(app, project, onError);
  return (await measureRules(app, rules)).map(({ rule, violations, possibleRepeatCount }) => ({
    text: rule.text,
    scope: !root && rule.root ? basename(rule.root) : formatRuleScope(rule),
    isEnabled: rule.enabled,
    addedAt: rule.applied,
    possibleRepeatCount,
    violations,
  }));
}
