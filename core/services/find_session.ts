import { type AppContext, getAgent } from "../agent/registry.ts";
import type { FeedbackSession } from "../feedback/session_stats.ts";
import { readIndex, type SessionSummary } from "../history/index_file.ts";
import { ingestTranscriptsAsync } from "../history/ingest.ts";
import { getOriginalFacts, type Ledger, readLedger } from "../history/ledger.ts";
import { type History, refreshHistory } from "../history/refresh.ts";
import { listIndexedTranscripts } from "../history/sources.ts";
import { findProject } from "../projects/discovery.ts";
import { createRootResolver } from "../projects/grouping.ts";
import { createSourceFactory, listProjectSessions } from "../search/session_source.ts";
import {
  findCurrentSession,
  getCallerSessionId,
  MIN_SUFFIX_LENGTH,
  normalizeIdFragment,
  selectBySessionId,
} from "../sessions/lookup.ts";
import { createSession, getSessionKey, getSessionPath, type Session } from "../sessions/state.ts";
import { logFailure } from "../store/log.ts";
import { catchError, isPresent } from "../system/fs.ts";
import { deduplicateBy } from "../util/arrays.ts";
import {
  iterateProjectSessions,
  listSessionsByName,
  listStoredSessions,
  locateByPath,
  type LocatedSession,
} from "./locate_session.ts";
import { loadRefreshedSession } from "./refresh_session.ts";
import { refreshOwnLedger } from "./session_ledger.ts";

/** A transcript is modified at its last row, so more candidates remain only if a copy has reset the files' times. */
const MAX_LATEST_CANDIDATES = 4;

export interface SessionWithLedger {
  session: Session;
  /** Absent if the session never had a transcript. */
  ledger?: Ledger;
}

/** Returns whether `session` had prompts, and its transcript no longer exists. */
export function isTranscriptDeleted(app: AppContext, { session, ledger }: SessionWithLedger): boolean {
  const { agent, transcript } = session;
  if (transcript && catchError(() => getAgent(app, agent).transcripts.getTranscriptInfo(transcript))) return false;
  return ledger?.facts.some(([kind]) => kind === "prompt") ?? false;
}

/** Returns the result of `findSession` with the session's adapter. */
export async function findFeedbackSession(app: AppContext, id?: string): Promise<FeedbackSession> {
  const { session, ledger } = await findSession(app, id);
  return { session, ledger, agent: getAgent(app, session.agent) };
}

/**
 * Returns the session that `id` identifies (see `selectBySessionId`) in any project, or else the current session, with
 * its ledger. For a session that no hook has recorded, the state is new and unsaved, and has only its identity, its
 * times and its `transcript`, if that still exists. Throws if no session or several match. The whole history is read
 * only if no transcript's name or first row identifies the session, and never if the caller knows its `transcript`.
 */
export async function findSession(app: AppContext, id?: string, transcript?: string): Promise<SessionWithLedger> {
  const stored = findCurrentSession(app, id);
  const loaded = stored && await loadRecordedSession(app, getSessionKey(stored.agent, stored.id));
  if (loaded) return loaded;

  const requestedId = id ?? getCallerSessionId(app);
  const located = requestedId === undefined
    ? await loadLatestSession(app)
    : await loadNamedSession(app, requestedId, transcript);
  if (located) return located;
  if (transcript !== undefined) throw new Error(`Cannot find session "${requestedId}": its transcript is empty`);

  const history = await refreshHistory(app);
  for (const error of history.errors) logFailure(app, error);
  const key = requestedId === undefined ? findLatestKey(app, history) : findKey(app, history, requestedId);
  const summary = history.sessions.find((summary) => summary.key === key);
  const found = summary && await loadSession(app, {
    ...summary,
    transcript: createSourceFactory(app, history)(summary).listPaths()[0],
  });
  if (found) return found;
  throw new Error(`Cannot find session "${requestedId}": its state is unreadable`);
}

