// Finds a session that no hook has recorded from the names and first rows of transcripts, without reading the history.
import { type AppContext, getAgent } from "../agent/registry.ts";
import { listLedgerKeys } from "../history/ledger.ts";
import { listTranscripts, type TranscriptRef } from "../history/sources.ts";
import { createPastProjectFinder } from "../projects/discovery.ts";
import { getSessionKey, listSessionKeys } from "../sessions/state.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { readSessionMetadata } from "../transcripts/detection.ts";
import { deduplicateBy } from "../util/arrays.ts";

export interface LocatedSession {
  key: string;
  agent: string;
  id: string;
  /** Absent if only the store has the session. */
  transcript?: string;
}

/** Returns the session of a transcript, and the directory in which it started. */
function identifyTranscript(
  app: AppContext,
  { agent, path }: TranscriptRef,
): LocatedSession & { cwd?: string; firstRowAt?: number } | undefined {
  const adapter = getAgent(app, agent);
  const metadata = catchError(() => readSessionMetadata(adapter, path));
  if (!metadata) return undefined;
  const id = adapter.transcripts.getSessionId(path, metadata.id);
  return { ...metadata, key: getSessionKey(agent, id), agent, id, transcript: path };
}

/** Returns the session `id` at `path`, if an agent derives that id from the path. */
export function locateByPath(app: AppContext, id: string, path: string): LocatedSession | undefined {
  const agent = app.agents.find(({ transcripts }) => transcripts.getSessionId(path) === id);
  return agent && { key: getSessionKey(agent.name, id), agent: agent.name, id, transcript: path };
}

/** Lists the sessions that have hook state or a ledger. */
export function listStoredSessions(host: Host): LocatedSession[] {
  return (tryOrLog(host, () => [...listSessionKeys(host), ...listLedgerKeys(host)]) ?? []).map((key) => {
    const separatorIndex = key.indexOf("-");
    return { key, agent: key.slice(0, separatorIndex), id: key.slice(separatorIndex + 1) };
  });
}

/** Lists the stored sessions, and those whose transcript has `fragment` in its location. */
export function listSessionsByName(app: AppContext, fragment: string): LocatedSession[] {
  // A subagent's location is longer than its parent's, which therefore overwrites it.
  const named = listTranscripts(app, []).filter(({ path }) => path.toLowerCase().includes(fragment))
    .sort((a, b) => b.path.length - a.path.length).flatMap((source) => identifyTranscript(app, source) ?? []);
  return deduplicateBy([...listStoredSessions(app), ...named], ({ key }) => key);
}

/** Yields the sessions of the project at `root`, starting with the most recently modified transcript. */
export function* iterateProjectSessions(
  app: AppContext,
  root: string,
): Generator<LocatedSession & { modifiedAt: number }> {
  const findPastProject = createPastProjectFinder(app);
  const sources = listTranscripts(app, []).map((source) => ({
    ...source,
    modifiedAt: catchError(() => getAgent(app, source.agent).transcripts.getTranscriptInfo(source.path))?.modifiedAt ??
      0,
  }));
  const visitedKeys = new Set<string>();
  for (const { modifiedAt, ...source } of sources.toSorted((a, b) => b.modifiedAt - a.modifiedAt)) {
    const session = identifyTranscript(app, source);
    if (!session?.cwd || visitedKeys.has(session.key)) continue;
    if (findPastProject(session.cwd, session.firstRowAt).root !== root) continue;
    visitedKeys.add(session.key);
    const [main = source] = sources.filter(({ path }) => path.includes(session.id))
      .sort((a, b) => a.path.length - b.path.length);
    yield { ...session, transcript: main.path, modifiedAt };
  }
}
