// The classifier is loaded on demand, because only new rows need it.
import type { AgentAdapter } from "../agent/adapter.ts";
import { type AppContext, getAgent } from "../agent/registry.ts";
import { needsHandoverTurns } from "../config/policy.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { getLocalRoot } from "../projects/location.ts";
import { type Session, updateSession } from "../sessions/state.ts";
import { logFailure, tryOrLog } from "../store/log.ts";
import { catchError } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { isCursorOutdated, markCursorCurrent } from "../transcripts/revision.ts";
import { cacheImport } from "../util/lazy.ts";

const loadApplyRows = cacheImport(() => import("./apply_rows.ts"));
const loadRestoreHandover = cacheImport(() => import("./restore_handover.ts"));

/** Returns whether the state of `session` covers its whole transcript. */
export function isCaughtUp(agent: AgentAdapter, { transcript = "", cursor }: Session): boolean {
  const { transcripts } = agent;
  return transcripts.getTranscriptInfo(transcript)?.size === cursor.offset && !isCursorOutdated(cursor, agent) &&
    transcripts.isCursorValid(transcript, cursor);
}

/** Applies the new rows of its transcript to `session`, and adds their signals to the project's inbox. */
export async function refreshSession(
  host: Host,
  agent: AgentAdapter,
  session: Session,
  settings: Settings,
): Promise<void> {
  const { transcript } = session;
  if (!transcript || !tryOrLog(host, () => agent.transcripts.getTranscriptInfo(transcript))) return;
  const isUnchanged = !agent.transcripts.canReplaceRows && session.cursor.offset > 0 &&
    catchError(() => isCaughtUp(agent, session));
  if (isUnchanged && needsHandoverTurns(session, settings) === Boolean(session.handoverTurns)) {
    return markCursorCurrent(session.cursor, agent);
  }
  await (await loadApplyRows()).applyNewRows(host, agent, session, transcript, settings);
}

/** Sets the handover turns of `session` if its state has none, as after its end. */
export async function restoreHandoverTurns(host: Host, agent: AgentAdapter, session: Session): Promise<void> {
  session.handoverTurns ??= await (await loadRestoreHandover()).readHandoverTurns(host, agent, session);
}

/**
 * Refreshes the stored session `key` outside a hook, and runs `mutate` under the same lock. Without `mutate`, a failure
 * to save is only logged, because the next call reads the same rows again.
 */
export async function loadRefreshedSession(
  app: AppContext,
  key: string,
  mutate?: (session: Session) => void,
): Promise<Session | undefined> {
  let updatedSession: Session | undefined;
  await updateSession(app, key, async (session) => {
    if (!session) return undefined;
    await refreshSession(app, getAgent(app, session.agent), session, loadSettings(app, getLocalRoot(session)).settings);
    mutate?.(session);
    return updatedSession = session;
  }).catch((error) => {
    if (mutate) throw error;
    logFailure(app, error);
  });
  return updatedSession;
}
