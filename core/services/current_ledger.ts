import { type AppContext, getAgent } from "../agent/registry.ts";
import { getLedgerPath, type Ledger, readLedger } from "../history/ledger.ts";
import { listSessionTranscripts } from "../history/sources.ts";
import { getSessionKey, type Session } from "../sessions/state.ts";
import { statIfExists } from "../system/fs.ts";
import { isCursorOutdated } from "../transcripts/revision.ts";

export type SessionRef = Pick<Session, "agent" | "id" | "transcript">;

/** Returns the stored ledger if it is deduplicated and its transcripts are unchanged, so that no row need be parsed. */
export function readCurrentLedger(app: AppContext, session: SessionRef): Ledger | undefined {
  const agent = getAgent(app, session.agent);
  const key = getSessionKey(session.agent, session.id);
  const savedAt = Number(statIfExists(getLedgerPath(app, key))?.mtime ?? 0);
  const infos = listSessionTranscripts(app, session, [])
    .map(({ path }) => ({ path, ...agent.transcripts.getTranscriptInfo(path) }));
  if (!infos.every(({ modifiedAt = Infinity }) => modifiedAt < savedAt)) return undefined;
  const ledger = readLedger(app, key);
  const isCurrent = infos.every(({ path, size }) => {
    const cursor = ledger?.cursors[path];
    return cursor && cursor.offset === size && !isCursorOutdated(cursor, agent);
  });
  return isCurrent && ledger?.copies ? ledger : undefined;
}
