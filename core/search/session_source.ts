import type { AgentAdapter } from "../agent/adapter.ts";
import { type AppContext, getAgent } from "../agent/registry.ts";
import type { TranscriptSource } from "../agent/transcript_source.ts";
import type { HistoryIndex, SessionSummary, TranscriptStamp } from "../history/index_file.ts";
import { resolvePastDirectory } from "../projects/discovery.ts";
import { skipPurgedEntries } from "../sessions/purged.ts";
import { tryOrLog } from "../store/log.ts";
import { statIfAccessible } from "../system/fs.ts";
import { readSessionMetadata } from "../transcripts/detection.ts";
import { quoteShellArg } from "../util/text.ts";

/** The transcripts of one session that still exist. */
export interface SessionSource {
  summary: SessionSummary;
  agent: AgentAdapter;
  stamps: TranscriptStamp[];
  /** Lists the locations of the transcripts, with the main one first. */
  listPaths(): string[];
  /** Returns the agent's transcripts without what was purged from the session's project. */
  getUnpurgedTranscripts(): TranscriptSource;
  /** Omits what was purged, and what is older than the session's first original fact, such as a fork's copies. */
  readEntries: TranscriptSource["readEntries"];
}

/** Lists the sessions of the project at `root`, newest first. */
export function listProjectSessions({ sessions }: HistoryIndex, root: string): SessionSummary[] {
  return sessions.filter((session) => session.root === root).sort((a, b) => b.lastFactAt - a.lastFactAt);
}

/** Returns a function that gives the source of a session in `history`. It does no I/O until a method is called. */
export function createSourceFactory(
  app: AppContext,
  history: HistoryIndex,
): (summary: SessionSummary) => SessionSource {
  let stampsByKey: Map<string, TranscriptStamp[]> | undefined;
  const unpurgedSources = new Map<string, TranscriptSource>();
  return (summary) => {
    const agent = getAgent(app, summary.agent);
    stampsByKey ??= Map.groupBy(history.transcripts, ([, , , , key]) => key);
    const stamps = stampsByKey.get(summary.key) ?? [];
    const getUnpurgedTranscripts = (): TranscriptSource => {
      const cacheKey = `${agent.name} ${summary.root}`;
      const source = unpurgedSources.get(cacheKey) ?? skipPurgedEntries(app, summary.root, agent.transcripts);
      unpurgedSources.set(cacheKey, source);
      return source;
    };
    return {
      summary,
      agent,
      stamps,
      listPaths: () => sortMainFirst(app, agent, stamps.map(([path]) => path)),
      getUnpurgedTranscripts,
      readEntries(location, cursor, visit) {
        getUnpurgedTranscripts().readEntries(
          location,
          cursor,
          (entry) => !("at" in entry && entry.at < summary.firstFactAt) && visit(entry),
        );
      },
    };
  };
}

/** Sorts the transcripts of one session by their first row, which puts the main one before those of subagents. */
function sortMainFirst(app: AppContext, agent: AgentAdapter, paths: string[]): string[] {
  if (paths.length < 2) return paths;
  const getStart = (path: string): number =>
    tryOrLog(app, () => readSessionMetadata(agent, path))?.firstRowAt || Number.MAX_SAFE_INTEGER;
  return paths.map((path) => ({ path, startAt: getStart(path) }))
    .sort((a, b) => a.startAt - b.startAt || a.path.length - b.path.length).map(({ path }) => path);
}

/**
 * Returns the shell command with which the agent resumes the session, or null if its transcript is deleted. Agents look
 * for a session under the directory in which it started, so the command changes to that one if it differs and exists.
 */
export function formatResumeCommand(app: AppContext, { agent, summary, listPaths }: SessionSource): string | null {
  const [path] = listPaths();
  if (!path || !agent.getResumeArgs) return null;
  const command = agent.getResumeArgs(summary.id).map(quoteShellArg).join(" ");
  const { cwd, firstRowAt } = tryOrLog(app, () => readSessionMetadata(agent, path)) ?? {};
  const directory = cwd ? resolvePastDirectory(app, cwd, firstRowAt) : app.cwd;
  const shouldChange = directory !== app.cwd && statIfAccessible(directory)?.isDirectory;
  return shouldChange ? `cd ${quoteShellArg(directory)} && ${command}` : command;
}
