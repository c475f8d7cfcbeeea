import type { AppContext } from "../agent/registry.ts";
import { getQuoteCutoff } from "../config/policy.ts";
import { loadSettings } from "../config/settings.ts";
import type { SessionSummary } from "../history/index_file.ts";
import { sumMetrics } from "../history/metrics.ts";
import { redactExcerpt } from "../privacy/redact_excerpt.ts";
import { countCorrections, type Evidence, getTurnRef, type Inbox } from "../rules/inbox.ts";
import type { FilteredHistory } from "../search/filter.ts";
import { createTurnBranchFilter } from "../search/turn_filter.ts";
import { createIdAbbreviator } from "../sessions/id_prefix.ts";
import { isConfidentRuleOrCorrection } from "../signals/signal.ts";
import { type Correction, type CorrectionGroup, groupCorrections } from "../signals/topics.ts";
import type { ErrorHandler } from "../system/fs.ts";
import { deduplicateBy, sumBy } from "../util/arrays.ts";
import { formatLocalDay } from "../util/time.ts";
import { collectSignals } from "./collect_signals.ts";
import { createTurnReader } from "./session_turns.ts";

const MAX_EXAMPLE_COUNT = 10;
const MAX_REPORT_QUOTE_LENGTH = 200;

/** A correction, or a failure report, which has no `evidence` and an empty `quote`. */
export type GroupedTurn = Correction & { ref: string; at: number; evidence?: Evidence };

/** A group in the format of `--json` output. */
export interface CorrectionGroupJson {
  label: string;
  session_count: number;
  correction_count: number;
  /** The number of other turns that report the same check as failing. Their sessions are in `session_count`. */
  failure_report_count: number;
  examples: { session_id: string; short_session_id: string; ref: string; at: string; quote: string; after?: string }[];
}

export interface CorrectionGroups {
  /** The first local day that is covered, or null for the whole history. */
  since: string | null;
  /** The number of unreviewed corrections. It exceeds the sum of the groups if an inbox has overflowed. */
  correction_count: number;
  /** In descending order of session count. */
  groups: CorrectionGroupJson[];
}

type GroupingInput = Pick<Inbox, "signals" | "failureReports" | "reviewed">;

/** Groups the unreviewed corrections of `inboxes` by topic. A failure report only adds to a repeated topic. */
export function groupInboxCorrections(inboxes: GroupingInput[]): CorrectionGroup<GroupedTurn>[] {
  const corrections = inboxes.flatMap(({ signals }) => signals.filter(isConfidentRuleOrCorrection))
    .map((evidence): GroupedTurn => {
      const { ref, at, session, quote, command, kind, confidence } = evidence;
      const isUncertain = kind === "correction" && confidence !== "high";
      return { ref, at, sessionId: session, quote, context: command, isUncertain, evidence };
    });
  const reports = inboxes.flatMap(({ failureReports, reviewed }) => failureReports.filter(({ ref }) => !reviewed[ref]))
    .map(({ session, ...report }): GroupedTurn => ({ ...report, sessionId: session, quote: "" }));
  // A fork repeats the turns of its parent.
  const turns = deduplicateBy([...reports, ...corrections], ({ ref }) => ref);
  return groupCorrections(turns.sort((a, b) => b.at - a.at))
    .filter(({ sessionCount, corrections }) => sessionCount > 1 || corrections.some(({ evidence }) => evidence));
}

/** Converts `group`, with those of its turns that have a quote and satisfy `isExample`. */
export function toGroupJson(
  { label, sessionCount, corrections }: CorrectionGroup<GroupedTurn>,
  abbreviateId: (id: string) => string,
  isExample: (turn: GroupedTurn, index: number) => boolean,
): CorrectionGroupJson {
  const correctionCount = corrections.filter(({ evidence }) => evidence).length;
  return {
    label,
    session_count: sessionCount,
    correction_count: correctionCount,
    failure_report_count: corrections.length - correctionCount,
    examples: corrections.filter((turn, index) => turn.quote && isExample(turn, index)).map((turn) => ({
      session_id: turn.sessionId,
      short_session_id: abbreviateId(turn.sessionId),
      ref: turn.ref,
      at: new Date(turn.at).toISOString(),
      quote: turn.quote,
      after: turn.context,
    })),
  };
}

