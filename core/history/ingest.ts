import type { AgentAdapter } from "../agent/adapter.ts";
import type { SessionMetadata } from "../agent/entry.ts";
import { type AppContext, getAgent } from "../agent/registry.ts";
import { createPastProjectFinder } from "../projects/discovery.ts";
import { hashRemoteUrl } from "../projects/identity.ts";
import { skipPurgedEntries } from "../sessions/purged.ts";
import { getSessionKey, readSession } from "../sessions/state.ts";
import { loadCuesOrDefault } from "../signals/custom_cues.ts";
import { createConversationState } from "../signals/conversation_state.ts";
import { listKeys } from "../store/layout.ts";
import { getLockName, withLock } from "../store/lock.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError, statIfExists } from "../system/fs.ts";
import { readSessionMetadata } from "../transcripts/detection.ts";
import { collectError } from "./errors.ts";
import { getLedgerPath, type Ledger, readLedger, saveLedger, saveLedgerUnsynced, UNNAMED_COMMANDS } from "./ledger.ts";
import type { CommandNamer } from "./ledger_writer.ts";
import type { TranscriptRef } from "./sources.ts";
import { adoptPurgedCursors, retractThreadLedger } from "./repair.ts";
import { updateLedger } from "./update.ts";

/** In a larger batch, such as a first report, one fsync for each new ledger would take longer than the parsing. */
export const MAX_SYNCED_NEW_LEDGERS = 16;

interface SessionTranscripts {
  agent: AgentAdapter;
  metadata: SessionMetadata & { id: string };
  files: IngestResult[];
  /** The ledger keys that the machine-started threads among `files` would have as sessions of their own. */
  threadKeys: string[];
}

/**
 * The result for one transcript. `key` names its ledger; it is absent if the file is empty or its metadata is
 * unreadable.
 */
export interface IngestResult {
  path: string;
  key?: string;
  errors: string[];
}

type LedgerListener = (ledger: Ledger, paths: string[], hasErrors: boolean) => void;

export interface IngestOptions {
  /** Leaves the names of shell commands to `nameDeferredCommands`, because parsing them is a third of the work. */
  defersCommands?: boolean;
  /** Whether these sources are a part of more than `MAX_SYNCED_NEW_LEDGERS`. */
  isLargeBatch?: boolean;
}

/**
 * Reads the new rows of `sources` into their sessions' ledgers. `onLedger` receives each ledger, even one that could
 * not be saved. A file or session that fails has `errors` in the result, and does not affect the others.
 */
export async function ingestTranscriptsAsync(
  app: AppContext,
  sources: TranscriptRef[],
  onLedger?: LedgerListener,
  options?: IngestOptions,
): Promise<IngestResult[]> {
  const { results, tasks } = planIngestion(app, sources, onLedger, options);
  let nameCommands: CommandNamer | undefined;
  for (const ingestSession of tasks) {
    if (ingestSession(nameCommands)) continue;
    // The shell parser loads at the first shell call, and outside the ledger's lock.
    nameCommands = (await import("./command_names.ts")).getCommandNames;
    ingestSession(nameCommands);
  }
  return results;
}

/**
 * Returns one task for each session of `sources`, and the results that the tasks complete. Without `nameCommands`, a
 * task that reaches a shell call saves nothing and returns false.
 */
