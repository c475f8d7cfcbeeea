// With PascalCase event names, Copilot CLI sends payloads that resemble Claude Code's, but expects top-level responses.
import { dirname, join } from "@std/path";
import type { HookProtocol } from "../../core/agent/event.ts";
import { catchError, listDirectory, readText, statIfAccessible, statIfExists } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { type JsonObject, toText } from "../../core/util/json.ts";
import { decodePayload, joinEffects, supportsEffect } from "../common/claude_protocol.ts";
import { getSessionIdFromPath, getSessionsDirectory, getTranscriptPath, TRANSCRIPT_FILE_NAME } from "./paths.ts";
import { normalizeToolInput, toToolArguments } from "./tool_input.ts";
import { extractTypedText } from "./user_text.ts";

/** The number of most recently written transcripts that are searched for a nested subagent. */
const MAX_SEARCHED_TRANSCRIPTS = 5;

export const protocol: HookProtocol = {
  isSynchronous: true,
  lacksCompactedEvent: true,

  // VS Code also runs the hooks in `.github/hooks`.
  isForeignPayload: ({ transcript_path: path }) => Boolean(path) && !toText(path).endsWith(TRANSCRIPT_FILE_NAME),

  decodeEvent(payload, host, kind) {
    const normalizedPayload = {
      ...payload,
      // SubagentStart is the only event in camel case, and has no event name.
      ..."agentName" in payload && { hook_event_name: "SubagentStart" },
      ...payload.parent_agent_id ? { session_id: findRootSessionId(host, payload) } : {},
      // All hooks of one event receive the same timestamp, so it identifies a prompt across two installs.
      turn_id: toText(payload.timestamp) || undefined,
      tool_input: toToolArguments(payload.tool_input),
    };
    const event = decodePayload(normalizedPayload, host, kind, {
      extractUserText: extractTypedText,
      normalizeToolInput,
    });
    const transcript = event.transcript ?? (event.sessionId && getTranscriptPath(host, event.sessionId));
    // Only the terminal interface runs under the loader, which restarts it after an update.
    const pid = Number(host.env.COPILOT_LOADER_PID) || undefined;
    const client = transcript && readClientName(transcript);
    // In an editor, SessionEnd follows every turn.
    const isTurnEnd = event.kind === "session_end" && !pid && client === "github/acp";
    return {
      ...event,
      kind: isTurnEnd ? "stop" : event.kind,
      transcript,
      pid,
      attended: Boolean(pid) || client !== "github/cli",
      cause: event.cause === "new" ? "startup" : event.cause,
      cwd: host.env.COPILOT_PROJECT_DIR || event.cwd,
    };
  },

  supportsEffect(event, kind) {
    if (kind === "summary_instructions") return false;
    // Copilot CLI shows the user no hook output. The notice about a prompt is worded so that the model can relay it.
    if (kind === "user_notice") return event.kind === "prompt";
    return supportsEffect(event, kind) || kind === "model_context" && event.kind === "tool_after";
  },

  encodeResponse(_event, effects) {
    const permissionDecisionReason = joinEffects(effects, "deny_tool");
    if (permissionDecisionReason) return JSON.stringify({ permissionDecision: "deny", permissionDecisionReason });
    const additionalContext = [joinEffects(effects, "model_context"), joinEffects(effects, "user_notice")]
      .filter(Boolean).join("\n\n");
    return additionalContext && JSON.stringify({ additionalContext });
  },
};

/** Returns the client that created the session of `transcript`. */
function readClientName(transcript: string): string | undefined {
  const workspace = catchError(() => readText(join(dirname(transcript), "workspace.yaml"))) ?? "";
  return /^client_name: (\S+)/m.exec(workspace)?.[1];
}

/** Returns the session of a subagent's event. The parent of a nested subagent is another subagent. */
function findRootSessionId(host: Host, payload: JsonObject): string {
  const transcript = toText(payload.transcript_path ?? payload.transcriptPath);
  if (transcript) return getSessionIdFromPath(transcript);
  const parentId = toText(payload.parent_agent_id);
  if (statIfExists(join(getSessionsDirectory(host), parentId))) return parentId;
  const getModifiedTime = (path: string): number => statIfAccessible(path)?.mtime?.getTime() ?? 0;
  const recentPaths = listDirectory(getSessionsDirectory(host)).filter(({ isDirectory }) => isDirectory)
    .map(({ name }) => getTranscriptPath(host, name))
    .map((path) => ({ path, modifiedAt: getModifiedTime(path) || getModifiedTime(dirname(path)) }))
    .sort((a, b) => b.modifiedAt - a.modifiedAt).slice(0, MAX_SEARCHED_TRANSCRIPTS).map(({ path }) => path);
  // No transcript has the parent's rows while they are in the write buffer.
  const path = recentPaths.find((path) => catchError(() => readText(path))?.includes(`"agentId":"${parentId}"`)) ??
    recentPaths[0];
  return path ? getSessionIdFromPath(path) : parentId;
}
