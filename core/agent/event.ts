import type { Host } from "../system/host.ts";
import type { JsonObject } from "../util/json.ts";
import type { ToolInput } from "./entry.ts";

export const EVENT_KINDS = [
  "session_start",
  "session_end",
  "prompt",
  "stop",
  "tool_before",
  "tool_after",
  "precompact",
  "compacted",
  "subagent_start",
] as const;

export type EventKind = typeof EVENT_KINDS[number];

/** A hook payload, normalized across agents. */
export interface HookEvent {
  kind: EventKind;
  sessionId?: string;
  transcript?: string;
  /** The directory that the agent was started in. */
  cwd: string;
  /** The source of a start (`startup`, `resume`, `fork`), the compaction trigger (`manual`, `auto`) or the end reason. */
  cause?: string;
  /** Whether the session is interactive. If undefined, the transcript determines it. */
  attended?: boolean;
  /** The agent's process id, if that process exits with the session. */
  pid?: number;
  /** The id of the subagent that caused the event, if one did. `sessionId` is then the parent's. */
  subagentId?: string;
  /** The user's text and the agent's turn id. Undefined for a generated prompt. */
  prompt?: { text: string; turn?: string };
  tool?: { name: string; failed: boolean; input: ToolInput };
  /** The user's custom instructions for the compaction summary. */
  instructions?: string;
  /** The size of the model's context window. */
  contextWindow?: number;
}

/** Text for the model's next request, the user or a compaction's summarizer, or the reason for denying a tool call. */
export interface Effect {
  kind: "model_context" | "user_notice" | "summary_instructions" | "deny_tool";
  text: string;
}

/** Translates between an agent's hook payloads and responses, and events and effects. */
export interface HookProtocol {
  /** True if the agent waits for every hook, so that an event after `session_end` means that the session continues. */
  isSynchronous?: boolean;
  /** True if no event follows a compaction. The next event that can add context then delivers the handover. */
  lacksCompactedEvent?: boolean;
  /** Returns whether `payload` comes from another agent that runs this agent's hooks. Such a payload is ignored. */
  isForeignPayload?(payload: JsonObject, host: Host): boolean;
  /** Throws if `payload` is invalid. `kind` is the event named on the command line. */
  decodeEvent(payload: JsonObject, host: Host, kind?: EventKind): HookEvent;
  /** Returns whether the agent receives an effect of `kind` in the response to `event`. */
  supportsEffect(event: HookEvent, kind: Effect["kind"]): boolean;
  /** Returns the size of `text` in the unit in which the agent limits a hook's context. The default is its length. */
  measureContext?(text: string): number;
  /** Returns the text for stdout, which is empty if there is no response. */
  encodeResponse(event: HookEvent, effects: Effect[]): string;
}
