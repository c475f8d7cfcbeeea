import { join } from "@std/path";
import type { AgentAdapter } from "../../core/agent/adapter.ts";
import { createJsonlSource } from "../../core/transcripts/jsonl_source.ts";
import { getCopilotHome, getSessionsDirectory, SESSIONS_DIRECTORY_NAME, TRANSCRIPT_FILE_NAME } from "./paths.ts";
import { protocol } from "./protocol.ts";
import { COPILOT_ROW_FORMAT } from "./transcript.ts";

/** Copilot CLI starts a compaction in the background at this fraction of the prompt limit. */
const COMPACTION_FRACTION = 0.8;

const transcripts = createJsonlSource({
  agentName: "copilot",
  subdirectoryNames: [SESSIONS_DIRECTORY_NAME],
  getDirectories: (host) => [getSessionsDirectory(host)],
  rowFormat: COPILOT_ROW_FORMAT,
});

/** A session's directory also holds the agent's own files. Early versions wrote `<id>.jsonl` instead of a directory. */
function isTranscriptPath(path: string): boolean {
  const relativePath = path.split(SESSIONS_DIRECTORY_NAME).at(-1) ?? "";
  const [, ...segments] = relativePath.split(/[/\\]/);
  return relativePath === path || segments.length === 1 || segments[1] === TRANSCRIPT_FILE_NAME;
}

export const copilot: AgentAdapter = {
  name: "copilot",
  displayName: "Copilot CLI",
  sessionIdVariable: "COPILOT_AGENT_SESSION_ID",
  getResumeArgs: (sessionId) => ["copilot", `--resume=${sessionId}`],
  buildStartCommand: (prompt, { isInteractive }) => ["copilot", isInteractive ? "-i" : "-p", prompt],
  formatSkillCommand: (skill) => `/${skill}`,
  hooks: protocol,
  transcripts: {
    ...transcripts,
    writeDelayMs: 700,
    listTranscripts: (host, onError) => transcripts.listTranscripts(host, onError).filter(isTranscriptPath),
  },
  getCompactionThreshold: (_host, _model, window) => ({ fallback: window && window * COMPACTION_FRACTION }),
  instructionFiles: {
    searchOrder: ["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"],
    defaultFile: "AGENTS.md",
    loadsAll: true,
    listPersonalFiles: (host) => [join(getCopilotHome(host), "copilot-instructions.md")],
  },
  loadInstaller: async () => (await import("./installer.ts")).installer,
  loadInspector: async () => (await import("./inspector.ts")).inspectInstallations,
  loadHeadlessClient: async () => (await import("./headless.ts")).headless,
};
