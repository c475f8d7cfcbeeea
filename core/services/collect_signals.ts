// Fills a project's inbox from the transcripts: with the sessions from before the install, and what hooks do not record.
import type { AppContext } from "../agent/registry.ts";
import { getQuoteCutoff, isTreatedAsAttended } from "../config/policy.ts";
import { loadSettings } from "../config/settings.ts";
import type { HistoryIndex } from "../history/index_file.ts";
import { sumMetrics } from "../history/metrics.ts";
import { redactSignals } from "../privacy/redact_signals.ts";
import { addSignals, Evidence, getTurnRef, type Inbox, openInbox, requeueOverflow } from "../rules/inbox.ts";
import { listProjectSessions } from "../search/session_source.ts";
import { readSession } from "../sessions/state.ts";
import type { Signal } from "../signals/signal.ts";
import { findFailingCheck } from "../signals/topic_terms.ts";
import { tryOrLog } from "../store/log.ts";
import { cacheImport } from "../util/lazy.ts";
import { migrateStoredText } from "./redaction_upgrade.ts";
import type { ScannedTurn } from "./scan_signals.ts";
import { createTurnReader } from "./session_turns.ts";

const loadCommandNames = cacheImport(() => import("../history/command_names.ts"));

/** Of the sessions without a correction, only those among this many newest are scanned for failure reports. */
const MAX_REPORT_SESSION_COUNT = 200;

export interface CollectOptions {
  /** Whether to store the result, so that the signals can be cited and the next call scans only new turns. */
  shouldSave?: boolean;
  /** Includes turns from this time on, even if they are older than `retention_days`. Never combine it with saving. */
  since?: number;
  /** The time after which no further session is scanned. */
  deadlineAt?: number;
}

/** Returns the inbox of the project at `root` with the unreviewed signals of all its sessions in `history`. */
export async function collectSignals(
  app: AppContext,
  history: HistoryIndex,
  root: string,
  { shouldSave, since = Infinity, deadlineAt = Infinity }: CollectOptions = {},
): Promise<Inbox> {
  await migrateStoredText(app, root);
  const { settings } = loadSettings(app, root);
  const retentionCutoff = getQuoteCutoff(app, settings);
  const cutoff = Math.min(retentionCutoff, since);
  const document = openInbox(app, root);
  const inbox = document.read();
  requeueOverflow(inbox);
  if (cutoff < retentionCutoff) inbox.scanned = {};

  const readTurns = createTurnReader(app, history);
  const changes: { startedAt: number; apply(inbox: Inbox): void }[] = [];
  const sessions = listProjectSessions(history, root)
    .filter((session) => session.lastFactAt >= cutoff && isTreatedAsAttended(session, settings));
  for (const [index, session] of sessions.entries()) {
    if (app.now() > deadlineAt) break;
    app.reportProgress?.(index / sessions.length);
    if (inbox.scanned[session.key] === session.factCount) continue;
    if (index >= MAX_REPORT_SESSION_COUNT && !sumMetrics(session.buckets).corrections) continue;
    const { signals, failureReports } = await extractSignals(readTurns(session).filter(({ at }) => at >= cutoff));
    const hookQuotes = signals.length ? tryOrLog(app, () => readSession(app, session.key))?.quotes ?? [] : [];
    restoreStoredIds(signals, [...inbox.signals.filter((signal) => signal.session === session.id), ...hookQuotes]);
    const apply = (inbox: Inbox): void => {
      addSignals(inbox, session.id, signals);
      inbox.failureReports = [
        ...failureReports.map((report) => ({ ...report, session: session.id })),
        ...inbox.failureReports.filter((report) => report.session !== session.id),
      ];
      inbox.scanned[session.key] = session.factCount;
    };
    changes.push({ startedAt: session.firstFactAt, apply });
  }
  app.reportProgress?.(1);
  const applyChanges = (inbox: Inbox): Inbox => {
    requeueOverflow(inbox);
    // A turn that a fork copied belongs to the session that adds it first, which must be the parent.
    for (const { apply } of changes.toSorted((a, b) => a.startedAt - b.startedAt)) apply(inbox);
    return inbox;
  };
  return shouldSave && changes.length ? document.update(applyChanges) : applyChanges(inbox);
}

/** Gives each of `signals` the id under which it is in `stored`, because a parser revision can change the id of a row. */
function restoreStoredIds(signals: Signal[], stored: Signal[]): void {
  const currentIds = new Set(signals.map(({ id }) => id));
  const renamed = stored.filter(({ id }) => !currentIds.has(id));
  for (const signal of signals) {
    signal.id = renamed.find(({ at, quote }) => at === signal.at && quote === signal.quote)?.id ?? signal.id;
  }
}

async function extractSignals(
  turns: ScannedTurn[],
): Promise<
  { signals: Omit<Evidence, "ref" | "session">[]; failureReports: { ref: string; at: number; topic: string }[] }
> {
  const signals = [];
  const failureReports = [];
  for (const { id, at, text, signal, after } of turns) {
    if (signal && signal.confidence !== "low") {
      const command = after?.command && (await loadCommandNames()).getCommandNames(after.command)[0];
      for (const redacted of await redactSignals([signal])) signals.push({ ...redacted, command });
    } else {
      const topic = findFailingCheck(text);
      if (topic) failureReports.push({ ref: getTurnRef(id), at, topic });
    }
  }
  return { signals, failureReports };
}
