// Builds the data that the dashboard's script renders: the overview, and the text that the static report omits.
import { basename } from "@std/path";
import type { AppContext } from "../../core/agent/registry.ts";
import { buildReport } from "../../core/history/report.ts";
import { type FilteredHistory, restrictToPeriod } from "../../core/search/filter.ts";
import { createDetailBuilder } from "../../core/search/session_detail.ts";
import { listSessions } from "../../core/search/session_list.ts";
import { listCorrectionGroups } from "../../core/services/corrections.ts";
import { buildOverview, type Overview } from "../../core/services/dashboard.ts";
import type { ErrorHandler } from "../../core/system/fs.ts";
import { formatCount, formatInteger } from "../../core/util/text.ts";
import { escapeControlCharacters } from "../io.ts";
import { formatCost } from "../view/numbers.ts";
import { buildReportNotes } from "../view/report.ts";
import { formatTitle } from "../view/sessions.ts";
import { formatDetail, type FormattedDetail } from "./detail.ts";

/** The limit on the serialized data, which keeps the page under 5 MB. */
const MAX_DATA_BYTES = 4_700_000;
/** The limit on the sessions whose transcripts are read in full. */
const MAX_DETAIL_COUNT = 400;
const MAX_CORRECTION_GROUPS = 12;

export interface DashboardSession {
  key: string;
  id: string;
  agent: string;
  title: string;
  /** The project's name, if the dashboard covers all projects. */
  project?: string;
  branches: string[];
  /** The local days with activity. */
  days: string[];
  startedAt: number;
  prompts: number;
  corrections: number;
  failures: number;
  /** The known cost in US dollars. */
  cost: number;
  costText: string;
  /** Absent if it is over the page's limits, or cannot be read. */
  detail?: FormattedDetail;
}

export interface Dashboard {
  overview: Overview;
  generatedAt: number;
  notes: string[];
  /** The most repeated of `correctionGroupCount` groups. `key` is the session of a quote. */
  corrections: { label: string; sessionCount: number; examples: { key?: string; quote: string }[] }[];
  correctionGroupCount: number;
  /** The first day of `corrections`. If null, they cover the whole history. */
  correctionsSince: string | null;
  sessions: DashboardSession[];
}

interface BuildOptions {
  reportProgress(fraction: number): void;
  /** Receives the error of each session or rule file that is skipped. */
  onError: ErrorHandler;
}

/**
 * Serializes `data` without `<`, so that no text can end a script element or open a comment in it. The strings get
 * visible escapes for control characters, because a browser obeys a bidirectional override.
 */
export function serializeForScript(data: unknown): string {
  return JSON.stringify(data, (_, value) => typeof value === "string" ? escapeControlCharacters(value) : value)
    .replaceAll("<", "\\u003c");
}

const countBytes = (data: unknown): number => new TextEncoder().encode(serializeForScript(data)).length;

export async function buildDashboard(
  app: AppContext,
  selection: FilteredHistory,
  options: BuildOptions,
): Promise<Dashboard> {
  const sessions = await listRows(app, selection);
  const { groups, since: correctionsSince } = await listCorrectionGroups(app, selection, options.onError);
  const repeatedGroups = groups.filter(({ session_count }) => session_count > 1);
  const dashboard: Dashboard = {
    overview: await buildOverview(app, selection, options.onError),
    generatedAt: app.now(),
    notes: buildReportNotes(buildReport(selection.sessions, "agent", selection.period)),
    corrections: repeatedGroups.slice(0, MAX_CORRECTION_GROUPS).map(({ label, session_count, examples }) => ({
      label,
      sessionCount: session_count,
      examples: examples.map(({ session_id, quote }) => (
        { key: sessions.find(({ id }) => id === session_id)?.key, quote }
      )),
    })),
    correctionGroupCount: repeatedGroups.length,
    correctionsSince,
    sessions,
  };
  const { since, until } = selection.period;
  if (since || until || selection.branches?.length) {
    dashboard.notes.push("A session's row covers the selected days and branches, and its page the whole session.");
  }
  await addDetails(app, selection, dashboard, options);
  const detailCount = sessions.filter(({ detail }) => detail).length;
  if (detailCount < sessions.length) {
    dashboard.notes.push(
      `Turns are included for ${formatInteger(detailCount)} of ${formatCount(sessions.length, "session")}: ` +
        "the newest and the most expensive. Totals cover all sessions.",
    );
  }
  return dashboard;
}

async function listRows(
  app: AppContext,
  { history, sessions, period, root }: FilteredHistory,
): Promise<DashboardSession[]> {
  const summaries = new Map(restrictToPeriod(sessions, period).map((summary) => [summary.agent + summary.id, summary]));
  return (await listSessions(app, history, [...summaries.values()])).sessions.map((row) => {
    const { key = "", buckets = [] } = summaries.get(row.agent + row.id) ?? {};
    return {
      key,
      id: row.id,
      agent: row.agent,
      title: formatTitle(row),
      project: root ? undefined : basename(row.project),
      branches: [...new Set(buckets.map(([, , , , branch]) => branch))],
      days: [...new Set(buckets.map(([day]) => day))],
      startedAt: Date.parse(row.started),
      prompts: row.prompts,
      corrections: row.corrections,
      failures: row.tool_failures,
      cost: row.known_cost_usd,
      costText: formatCost(row),
    };
  });
}

/** Sets `detail` alternately on the newest and the most expensive sessions of `dashboard`, while the limits allow. */
async function addDetails(
  app: AppContext,
  { history }: FilteredHistory,
  dashboard: Dashboard,
  { reportProgress, onError }: BuildOptions,
): Promise<void> {
  const byCost = dashboard.sessions.toSorted((a, b) => b.cost - a.cost);
  const rows = [...new Set(dashboard.sessions.flatMap((row, index) => [row, byCost[index] ?? row]))]
    .slice(0, MAX_DETAIL_COUNT);
  const summaries = new Map(history.sessions.map((summary) => [summary.key, summary]));
  const buildDetail = createDetailBuilder(app, history, { useTail: true });
  let remainingBytes = MAX_DATA_BYTES - countBytes(dashboard);
  for (const [index, row] of rows.entries()) {
    const summary = summaries.get(row.key);
    const detail = summary && await buildDetail(summary).then(formatDetail, onError);
    const byteCount = countBytes({ detail });
    if (detail && byteCount <= remainingBytes) {
      row.detail = detail;
      remainingBytes -= byteCount;
    }
    reportProgress((index + 1) / rows.length);
  }
}
