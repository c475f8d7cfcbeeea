import type { AgentAdapter } from "../agent/adapter.ts";
import type { SessionMetadata } from "../agent/entry.ts";
import { createTransientCursor } from "../agent/transcript_source.ts";
import { statIfExists } from "../system/fs.ts";

/** Returns the first metadata in the transcript at `path` that is not just a title. */
export function readSessionMetadata(agent: AgentAdapter, path: string): SessionMetadata | undefined {
  let metadata: SessionMetadata | undefined;
  agent.transcripts.readEntries(path, createTransientCursor(), (entry) => {
    if (entry.kind === "metadata" && entry.metadata.title === undefined) metadata = entry.metadata;
    return metadata !== undefined;
  });
  return metadata;
}

/** Returns the agent whose parser finds an entry earliest in the file at `path`. Any agent can read an empty file. */
export function detectAgent(agents: AgentAdapter[], path: string): AgentAdapter {
  const info = statIfExists(path);
  if (!info) throw new Error(`Cannot read ${path}: no such file`);
  const attempts = agents.map((agent) => {
    const cursor = createTransientCursor();
    let hasEntry = false;
    agent.transcripts.readEntries(path, cursor, () => hasEntry = true);
    return { agent, cursor, hasEntry };
  });
  const attempt = attempts.filter(({ hasEntry }) => hasEntry).sort((a, b) => a.cursor.offset - b.cursor.offset)[0] ??
    attempts.find(({ cursor }) => !cursor.skippedLineCount && (cursor.offset > 0 || !info.size));
  if (attempt) return attempt.agent;
  throw new Error(
    `Cannot read ${path}: expected a transcript of ${agents.map(({ displayName }) => displayName).join(", ")}`,
  );
}
