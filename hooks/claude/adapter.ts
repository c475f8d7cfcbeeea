import { join } from "@std/path";
import type { AgentAdapter } from "../../core/agent/adapter.ts";
import type { Environment } from "../../core/system/host.ts";
import { createJsonlSource } from "../../core/transcripts/jsonl_source.ts";
import {
  decodePayload,
  encodeResponse,
  isSlashCommand,
  joinEffects,
  supportsEffect,
} from "../common/claude_protocol.ts";
import { createTailCursor } from "../common/tail_cursor.ts";
import { normalizeToolInput } from "./tool_input.ts";
import { listTranscriptDirectories } from "./paths.ts";
import { CLAUDE_ROW_FORMAT } from "./transcript.ts";
import { extractTypedText } from "./user_text.ts";

const SESSION_ID_IN_PATH = /[/\\]([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\.jsonl$|[/\\]subagents[/\\])/;
/** Claude Code compacts this many tokens below its working window, which has a default maximum. */
const COMPACTION_BUFFER_TOKENS = 33_000;
const MAX_WORKING_TOKENS = 400_000;

function isAttended(env: Environment): boolean {
  const value = env.CLAUDE_CODE_SESSION_ATTENDED;
  return value ? value !== "0" : !env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk");
}

/** Returns the measured context window of `model`, for use when no hook has reported one. */
function getKnownContextWindow(model: string): number | undefined {
  if (/^claude-(opus-5-6|sonnet-5-6|haiku-5-5)/.test(model)) return 1_000_000;
  return /^claude-(opus|sonnet|haiku)-4-5/.test(model) ? 200_000 : undefined;
}

export const claude: AgentAdapter = {
  name: "claude",
  displayName: "Claude Code",
  sessionIdVariable: "CLAUDE_CODE_SESSION_ID",
  getResumeArgs: (sessionId) => ["claude", "--resume", sessionId],
  createTitleCursor: createTailCursor,
  buildStartCommand: (prompt, { isInteractive }) => ["claude", ...isInteractive ? [] : ["-p"], prompt],
  formatSkillCommand: (skill, env) =>
    env.CLAUDE_PLUGIN_ROOT && /^(debrief|reflect)$/.test(skill) ? `/debrief:${skill}` : `/${skill}`,

  hooks: {
    // Copilot CLI runs a project's Claude Code hooks. A Claude Code started from Copilot's shell inherits COPILOT_CLI,
    // but sends no `timestamp`.
    isForeignPayload: (payload, { env }) => Boolean(env.COPILOT_CLI) && "timestamp" in payload,
    decodeEvent(payload, host, kind) {
      const { env } = host;
      if ("cursor_version" in payload) throw new Error("The hook was run by Cursor, which Debrief does not support");
      const event = decodePayload(payload, host, kind, {
        extractUserText: (prompt) => isSlashCommand(prompt) ? undefined : extractTypedText(prompt),
        normalizeToolInput,
      });
      return {
        ...event,
        // A hook earlier in a shell chain may have consumed stdin.
        sessionId: event.sessionId ?? env.CLAUDE_CODE_SESSION_ID,
        // The payload's `cwd` follows the agent's `cd`.
        cwd: env.CLAUDE_PROJECT_DIR || event.cwd,
        attended: isAttended(env),
        pid: Number(env.CLAUDE_PID) > 0 ? Number(env.CLAUDE_PID) : undefined,
      };
    },
    supportsEffect,
    // The stdout of PreCompact is passed to the summarizer verbatim, so it is plain text.
    encodeResponse: (event, effects) => joinEffects(effects, "summary_instructions") ?? encodeResponse(event, effects),
  },

  transcripts: createJsonlSource({
    agentName: "claude",
    subdirectoryNames: ["projects"],
    getDirectories: listTranscriptDirectories,
    getSessionId: (path) => SESSION_ID_IN_PATH.exec(path)?.[1],
    getSubagentDir: (path) => path.replace(/\.jsonl$/, ""),
    rowFormat: CLAUDE_ROW_FORMAT,
    parserRevision: 1,
    streamedWriteDelayMs: 150,
  }),

  getCompactionThreshold({ env }, model, window = getKnownContextWindow(model)) {
    const customWindow = Number(env.CLAUDE_CODE_AUTO_COMPACT_WINDOW);
    const workingWindow = Math.min(window ?? customWindow, customWindow || MAX_WORKING_TOKENS);
    const percentLimit = workingWindow * Number(env.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE) / 100;
    // With a small window, Claude Code was observed to compact only when a request exceeded it.
    const fallback = window && (window > MAX_WORKING_TOKENS ? MAX_WORKING_TOKENS - COMPACTION_BUFFER_TOKENS : window);
    return {
      configured: customWindow || percentLimit
        ? Math.min(workingWindow - COMPACTION_BUFFER_TOKENS, percentLimit || Infinity)
        : undefined,
      fallback,
    };
  },
  instructionFiles: {
    searchOrder: ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"],
    defaultFile: "CLAUDE.md",
    listPersonalFiles: (host) => ["CLAUDE.local.md", join(host.claudeConfigDir, "CLAUDE.md")],
    supportsImports: true,
  },
  pathRules: {
    projectDirectory: ".claude/rules",
    getUserDirectory: (host) => join(host.claudeConfigDir, "rules"),
    formatFile: (markdown, globs) =>
      `---\npaths:\n${globs.map((glob) => `  - ${JSON.stringify(glob)}\n`).join("")}---\n\n${markdown}\n`,
  },
  loadInstaller: async () => ({
    ...(await import("./installer.ts")).installer,
    hasPlugin: (await import("./packaging/inspector.ts")).hasPlugin,
  }),
  loadInspector: async () => (await import("./inspector.ts")).inspectInstallations,
  loadHeadlessClient: async () => (await import("./headless.ts")).headless,
};