export function planIngestion(
  app: AppContext,
  sources: TranscriptRef[],
  onLedger?: LedgerListener,
  options: IngestOptions = {},
): { results: IngestResult[]; tasks: ((nameCommands?: CommandNamer) => boolean)[] } {
  const cues = loadCuesOrDefault(app);
  const findPastProject = createPastProjectFinder(app);
  const sessions = new Map<string, SessionTranscripts>();

  const results = sources.map(({ agent: name, path }) => {
    const agent = getAgent(app, name);
    const file: IngestResult = { path, errors: [] };
    collectError(file.errors, path, () => {
      const reported = readSessionMetadata(agent, path);
      if (!reported && !agent.transcripts.getTranscriptInfo(path)?.size) return;
      const metadata = { ...reported, id: agent.transcripts.getSessionId(path, reported?.id) };
      file.key = getSessionKey(name, metadata.id);
      const session = sessions.get(file.key) ?? { agent, metadata, files: [], threadKeys: [] };
      sessions.set(file.key, session);
      session.files.push(file);
      if (reported?.threadId && reported.threadId !== metadata.id) {
        session.threadKeys.push(getSessionKey(name, reported.threadId));
      }
    });
    return file;
  });

  const { defersCommands, isLargeBatch = sessions.size > MAX_SYNCED_NEW_LEDGERS } = options;
  // For a large batch, one listing is quicker than a failed read for each session.
  const stateKeys = isLargeBatch ? catchError(() => new Set(listKeys(app, "session"))) : undefined;

  function createLedger(key: string, { agent, metadata }: SessionTranscripts): Ledger {
    const { id, cwd = "", branch = "", agentVersion = "" } = metadata;
    const project = cwd ? findPastProject(cwd, metadata.firstRowAt) : undefined;
    // Prefer the root that hooks resolved during the session, because its worktree may have been removed since.
    const sessionState = stateKeys?.has(key) === false ? undefined : tryOrLog(app, () => readSession(app, key));
    const { root = "", registryRevision } = sessionState ?? project ?? {};
    const attended = sessionState?.attended ?? metadata.attended ?? true;
    return {
      key,
      agent: agent.name,
      id,
      root,
      registryRevision,
      branch,
      client: agentVersion,
      attended,
      firstRowAt: Number.MAX_SAFE_INTEGER,
      fileCreatedAt: Number.MAX_SAFE_INTEGER,
      cursors: {},
      conversation: createConversationState(),
      facts: [],
    };
  }

  const tasks = [...sessions].map(([key, session]) => (loadedNamer?: CommandNamer): boolean => {
    let isAborted = false;
    const { agent, files, threadKeys } = session;
    const path = getLedgerPath(app, key);
    const paths = files.map(({ path }) => path);
    const errors: string[] = [];
    const updateStoredLedger = (): Ledger => {
      const fileInfo = statIfExists(path);
      const stored = fileInfo && readLedger(app, key);
      const ledger = stored ?? createLedger(key, session);
      if (session.metadata.remoteUrl) ledger.remote = hashRemoteUrl(session.metadata.remoteUrl);
      const cursorsBefore = JSON.stringify(ledger.cursors);
      for (const threadKey of threadKeys) adoptPurgedCursors(app, ledger, threadKey);
      const transcripts = skipPurgedEntries(app, ledger.root, agent.transcripts);
      const nameCommands = loadedNamer ?? (() => {
        isAborted = !defersCommands;
        if (isAborted) throw new Error("Cannot name a shell call: the shell parser is not loaded");
        ledger.hasDeferredCommands = true;
        return UNNAMED_COMMANDS;
      });
      const savedAt = stored ? Number(fileInfo?.mtime ?? 0) : 0;
      updateLedger(ledger, { agent, transcripts, cues, nameCommands, paths, errors, savedAt });
      const save = stored || !isLargeBatch ? saveLedger : saveLedgerUnsynced;
      if (!isAborted && JSON.stringify(ledger.cursors) !== cursorsBefore) {
        collectError(errors, app.storeDir, () => save(app, ledger));
      }
      return ledger;
    };
    const ledger = collectError(errors, path, () => withLock(app, getLockName("ledger", key), updateStoredLedger));
    if (isAborted) return false;
    if (!errors.length) {
      collectError(errors, app.storeDir, () => threadKeys.forEach((key) => retractThreadLedger(app, key)));
    }
    for (const file of files) file.errors = errors;
    if (ledger) onLedger?.(ledger, paths, errors.length > 0);
    return true;
  });
  return { results, tasks };
}
