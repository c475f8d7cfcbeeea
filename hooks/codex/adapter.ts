import { dirname, join } from "@std/path";
import type { AgentAdapter } from "../../core/agent/adapter.ts";
import { createJsonlSource } from "../../core/transcripts/jsonl_source.ts";
import { decodePayload, encodeResponse, supportsEffect } from "../common/claude_protocol.ts";
import { createTailCursor } from "../common/tail_cursor.ts";
import { preloadTomlParser, readCompactionLimit } from "./config.ts";
import { getCodexHome, TRANSCRIPT_DIRECTORY_NAMES } from "./paths.ts";
import { readSessionTitles } from "./titles.ts";
import { normalizeHookToolInput } from "./tool_input.ts";
import { CODEX_ROW_FORMAT } from "./transcript.ts";
import { extractTypedText } from "./user_text.ts";

export const codex: AgentAdapter = {
  name: "codex",
  displayName: "Codex",
  sessionIdVariable: "CODEX_THREAD_ID",
  getResumeArgs: (sessionId) => ["codex", "resume", sessionId],
  createTitleCursor: createTailCursor,
  buildStartCommand: (prompt, { isInteractive }) => ["codex", ...isInteractive ? [] : ["exec"], prompt],
  formatSkillCommand: (skill) => `$${skill}`,

  hooks: {
    // Hooks may run under a daemon that outlives the session, so its PID and environment are not used.
    decodeEvent: (payload, host, kind) =>
      decodePayload(payload, host, kind, {
        extractUserText: extractTypedText,
        normalizeToolInput: normalizeHookToolInput,
      }),
    measureContext: (text) => new TextEncoder().encode(text).length,
    supportsEffect,
    encodeResponse,
  },

  transcripts: createJsonlSource({
    agentName: "codex",
    subdirectoryNames: TRANSCRIPT_DIRECTORY_NAMES,
    getDirectories: (host) => TRANSCRIPT_DIRECTORY_NAMES.map((name) => join(getCodexHome(host), name)),
    // A subagent's transcript is in the same directory as the other sessions of that day.
    getSubagentDir: (path) => /rollout-[^/\\]*$/.test(path) ? dirname(path) : path,
    readSessionTitles,
    rowFormat: CODEX_ROW_FORMAT,
    parserRevision: 2,
  }),

  preload: preloadTomlParser,
  getCompactionThreshold(host, _model, window) {
    // Codex compacts at 90% of the model's context window, and reports 95% of it as `window`.
    return { configured: readCompactionLimit(host), fallback: window && window * 90 / 95 };
  },
  instructionFiles: {
    searchOrder: ["AGENTS.override.md", "AGENTS.md"],
    defaultFile: "AGENTS.md",
    listPersonalFiles: (host) => ["AGENTS.override.md", "AGENTS.md"].map((name) => join(getCodexHome(host), name)),
    sizeLimit: { bytes: 32_768, setting: "project_doc_max_bytes" },
  },
  loadInstaller: async () => (await import("./installer.ts")).installer,
  loadInspector: async () => (await import("./inspector.ts")).inspectInstallations,
  loadHeadlessClient: async () => (await import("./headless.ts")).headless,
};