/** Returns whether all `sessions` with a correction ended before the retention period, which then has none to show. */
export function isHistoryExpired(app: AppContext, sessions: SessionSummary[]): boolean {
  return [...Map.groupBy(sessions, ({ root }) => root || app.home)].every(([root, projectSessions]) => {
    const cutoff = getQuoteCutoff(app, loadSettings(app, root).settings);
    return projectSessions.every(({ lastFactAt, buckets }) => lastFactAt < cutoff || !sumMetrics(buckets).corrections);
  });
}

/**
 * Returns the unreviewed corrections of the selected `sessions`, grouped by topic and redacted. `since` defaults to the
 * start of the retention period, unless `until` is set or all corrections are older. Stores nothing.
 * An unreadable inbox is passed to `onError` and skipped.
 */
export async function listCorrectionGroups(
  app: AppContext,
  { history: { transcripts, sessions: allSessions }, sessions, root, period: { since, until }, matchesBranch }:
    FilteredHistory,
  onError: ErrorHandler,
): Promise<CorrectionGroups> {
  const history = { sessions, transcripts };
  const defaultStartAt = until || isHistoryExpired(app, sessions) ? 0 : undefined;
  const startAt = since === undefined ? defaultStartAt : new Date(`${since}T00:00`).getTime();
  const endAt = until === undefined ? Infinity : new Date(`${until}T23:59:59.999`).getTime();
  const isInPeriod = (at: number): boolean => at >= (startAt ?? 0) && at <= endAt;
  const sessionsById = new Map(sessions.map((session) => [session.id, session]));
  const isOnBranch = createTurnBranchFilter(app, matchesBranch);
  const isSelected = (turn: { at: number; id?: string; session: string }): boolean => {
    const session = sessionsById.get(turn.session);
    return session !== undefined && isInPeriod(turn.at) && isOnBranch(session.key, turn);
  };

  const inboxes: Inbox[] = [];
  for (const root of new Set(sessions.flatMap(({ root }) => root || []))) {
    const inbox = await collectSignals(app, history, root, { since: startAt }).catch(onError);
    if (!inbox) continue;
    inboxes.push({
      ...inbox,
      signals: inbox.signals.filter(isSelected),
      failureReports: inbox.failureReports.filter(isSelected),
      // An overflowed correction has no session, so its branch is unknown.
      overflow: matchesBranch
        ? {}
        : Object.fromEntries(Object.entries(inbox.overflow).filter(([, at]) => isInPeriod(at))),
    });
  }
  const groups = groupInboxCorrections(inboxes);

  const readTurns = createTurnReader(app, history);
  for (const report of groups.flatMap(({ corrections }) => corrections.slice(0, MAX_EXAMPLE_COUNT))) {
    const session = report.evidence ? undefined : sessionsById.get(report.sessionId);
    const turn = session && readTurns(session).find(({ id }) => getTurnRef(id) === report.ref);
    if (turn) report.quote = await redactExcerpt(turn.text, MAX_REPORT_QUOTE_LENGTH, { tailFraction: 0 });
  }
  const abbreviateId = createIdAbbreviator(allSessions);
  const cutoff = startAt ?? getQuoteCutoff(app, loadSettings(app, root ?? app.home).settings);
  return {
    since: since ?? (cutoff ? formatLocalDay(cutoff) : null),
    correction_count: sumBy(inboxes, countCorrections),
    groups: groups.map((group) => toGroupJson(group, abbreviateId, (_, index) => index < MAX_EXAMPLE_COUNT)),
  };
}
