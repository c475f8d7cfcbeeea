// The result that `init` shows from the user's existing sessions.
import type { AppContext } from "../agent/registry.ts";
import { buildReport, type ReportTotals } from "../history/report.ts";
import { countCorrections, type Inbox } from "../rules/inbox.ts";
import { createIdAbbreviator } from "../sessions/id_prefix.ts";
import { sumBy } from "../util/arrays.ts";
import { collectSignals } from "./collect_signals.ts";
import { type CorrectionGroupJson, groupInboxCorrections, isHistoryExpired, toGroupJson } from "./corrections.ts";
import { refreshRecentHistory } from "./recent_history.ts";

export interface HistorySummary {
  isAllProjects: boolean;
  totals: ReportTotals;
  /** Whether `totals` covers every transcript. If not, the worker continues the import. */
  isImportComplete: boolean;
  /** The number of unreviewed corrections, which is a lower bound unless `isScanComplete`. */
  correctionCount: number;
  isScanComplete: boolean;
  /** Whether the corrections predate the retention period, so that the digest has none of them. */
  isExpired: boolean;
  /** The topics that occur in several sessions, most frequent first. */
  repeatedGroups: CorrectionGroupJson[];
}

const IMPORT_TIMEOUT_MS = 1400;
/** The scan for corrections also gets the time that the import leaves. */
const SCAN_TIMEOUT_MS = 600;

/**
 * Summarizes the sessions of the project at `root`, as far as they can be read in two seconds. Summarizes all projects
 * if `root` is undefined or has no session.
 */
export async function summarizeHistory(app: AppContext, root?: string): Promise<HistorySummary> {
  const importDeadlineAt = app.now() + IMPORT_TIMEOUT_MS;
  const history = await refreshRecentHistory(app, { timeoutMs: IMPORT_TIMEOUT_MS, root });
  const isImportComplete = history.isComplete;
  const projectSessions = history.sessions.filter((session) => root && session.root === root);
  const isAllProjects = !projectSessions.length;
  const sessions = isAllProjects ? history.sessions : projectSessions;
  const deadlineAt = Math.max(app.now(), importDeadlineAt) + SCAN_TIMEOUT_MS;
  const isExpired = isHistoryExpired(app, sessions);
  // Saving gives the project's hooks the same count. Expired quotes must not be stored.
  const options = isExpired ? { since: 0 } : { shouldSave: !isAllProjects };
  const inboxes: Inbox[] = [];
  for (const projectRoot of new Set(sessions.flatMap(({ root }) => root || []))) {
    if (app.now() > deadlineAt) break;
    inboxes.push(await collectSignals(app, history, projectRoot, { ...options, deadlineAt }));
  }
  const abbreviateId = createIdAbbreviator(history.sessions);
  return {
    isAllProjects,
    totals: buildReport(sessions, "agent").totals,
    isImportComplete,
    isExpired,
    isScanComplete: isImportComplete && app.now() <= deadlineAt,
    correctionCount: sumBy(inboxes, countCorrections),
    repeatedGroups: groupInboxCorrections(inboxes).filter(({ sessionCount }) => sessionCount > 1)
      .map((group) => toGroupJson(group, abbreviateId, () => true)),
  };
}
