import { type JsonObject, toObject, toText } from "../../core/util/json.ts";
import type { EmitEntry, RowFormat } from "../../core/transcripts/jsonl_reader.ts";
import { readContentText } from "../common/message_content.ts";
import { isSubagentWork } from "../common/subagent_entries.ts";
import { updateWorkingDirectory } from "../common/working_directory.ts";
import { initializeCopyState, isCopiedRow, updateCopyState } from "./copied_rows.ts";
import { parseCompletedItem, parseLegacyEvent } from "./items.ts";
import { decodePath } from "./paths.ts";
import { createRowId, type Row, ROW_SCHEMA, type RowContext, type Usage } from "./row_schema.ts";
import { parseModelCall } from "./tool_calls.ts";

const DEFAULT_TIER = /^(?:default|auto|standard)$/;
const MACHINE_THREAD_SOURCES = ["subagent", "guardian_review", "memory_consolidation"];

/** The rows of a Codex rollout. */
export const CODEX_ROW_FORMAT: RowFormat<typeof ROW_SCHEMA> = { schema: ROW_SCHEMA, parseRow };

function parseRow(row: Row, state: JsonObject, emitUnfiltered: EmitEntry): void {
  const { type, payload } = row;
  const at = row.timestamp;
  // A subagent's file has a second such row, which is its parent's.
  if (type === "session_meta") {
    return state.thread ? undefined : parseSessionMetadata({ payload, at, state, emit: emitUnfiltered });
  }
  // A copied row emits nothing, but still updates the parser state.
  const emit: EmitEntry = (entry) => {
    // A subagent inherits its parent's context, including the text that hooks added to it.
    if (state.side && entry.kind === "hook_context") return emitUnfiltered(entry);
    const isCopied = isCopiedRow(state) || state.side && row.metadata.inherited_user_message === true;
    if (!isCopied && (!state.side || isSubagentWork(entry))) emitUnfiltered(entry);
  };
  const context: RowContext = { payload, at, state, emit };
  updateCopyState(context);
  switch (type) {
    case "event_msg":
      return parseEvent(context);
    case "response_item":
      return parseResponseItem(context);
    case "turn_context":
      state.model = payload.model;
      return updateWorkingDirectory(decodePath(payload.cwd), state, emit);
    case "token_usage_record":
      state.records = true;
      return parseUsage(context, `${toText(state.thread)} ${payload.response_id} ${at}`, payload.usage);
    case "compacted":
      return emit({
        kind: "compaction",
        id: createRowId(context),
        at,
        isAutomatic: false,
        tokensBefore: 0,
        tokensAfter: 0,
      });
  }
}

function parseSessionMetadata(context: RowContext): void {
  const { payload, at, state, emit } = context;
  const { id, source } = payload;
  const cwd = decodePath(payload.cwd);
  const { subagent, internal } = toObject(source);
  const parentId = payload.parent_thread_id || toText(toObject(toObject(subagent).thread_spawn).parent_thread_id);
  const isMachineThread = Boolean(subagent || internal) || MACHINE_THREAD_SOURCES.includes(payload.thread_source);
  const sessionId = isMachineThread && [payload.session_id, parentId].find((other) => other && other !== id) || id;
  state.thread = id;
  state.side = isMachineThread;
  if (isMachineThread) {
    state.subagentName = payload.agent_role || payload.agent_nickname ||
      toText(toObject(subagent).other ?? subagent ?? internal);
  }
  state.items = payload.history_mode === "paginated";
  state.paginated = state.items;
  state.inheritsUsage = Boolean(payload.forked_from_id || payload.history_base);
  initializeCopyState(context);
  const metadata = {
    id: sessionId,
    threadId: sessionId === id ? undefined : id,
    cwd,
    remoteUrl: payload.git.repository_url || undefined,
    branch: payload.git.branch,
    agentVersion: payload.cli_version,
    firstRowAt: at,
    attended: source !== "exec" && !/exec|sdk/.test(payload.originator),
  };
  emit({ kind: "metadata", metadata });
  updateWorkingDirectory(cwd, state, emit);
}

function parseResponseItem(context: RowContext): void {
  const { payload, state, emit } = context;
  const { role } = payload;
  if (role === "developer") return emit({ kind: "hook_context", readText: () => readContentText(payload.content) });
  state.answered ||= payload.type !== "message" || role === "assistant";
  parseModelCall(context);
}

function parseEvent(context: RowContext): void {
  const { payload, at, emit } = context;
  switch (payload.type) {
    case "token_count":
      return parseTokenCount(context);
    case "item_completed":
      return parseCompletedItem(context);
    case "thread_settings_applied":
      context.state.tier = payload.thread_settings.service_tier.replace(DEFAULT_TIER, "");
      return;
    case "thread_name_updated":
      if (payload.thread_name) emit({ kind: "metadata", metadata: { title: payload.thread_name } });
      return;
    case "turn_aborted":
      if (payload.reason === "interrupted") emit({ kind: "interruption", id: createRowId(context), at });
      return;
    default:
      return parseLegacyEvent(context);
  }
}

/** Versions without usage records have only this event. It is repeated, so it counts when the running total changes. */
function parseTokenCount(context: RowContext): void {
  const { payload: { info }, state, emit } = context;
  const { model_context_window: contextWindow, total_token_usage: { total_tokens: totalTokens } } = info;
  if (contextWindow) emit({ kind: "context_window", tokens: contextWindow });
  if (!totalTokens || totalTokens === state.total) return;
  state.total = totalTokens;
  const usage = info.last_token_usage;
  if (!state.records && (state.answered || !state.inheritsUsage) && usage.input_tokens) {
    parseUsage(context, `${createRowId(context)} ${totalTokens}`, usage);
  }
}

function parseUsage({ payload, at, state, emit }: RowContext, id: string, usage: Usage): void {
  const { cached_input_tokens: cache_read, cache_write_input_tokens: cache_write } = usage;
  const input = Math.max(0, usage.input_tokens - cache_read - cache_write);
  const tokens = { input, output: usage.output_tokens, cache_write, cache_read };
  const model = payload.model || toText(state.model);
  const side = state.side === true;
  const subagent = side ? { id: toText(state.thread), name: toText(state.subagentName) || undefined } : undefined;
  emit({ kind: "reply", id, at, model, tokens, tier: toText(state.tier) || undefined, isAuxiliary: side, subagent });
}
