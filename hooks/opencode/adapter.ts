import { join } from "@std/path";
import type { AgentAdapter } from "../../core/agent/adapter.ts";
import { statIfExists } from "../../core/system/fs.ts";
import { toCount } from "../../core/util/json.ts";
import { decodePayload, encodeResponse, joinEffects, supportsEffect } from "../common/claude_protocol.ts";
import { formatLocation, getConfigDirectory, getDatabasePath } from "./paths.ts";
import { createDatabaseSource } from "./source.ts";
import { normalizeToolInput } from "./tool_input.ts";
import { extractUserText } from "./user_text.ts";

export const opencode: AgentAdapter = {
  name: "opencode",
  displayName: "OpenCode",
  // The plugin sets it.
  sessionIdVariable: "OPENCODE_SESSION_ID",
  getResumeArgs: (sessionId) => ["opencode", "--session", sessionId],
  buildStartCommand: (prompt, { isInteractive }) => ["opencode", isInteractive ? "--prompt" : "run", prompt],
  formatSkillCommand: (skill) => `/${skill}`,

  hooks: {
    // The plugin reports a manual compaction at the next prompt, which may be in another process.
    lacksCompactedEvent: true,
    decodeEvent(payload, host, kind) {
      const event = decodePayload(payload, host, kind, {
        extractUserText: (prompt) => prompt || extractUserText(payload.parts),
        normalizeToolInput,
      });
      const database = getDatabasePath(host);
      return {
        ...event,
        transcript: database && event.sessionId && formatLocation(database, event.sessionId),
        attended: typeof payload.attended === "boolean" ? payload.attended : undefined,
        pid: toCount(payload.pid) || undefined,
      };
    },
    // The plugin buffers context for the next prompt, whichever event produced it.
    supportsEffect: (event, kind) => supportsEffect(event, kind) || event.kind === "stop" && kind === "model_context",
    encodeResponse(event, effects) {
      const summaryInstructions = joinEffects(effects, "summary_instructions");
      return summaryInstructions ? JSON.stringify({ summaryInstructions }) : encodeResponse(event, effects);
    },
  },

  transcripts: createDatabaseSource(),

  // The plugin reports the part of the context window that OpenCode fills before it compacts.
  getCompactionThreshold: (_host, _model, usableWindow) => ({ configured: usableWindow }),
  instructionFiles: {
    searchOrder: ["AGENTS.md", "CLAUDE.md"],
    defaultFile: "AGENTS.md",
    listPersonalFiles(host) {
      const path = join(getConfigDirectory(host), "AGENTS.md");
      return [statIfExists(path) ? path : join(host.home, ".claude", "CLAUDE.md")];
    },
  },
  loadInstaller: async () => (await import("./installer.ts")).installer,
  loadInspector: async () => (await import("./inspector.ts")).inspectInstallations,
  loadHeadlessClient: async () => (await import("./headless.ts")).headless,
};
