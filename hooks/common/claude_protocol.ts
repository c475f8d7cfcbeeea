// The payload and response format of Claude Code's hooks, which Codex and the Pi extension also use.
import { resolve } from "@std/path";
import * as v from "valibot";
import type { ToolInput } from "../../core/agent/entry.ts";
import type { Effect, EventKind, HookEvent } from "../../core/agent/event.ts";
import type { Host } from "../../core/system/host.ts";
import { type JsonObject, toObject } from "../../core/util/json.ts";
import { parseWithSchema } from "../../core/util/schema.ts";

const KIND_BY_EVENT_NAME = new Map<string, EventKind>([
  ["SessionStart", "session_start"],
  ["SessionEnd", "session_end"],
  ["UserPromptSubmit", "prompt"],
  ["Stop", "stop"],
  ["PreToolUse", "tool_before"],
  ["PostToolUse", "tool_after"],
  ["PostToolUseFailure", "tool_after"],
  ["PreCompact", "precompact"],
  ["SubagentStart", "subagent_start"],
]);

const OptionalString = v.nullish(v.string());

const Payload = v.object({
  hook_event_name: OptionalString,
  session_id: OptionalString,
  transcript_path: OptionalString,
  cwd: OptionalString,
  source: OptionalString,
  reason: OptionalString,
  trigger: OptionalString,
  custom_instructions: OptionalString,
  prompt: OptionalString,
  prompt_id: OptionalString,
  turn_id: OptionalString,
  agent_id: OptionalString,
  tool_name: OptionalString,
  context_window: v.nullish(v.object({ context_window_size: v.nullish(v.number()) })),
  // The short form, for testing a hook manually.
  event: OptionalString,
  sessionId: OptionalString,
  workingDirectory: OptionalString,
  toolName: OptionalString,
});

/** The parts of a payload that each agent writes differently. */
interface PayloadDialect {
  /** Returns the part of a prompt that the user typed. */
  extractUserText(prompt: string): string | undefined;
  normalizeToolInput(tool: string, input: JsonObject, cwd: string): ToolInput;
}

/** Decodes the fields that all agents share. */
export function decodePayload(
  json: JsonObject,
  host: Host,
  kindArgument: EventKind | undefined,
  { extractUserText, normalizeToolInput }: PayloadDialect,
): HookEvent {
  const payload = parseWithSchema(Payload, json, "the hook's input");
  const name = payload.hook_event_name ?? payload.event;
  const payloadKind = name ? KIND_BY_EVENT_NAME.get(name) : kindArgument;
  if (!payloadKind) throw new Error(name ? `Unknown hook event "${name}"` : "The hook's input names no event");
  const baseKind = kindArgument ?? payloadKind;
  const kind = baseKind === "session_start" && payload.source === "compact" ? "compacted" : baseKind;
  const cwd = resolve(host.cwd, payload.cwd ?? payload.workingDirectory ?? ".");
  const text = kind === "prompt" ? extractUserText(payload.prompt ?? "") : undefined;
  const toolName = payload.tool_name ?? payload.toolName ?? "unknown";
  return {
    kind,
    sessionId: payload.session_id ?? payload.sessionId ?? undefined,
    transcript: payload.transcript_path ? resolve(cwd, payload.transcript_path) : undefined,
    cwd,
    cause: payload.trigger ?? payload.reason ?? payload.source ?? (kind === "session_start" ? "startup" : undefined),
    subagentId: payload.agent_id || undefined,
    prompt: text === undefined ? undefined : { text, turn: payload.prompt_id ?? payload.turn_id ?? undefined },
    tool: kind.startsWith("tool_")
      ? {
        name: toolName,
        failed: name === "PostToolUseFailure",
        input: normalizeToolInput(toolName, toObject(json.tool_input), cwd),
      }
      : undefined,
    instructions: payload.custom_instructions ?? undefined,
    contextWindow: payload.context_window?.context_window_size ?? undefined,
  };
}

/** Returns whether `prompt` runs a command or a skill, as `/compact` does and `/usr/bin is full` does not. */
export function isSlashCommand(prompt: string): boolean {
  return /^\s*\/[\w:.-]+(\s|$)/.test(prompt);
}

/** Joins the `effects` of one `kind` into well-formed text, or returns undefined if there are none. */
export function joinEffects(effects: Effect[], kind: Effect["kind"]): string | undefined {
  const texts = effects.filter((effect) => effect.kind === kind).map(({ text }) => text);
  return texts.join(kind === "user_notice" ? "\n" : "\n\n").toWellFormed() || undefined;
}

/** Returns whether the response to an event of this kind can carry an effect of `effectKind`. */
export function supportsEffect({ kind }: HookEvent, effectKind: Effect["kind"]): boolean {
  if (effectKind === "summary_instructions") return kind === "precompact";
  if (effectKind === "deny_tool") return kind === "tool_before";
  return kind === "subagent_start" || kind === "prompt" || kind === "session_start" || kind === "compacted";
}

/** Returns one JSON document with only the keys that every agent accepts, or "" if there is no effect. */
export function encodeResponse(event: HookEvent, effects: Effect[]): string {
  const permissionDecisionReason = joinEffects(effects, "deny_tool");
  if (permissionDecisionReason) {
    return JSON.stringify({
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason },
    });
  }
  const additionalContext = joinEffects(effects, "model_context");
  const systemMessage = joinEffects(effects, "user_notice");
  if (!additionalContext && !systemMessage) return "";
  const hookEventName = [...KIND_BY_EVENT_NAME].find(([, kind]) => kind === event.kind)?.[0] ?? "SessionStart";
  return JSON.stringify({
    systemMessage,
    hookSpecificOutput: additionalContext && { hookEventName, additionalContext },
  });
}