async function loadNamedSession(app: AppContext, id: string, path?: string): Promise<SessionWithLedger | undefined> {
  const fragment = normalizeIdFragment(id);
  // A shorter fragment is in most locations.
  const listCandidates = (): LocatedSession[] =>
    fragment.length < MIN_SUFFIX_LENGTH ? [] : listSessionsByName(app, fragment);
  const located = path && locateByPath(app, id, path) || catchError(() => selectBySessionId(listCandidates(), id));
  if (!located) return undefined;
  // Only the index knows a transcript whose name lacks the id.
  return located.transcript ? await loadSession(app, located) : await loadRecordedSession(app, located.key);
}

async function loadLatestSession(app: AppContext): Promise<SessionWithLedger | undefined> {
  let latest: SessionWithLedger | undefined;
  let loadedCount = 0;
  for (const located of iterateProjectSessions(app, findProject(app).root)) {
    const latestAt = latest?.session.ended?.at ?? 0;
    if (located.modifiedAt < latestAt) break;
    const loaded = await loadSession(app, located);
    if (loaded && (!latest || latestAt < (loaded.session.ended?.at ?? 0))) latest = loaded;
    if (++loadedCount < MAX_LATEST_CANDIDATES) continue;
    // A current index identifies the session, and is quick to refresh.
    return catchError(() => readIndex(app).sessions.length) ? undefined : latest;
  }
  return latest;
}

function findLatestKey(app: AppContext, history: History): string {
  const { root } = findProject(app);
  const [latest] = listProjectSessions(history, root);
  if (!latest) throw new Error(`Cannot find a session in ${root}`);
  return latest.key;
}

function findKey(app: AppContext, { sessions }: History, requestedId: string): string {
  // A session that has hook state and no transcript is not in the history.
  const candidates = deduplicateBy([...listStoredSessions(app), ...sessions], ({ key }) => key);
  return selectBySessionId(candidates, requestedId).key;
}

async function loadRecordedSession(app: AppContext, key: string): Promise<SessionWithLedger | undefined> {
  const session = await loadRefreshedSession(app, key);
  return session && { session, ledger: await refreshOwnLedger(app, session) };
}

async function loadSession(app: AppContext, located: LocatedSession): Promise<SessionWithLedger | undefined> {
  const { key, agent, id, transcript } = located;
  const recorded = isPresent(getSessionPath(app, key)) && await loadRecordedSession(app, key);
  if (recorded) return recorded;
  const ledger = await refreshOwnLedger(app, located);
  if (!ledger) return undefined;
  const root = createRootResolver(app)(ledger);
  const times = getOriginalFacts(ledger).map(([, , at]) => at).sort((a, b) => a - b);
  const session = createSession(agent, id, { root, checkout: root }, times[0] ?? 0);
  const ended = { at: times.at(-1) ?? 0, reason: "gone" };
  return { session: { ...session, attended: ledger.attended, transcript, ended }, ledger };
}

/** Returns the session of `history` that `id` identifies, with its ledger. Throws unless it has activity of its own. */
export async function findSessionInHistory(
  app: AppContext,
  history: History,
  id: string,
): Promise<{ summary: SessionSummary; ledger?: Ledger }> {
  const key = findKey(app, history, id);
  const summary = history.sessions.find((summary) => summary.key === key);
  if (summary?.buckets.length) return { summary, ledger: await loadLedger(app, history, key) };
  throw new Error(`Cannot use session "${id}": it is empty, was purged, or only has copies from another session`);
}

async function loadLedger(app: AppContext, history: History, key: string): Promise<Ledger | undefined> {
  let ledger = readLedger(app, key);
  // An unwritable store has no current ledger, so it is built in memory from the transcripts.
  if (history.errors.length) {
    await ingestTranscriptsAsync(app, listIndexedTranscripts(history, key), (updated) => ledger = updated);
  }
  return ledger;
}
