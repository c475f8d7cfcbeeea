// Reads the user's turns from the transcripts of the sessions in the history.

import type { AppContext } from "../agent/registry.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { refreshHistory } from "../history/refresh.ts";
import { redactExcerpt } from "../privacy/redact_excerpt.ts";
import { Evidence, getTurnRef, listQuotedTurns, openInbox } from "../rules/inbox.ts";
import { createSourceFactory, listProjectSessions } from "../search/session_source.ts";
import { loadCues } from "../signals/custom_cues.ts";
import { tryOrLog } from "../store/log.ts";
import { type ScannedTurn, scanTurns } from "./scan_signals.ts";

const MAX_TURN_LENGTH = 500;

/** Returns a function that reads the turns of a session in `history`. An unreadable transcript is logged and skipped. */
export function createTurnReader(app: AppContext, history: HistoryIndex): (session: SessionSummary) => ScannedTurn[] {
  const cues = loadCues(app);
  const getSource = createSourceFactory(app, history);
  return (session) => {
    const { stamps, getUnpurgedTranscripts } = getSource(session);
    return stamps.flatMap(([path]) => tryOrLog(app, () => scanTurns(getUnpurgedTranscripts(), path, cues)) ?? []);
  };
}

/** Returns the redacted text of `turn`. The excerpt of a long turn includes the sentence of its signal. */
export function redactTurn({ text, signal }: ScannedTurn): Promise<string> {
  return redactExcerpt(text, MAX_TURN_LENGTH, { focus: signal?.source });
}

/**
 * Returns the turns that `submissionText` cites by ref and that the inbox of `root` does not quote. A digest shows every
 * turn without storing it, so they are read from the project's transcripts, newest session first.
 */
export async function findCitedTurns(app: AppContext, root: string, submissionText: string): Promise<Evidence[]> {
  const refs = new Set(submissionText.match(/\bs-[0-9a-f]{8}\b/g));
  for (const { ref } of listQuotedTurns(openInbox(app, root).read())) refs.delete(ref);
  if (!refs.size) return [];

  const history = await refreshHistory(app);
  const readTurns = createTurnReader(app, history);
  const evidence: Evidence[] = [];
  for (const session of listProjectSessions(history, root)) {
    for (const turn of refs.size ? readTurns(session) : []) {
      const { id, at, signal } = turn;
      const ref = getTurnRef(id);
      if (!refs.delete(ref)) continue;
      const { kind = "correction", confidence = "low", category = "cited" } = signal ?? {};
      evidence.push({ id, at, kind, confidence, category, quote: await redactTurn(turn), ref, session: session.id });
    }
  }
  return evidence;
}
