import type { AgentAdapter } from "../agent/adapter.ts";
import { type AppContext, getAgent } from "../agent/registry.ts";
import { ingestTranscriptsSync } from "../history/ingest_sync.ts";
import { getLedgerPath, LEDGER_FORMAT, listLedgerKeys } from "../history/ledger.ts";
import { listTranscripts } from "../history/sources.ts";
import { createPastProjectFinder } from "../projects/discovery.ts";
import { createRootResolver, type HistoryRecord } from "../projects/grouping.ts";
import { getSessionKey, getSessionPath, listSessionKeys, SESSION_FORMAT } from "../sessions/state.ts";
import { readDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { catchError, type ErrorHandler, isSymlink } from "../system/fs.ts";
import { readSessionMetadata } from "../transcripts/detection.ts";

export interface ProjectTranscript {
  agent: AgentAdapter;
  path: string;
  /** The key of its session. */
  key: string;
  root: string;
}

/** Finds every transcript that exists, with its session and project, and reads it into its ledger where that works. */
export function findTranscripts(app: AppContext, onError: ErrorHandler): ProjectTranscript[] {
  const errors: string[] = [];
  const sources = listTranscripts(app, errors);
  errors.forEach((error) => onError(error));
  if (!catchError(() => isSymlink(getStorePath(app, "ledger")))) {
    catchError(() => ingestTranscriptsSync(app, sources));
  }

  const resolveRoot = createRootResolver(app);
  const findPastProject = createPastProjectFinder(app);
  const transcripts = new Map<string, ProjectTranscript>();
  const addTranscript = (path: string, record: HistoryRecord & { agent: string; id: string }): void => {
    const { agent, id } = record;
    if (transcripts.has(path) || !catchError(() => getAgent(app, agent).transcripts.getTranscriptInfo(path), onError)) {
      return;
    }
    transcripts.set(path, {
      agent: getAgent(app, agent),
      path,
      key: getSessionKey(agent, id),
      root: resolveRoot(record),
    });
  };
  for (const key of catchError(() => listLedgerKeys(app)) ?? []) {
    catchError(() => {
      const ledger = readDocument(getLedgerPath(app, key), LEDGER_FORMAT);
      if (ledger) Object.keys(ledger.cursors).forEach((path) => addTranscript(path, ledger));
    });
  }
  for (const key of catchError(() => listSessionKeys(app)) ?? []) {
    catchError(() => {
      const session = readDocument(getSessionPath(app, key), SESSION_FORMAT);
      if (session?.transcript) addTranscript(session.transcript, session);
    });
  }
  for (const { agent: name, path } of sources.filter(({ path }) => !transcripts.has(path))) {
    catchError(() => {
      const agent = getAgent(app, name);
      const { id, cwd, firstRowAt } = readSessionMetadata(agent, path) ?? {};
      if (cwd) {
        addTranscript(path, {
          agent: name,
          id: agent.transcripts.getSessionId(path, id),
          ...findPastProject(cwd, firstRowAt),
        });
      }
    }, onError);
  }
  return [...transcripts.values()];
}
