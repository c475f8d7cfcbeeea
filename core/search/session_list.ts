import type { AppContext } from "../agent/registry.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { type MetricsJson, sumMetrics, toMetricsJson } from "../history/metrics.ts";
import type { Period } from "../history/report.ts";
import { restrictToPeriod } from "./filter.ts";
import { createSourceFactory, type SessionSource } from "./session_source.ts";
import { createTitleReader } from "./titles.ts";

export const SESSION_SORT_FIELDS = ["started", "cost", "corrections"] as const;

/** In a longer list, titles are read from the ends of each transcript. */
const MAX_FULL_READ_COUNT = 100;

export interface SessionIdentity {
  id: string;
  agent: string;
  /** Null if the transcript is deleted, or has neither a title nor a prompt. */
  title: string | null;
  branch: string;
  project: string;
  started: string;
  has_transcript: boolean;
}

/** The metrics cover the part of the session that the filter selects. */
export type SessionRow = SessionIdentity & MetricsJson;

export interface ListOptions {
  period?: Period;
  /** The order is descending. */
  sort?: typeof SESSION_SORT_FIELDS[number];
  limit?: number;
}

export function describeIdentity({ summary, stamps }: SessionSource, title: string | null): SessionIdentity {
  const { id, agent, branch, root, firstFactAt, buckets } = summary;
  // A session with prompts has a title, unless only the transcripts of its subagents remain.
  const has_transcript = stamps.length > 0 && (title !== null || !sumMetrics(buckets).prompts);
  return { id, agent, title, branch, project: root, started: new Date(firstFactAt).toISOString(), has_transcript };
}

/** Lists the `summaries` with activity in `period`. `session_count` is their number before `limit` is applied. */
export async function listSessions(
  app: AppContext,
  history: HistoryIndex,
  summaries: SessionSummary[],
  { period = {}, sort = "started", limit }: ListOptions = {},
): Promise<{ sessions: SessionRow[]; session_count: number }> {
  const candidates = restrictToPeriod(summaries, period)
    .map((summary) => ({ summary, metrics: sumMetrics(summary.buckets) }))
    .sort((a, b) =>
      (sort === "started" ? 0 : b.metrics[sort] - a.metrics[sort]) || b.summary.firstFactAt - a.summary.firstFactAt
    );
  const selected = candidates.slice(0, limit);
  const getSource = createSourceFactory(app, history);
  const readTitle = createTitleReader(app, { useTail: selected.length > MAX_FULL_READ_COUNT });
  const sessions: SessionRow[] = [];
  for (const { summary, metrics } of selected) {
    const source = getSource(summary);
    sessions.push({ ...describeIdentity(source, await readTitle(source)), ...toMetricsJson(metrics) });
  }
  return { sessions, session_count: candidates.length };
}
