import { type AppContext, getAgent } from "../agent/registry.ts";
import { listOpenSessionKeys, readSession, type Session } from "../sessions/state.ts";
import { getErrorMessage } from "../util/text.ts";
import { collectError } from "./errors.ts";
import type { HistoryIndex } from "./index_file.ts";

/** A transcript file, and the name of the agent that writes it. */
export interface TranscriptRef {
  agent: string;
  path: string;
}

/** Lists the transcripts in the agents' directories. Each unreadable directory is appended to `errors`. */
export function listTranscripts(app: AppContext, errors: string[]): TranscriptRef[] {
  return app.agents.flatMap((agent) =>
    agent.transcripts.listTranscripts(app, (error) => errors.push(getErrorMessage(error))).map((path) => ({
      agent: agent.name,
      path,
    }))
  );
}

/** Lists a session's transcript and those of its subagents. */
export function listSessionTranscripts(
  app: AppContext,
  { agent, transcript }: Pick<Session, "agent" | "transcript">,
  errors: string[],
): TranscriptRef[] {
  if (!transcript) return [];
  const subagentPaths = getAgent(app, agent).transcripts.listSubagentTranscripts(
    transcript,
    (error) => errors.push(getErrorMessage(error)),
  );
  return [transcript, ...subagentPaths].map((path) => ({ agent, path }));
}

/** Lists the transcripts that `index` records for the ledger `ledgerKey`, or for all ledgers if that is omitted. */
export function listIndexedTranscripts({ transcripts }: HistoryIndex, ledgerKey?: string): TranscriptRef[] {
  return transcripts.flatMap(([path, agent, , , key]) => key === (ledgerKey ?? key) ? { agent, path } : []);
}

/** Lists the transcripts of the open sessions. A hook may have named one outside the agents' directories. */
export function listOpenSessionTranscripts(app: AppContext, errors: string[]): TranscriptRef[] {
  return (collectError(errors, app.storeDir, () => listOpenSessionKeys(app)) ?? []).flatMap((key) =>
    collectError(errors, key, () => {
      const session = readSession(app, key);
      return session && listSessionTranscripts(app, session, errors);
    }) ?? []
  );
}
