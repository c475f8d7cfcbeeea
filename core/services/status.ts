import type { FileAction, Tokens } from "../agent/entry.ts";
import type { AppContext } from "../agent/registry.ts";
import { loadSettings } from "../config/settings.ts";
import { getBackgroundProblem } from "../feedback/background_queue.ts";
import { getOriginalFacts } from "../history/ledger.ts";
import { countFiles } from "../history/summary.ts";
import { getLocalRoot } from "../projects/location.ts";
import { getNextReminderCount } from "../reminders/triggers.ts";
import { getLastEventTime } from "../sessions/state.ts";
import { getSyncStatus } from "../sync/status.ts";
import { findSession } from "./find_session.ts";
import { type InvalidLines, listInvalidLines } from "./invalid_lines.ts";
import { measureUsage, type SessionUsage } from "./session_usage.ts";

export type SessionStatus = SessionUsage & {
  session_id: string;
  agent: string;
  project: string;
  started: string;
  ended?: string;
  wall_ms: number;
  files: number;
  files_by_action: Record<FileAction, number>;
  overhead?: Tokens;
  /** The session cost that the agent last reported. */
  client_cost_usd?: number;
  /** The prompt count at which the next reminder is due, or null if there is none. */
  next_reminder_at: number | null;
  skipped_lines: number;
  /** The transcripts that contain the skipped lines, if there are any. */
  skipped_files?: InvalidLines[];
  sync: ReturnType<typeof getSyncStatus>;
  background_problem?: string;
};

export async function getSessionStatus(app: AppContext, id?: string): Promise<SessionStatus> {
  const { session, ledger } = await findSession(app, id);
  const { usage, summary } = measureUsage(app, { session, ledger });
  const { total, ...byAction } = countFiles(ledger ? getOriginalFacts(ledger) : []);
  const startedAt = Math.min(session.startedAt, summary?.firstFactAt || Infinity);
  const endAt = session.ended
    ? Math.max(session.ended.at, summary?.lastFactAt ?? 0)
    : Math.max(app.now(), getLastEventTime(session));

  return {
    session_id: session.id,
    agent: session.agent,
    project: session.root,
    started: new Date(startedAt).toISOString(),
    ended: session.ended && new Date(endAt).toISOString(),
    wall_ms: endAt - startedAt,
    ...usage,
    files: total,
    files_by_action: byAction,
    overhead: summary?.overhead,
    client_cost_usd: ledger?.copies?.length ? undefined : ledger?.reportedUsage?.cost,
    next_reminder_at: session.ended
      ? null
      : getNextReminderCount(session, loadSettings(app, getLocalRoot(session)).settings) ?? null,
    skipped_lines: summary?.skippedLineCount ?? 0,
    skipped_files: summary?.skippedLineCount ? listInvalidLines(ledger) : undefined,
    sync: getSyncStatus(app, session.root),
    background_problem: getBackgroundProblem(app),
  };
}
