import { join } from "@std/path";
import type { AgentAdapter } from "../../core/agent/adapter.ts";
import { createJsonlSource } from "../../core/transcripts/jsonl_source.ts";
import { toCount } from "../../core/util/json.ts";
import { decodePayload, encodeResponse, isSlashCommand, supportsEffect } from "../common/claude_protocol.ts";
import { getPiHome } from "./paths.ts";
import { listSessionDirectories, readReserveTokens } from "./settings.ts";
import { attributeSubagentEntries, getParentSessionId, getSubagentDirectory } from "./subagents.ts";
import { normalizeToolInput } from "./tool_input.ts";
import { PI_ROW_FORMAT } from "./transcript.ts";

export const pi: AgentAdapter = {
  name: "pi",
  displayName: "Pi",
  sessionIdVariable: "PI_SESSION_ID",
  getResumeArgs: (sessionId) => ["pi", "--session", sessionId],
  buildStartCommand: (prompt, { isInteractive }) => ["pi", ...isInteractive ? [] : ["-p"], prompt],
  formatSkillCommand: (skill) => `/skill:${skill}`,

  hooks: {
    decodeEvent(payload, host, kind) {
      const event = decodePayload(payload, host, kind, {
        extractUserText: (prompt) => isSlashCommand(prompt) ? undefined : prompt,
        normalizeToolInput,
      });
      return {
        ...event,
        attended: payload.attended !== false,
        pid: toCount(payload.pid) || undefined,
      };
    },
    // The extension can buffer context for the next prompt, whichever event produced it.
    supportsEffect: (event, kind) => supportsEffect(event, kind) || event.kind === "stop" && kind === "model_context",
    encodeResponse,
  },

  transcripts: createJsonlSource({
    agentName: "pi",
    subdirectoryNames: ["sessions", "agent/sessions"],
    getDirectories: listSessionDirectories,
    getSessionId: getParentSessionId,
    getSubagentDir: getSubagentDirectory,
    wrapVisitor: attributeSubagentEntries,
    rowFormat: PI_ROW_FORMAT,
    parserRevision: 1,
  }),

  getCompactionThreshold(host, model, window, provider) {
    return { configured: window && window - readReserveTokens(host, model, provider) };
  },
  instructionFiles: {
    searchOrder: ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"],
    defaultFile: "AGENTS.md",
    listPersonalFiles: (host) => [join(getPiHome(host), "AGENTS.md")],
  },
  loadInstaller: async () => (await import("./installer.ts")).installer,
  loadInspector: async () => (await import("./inspector.ts")).inspectInstallations,
  loadHeadlessClient: async () => (await import("./headless.ts")).headless,
};
