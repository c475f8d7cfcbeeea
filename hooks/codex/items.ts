// Prompts and assistant text. Current versions record each as a completed item, and legacy versions as an event.
// `codex migrate-rollouts` converts the events to items and renumbers the rows, but keeps timestamps, call ids and
// response items. Both formats must yield the same entries with the same ids.
import { toCount } from "../../core/util/json.ts";
import type { TextView } from "../../core/transcripts/row_view.ts";
import { readContentText } from "../common/message_content.ts";
import { createRowId, type RowContext } from "./row_schema.ts";
import { parseCompletedCall, parseLegacyCallEnd } from "./tool_calls.ts";
import { extractTypedText } from "./user_text.ts";

export function parseCompletedItem(context: RowContext): void {
  const { payload: { item }, state } = context;
  switch (item.type) {
    case "UserMessage":
      state.items = true;
      return emitPrompt(context, readContentText(item.content));
    case "AgentMessage":
      return emitAssistantText(context, (endLength) => readContentText(item.content, endLength));
    default:
      return parseCompletedCall(context);
  }
}

export function parseLegacyEvent(context: RowContext): void {
  const { payload: { type, message }, state } = context;
  if (type !== "user_message" && type !== "agent_message") return parseLegacyCallEnd(context);
  if (state.items) return;
  if (type === "user_message") emitPrompt(context, message.read());
  else emitAssistantText(context, (endLength) => message.read(endLength));
}

function emitPrompt(context: RowContext, message: string): void {
  const text = extractTypedText(message);
  const { payload, at, state, emit } = context;
  const index = state.promptAt === at ? toCount(state.promptIndex) + 1 : 0;
  state.promptAt = at;
  state.promptIndex = index;
  emit({ kind: "prompt", id: createRowId(context, index), at, text, turn: payload.turn_id || undefined });
}

function emitAssistantText(context: RowContext, readText: TextView["read"]): void {
  context.state.answered = true;
  context.emit({ kind: "assistant_text", id: createRowId(context), at: context.at, readText });
}
