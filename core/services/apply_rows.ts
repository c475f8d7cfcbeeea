import type { AgentAdapter } from "../agent/adapter.ts";
import {
  appendHandoverTurns,
  type HandoverInput,
  parseResumedTurns,
  raiseRanks,
} from "../compaction/handover_turns.ts";
import { isTreatedAsAttended, needsHandoverTurns } from "../config/policy.ts";
import type { Settings } from "../config/settings.ts";
import { redactSignals } from "../privacy/redact_signals.ts";
import { recordCompactionThreshold } from "../reminders/compaction_threshold.ts";
import { addSignals, openInbox } from "../rules/inbox.ts";
import { migrateBookmark, skipPurgedEntries } from "../sessions/purged.ts";
import { rebuildPromptIds } from "../sessions/recount.ts";
import { getSessionKey, type Session } from "../sessions/state.ts";
import { createSessionTracker } from "../sessions/tracker.ts";
import { loadCuesOrDefault } from "../signals/custom_cues.ts";
import { restoreQuote } from "../signals/restore_quote.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { isCursorOutdated, markCursorCurrent } from "../transcripts/revision.ts";
import { readHandoverTurns } from "./restore_handover.ts";

const MAX_QUOTES = 40;

/** Applies the new rows of `transcript` to `session`, and adds their signals to the project's inbox. */
export async function applyNewRows(
  host: Host,
  agent: AgentAdapter,
  session: Session,
  transcript: string,
  settings: Settings,
): Promise<void> {
  const cues = loadCuesOrDefault(host);
  const tracker = createSessionTracker(session, cues);
  const isFirstRead = !session.cursor.offset;
  if (isFirstRead) {
    tryOrLog(host, () => migrateBookmark(host, session.root, getSessionKey(agent.name, session.id), agent.transcripts));
  }
  const transcripts = skipPurgedEntries(host, session.root, agent.transcripts);
  const needsRecount = isCursorOutdated(session.cursor, agent);
  const resumedTurns: HandoverInput[] = [];
  tryOrLog(host, () =>
    transcripts.readEntries(transcript, session.cursor, (entry) => {
      if (entry.kind === "resumed_history") resumedTurns.push(...parseResumedTurns(entry));
      tracker.processEntry(entry);
    }));
  tracker.flushState();
  if (needsRecount) tryOrLog(host, () => rebuildPromptIds(session, transcript, { ...agent, transcripts }, cues));
  markCursorCurrent(session.cursor, agent);

  const { autoCompactionTokens, signals } = tracker;
  if (autoCompactionTokens) {
    tryOrLog(host, () => recordCompactionThreshold(host, agent, session.context, autoCompactionTokens));
  }

  const needsHandover = needsHandoverTurns(session, settings);
  // Another parser revision may have given the turns other ids.
  if (!needsHandover || needsRecount) delete session.handoverTurns;
  if (needsHandover && isFirstRead) session.handoverTurns = { turns: [], omittedCount: 0 };
  if (session.handoverTurns) {
    raiseRanks(session.handoverTurns, signals);
    session.handoverTurns = await appendHandoverTurns(session.handoverTurns, [...resumedTurns, ...tracker.turns]);
  } else if (needsHandover) session.handoverTurns = await readHandoverTurns(host, agent, session);

  const newSignals = signals.filter((signal) => !session.quotes.some((quote) => quote.id === signal.id))
    .flatMap((signal) => tryOrLog(host, () => restoreQuote(signal, transcripts, transcript)) ?? []);
  if (!newSignals.length) return;
  const quotes = await redactSignals(newSignals);
  // Signals before the last compaction are past their handover. Rules are handed over regardless of this flag.
  const handedOverIds = new Set(
    session.pendingCompaction ? [] : signals.slice(0, tracker.compactedSignalCount).map(({ id }) => id),
  );
  const allQuotes = [
    ...session.quotes,
    ...quotes.map((quote) => ({ ...quote, isHandedOver: handedOverIds.has(quote.id) })),
  ];
  const rules = allQuotes.filter((quote) => quote.kind === "rule").slice(-MAX_QUOTES);
  session.quotes = allQuotes.filter((quote, index) => index >= allQuotes.length - MAX_QUOTES || rules.includes(quote));
  if (!isTreatedAsAttended(session, settings)) return;
  tryOrLog(host, () => openInbox(host, session.root).update((inbox) => addSignals(inbox, session.id, quotes)));
}
