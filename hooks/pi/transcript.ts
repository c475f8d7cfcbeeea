import { resolve } from "@std/path";
import { DENIAL_PREFIX, type FileAction, type Subagent, type ToolOutcome } from "../../core/agent/entry.ts";
import { type JsonObject, toCount, toObject, toText } from "../../core/util/json.ts";
import { classifyToolError } from "../../core/transcripts/tool_errors.ts";
import type { EmitEntry, RowFormat } from "../../core/transcripts/jsonl_reader.ts";
import type { ObjectView, TextView } from "../../core/transcripts/row_view.ts";
import { CONTENT_SCHEMA, hasContentText, readContentText } from "../common/message_content.ts";
import { updateWorkingDirectory } from "../common/working_directory.ts";
import { normalizeToolInput } from "./tool_input.ts";

const CALL_SCHEMA = {
  id: "string",
  name: "symbol",
  arguments: { command: "value", path: "string", content: "text" },
} as const;

const USAGE_SCHEMA = {
  provider: "symbol",
  model: "symbol",
  usage: { input: "count", output: "count", cacheWrite: "count", cacheRead: "count", cost: { total: "count" } },
} as const;

const MESSAGE_SCHEMA = {
  ...USAGE_SCHEMA,
  role: "symbol",
  content: [{ ...CALL_SCHEMA, type: "symbol", text: "text" }],
  stopReason: "symbol",
  toolCallId: "string",
  toolName: "symbol",
  isError: "value",
  details: { diff: "text" },
  nestedCalls: { calls: [{ ...CALL_SCHEMA, status: "symbol", error: "text" }] },
} as const;

const ROW_SCHEMA = {
  ...USAGE_SCHEMA,
  type: "symbol",
  id: "string",
  timestamp: "time",
  cwd: "string",
  name: "string",
  parentSession: "value",
  content: CONTENT_SCHEMA,
  tokensBefore: "count",
  message: MESSAGE_SCHEMA,
} as const;

type Message = ObjectView<typeof MESSAGE_SCHEMA>;

interface RowContext {
  rowId: string;
  /** The cached result of `getEntryId`. */
  id?: string;
  at: number;
  state: JsonObject;
  emit: EmitEntry;
}

interface ToolResult {
  isError: boolean;
  output(): string;
  diff?: TextView;
}

const FILE_ACTIONS = new Map<unknown, FileAction>([["read", "read"], ["write", "created"], ["edit", "changed"]]);

/** The rows of a Pi session file. Every branch of the conversation tree was billed, so every row counts. */
export const PI_ROW_FORMAT: RowFormat<typeof ROW_SCHEMA> = { schema: ROW_SCHEMA, parseRow };

function parseRow(row: ObjectView<typeof ROW_SCHEMA>, state: JsonObject, emit: EmitEntry): void {
  const at = row.timestamp;
  const { type, id: rowId } = row;
  if (type === "session") {
    // A clone begins with a copy of its parent's branch, which is older than its own header.
    state.since = row.parentSession ? at : 0;
    emit({ kind: "metadata", metadata: { id: rowId, cwd: row.cwd, firstRowAt: at } });
    return updateWorkingDirectory(row.cwd, state, emit);
  }
  if (at < toCount(state.since)) return;
  const context: RowContext = { rowId, at, state, emit };
  switch (type) {
    case "message":
      return parseMessage(context, row.message);
    case "session_info":
      return row.name ? emit({ kind: "metadata", metadata: { title: row.name } }) : undefined;
    case "custom_message":
      return emit({ kind: "hook_context", readText: () => readContentText(row.content) });
    case "compaction":
      parseUsage(context, row, { isMainThread: false });
      return emit({
        kind: "compaction",
        id: getEntryId(context),
        at,
        isAutomatic: false,
        tokensBefore: row.tokensBefore,
        tokensAfter: 0,
      });
    case "branch_summary":
    case "usage":
      return parseUsage(context, row, { isMainThread: false });
  }
}

/** Row ids are short, and old files have none, so the timestamp is part of the id. Most tool results need no id. */
function getEntryId(context: RowContext): string {
  const { rowId, at } = context;
  return context.id ??= rowId ? `${rowId}@${at}` : `${at}`;
}

function parseUsage(
  context: RowContext,
  source: ObjectView<typeof USAGE_SCHEMA>,
  { isMainThread, subagent }: { isMainThread: boolean; subagent?: Subagent },
): void {
  const { usage } = source;
  if (!usage.isPresent) return;
  const { at, state, emit } = context;
  const model = source.model || toText(state.model);
  if (isMainThread) state.model = model;
  const tokens = {
    input: usage.input,
    output: usage.output,
    cache_write: usage.cacheWrite,
    cache_read: usage.cacheRead,
  };
  emit({
    kind: "reply",
    id: getEntryId(context),
    at,
    model,
    provider: source.provider || undefined,
    tokens,
    isAuxiliary: !isMainThread,
    subagent,
    cost: usage.cost.total,
  });
}

function parseMessage(context: RowContext, message: Message): void {
  switch (message.role) {
    case "user": {
      const text = readContentText(message.content);
      const fields = { id: getEntryId(context), at: context.at };
      if (!text.startsWith("<skill ")) return context.emit({ kind: "prompt", ...fields, text });
      const [, name, args] = /^<skill name="([^"]*)".*?\n<\/skill>\n\n(.+)/s.exec(text) ?? [];
      if (args) context.emit({ kind: "slash_command", ...fields, text: `/skill:${name} ${args}` });
      return;
    }
    case "assistant":
      return parseAssistantMessage(context, message);
    case "toolResult":
      return parseToolResultMessage(context, message);
  }
}

function parseAssistantMessage(context: RowContext, message: Message): void {
  const { at, state, emit } = context;
  const id = getEntryId(context);
  parseUsage(context, message, { isMainThread: true });
  const { content } = message;
  if (hasContentText(content)) {
    emit({
      kind: "assistant_text",
      id,
      at,
      readText: (endLength) => readContentText(content, endLength),
    });
  }
  // A result has only the id of its call, so the parser state keeps the call's arguments until then.
  const pendingCalls: JsonObject[] = [];
  content.forEach((block) => {
    if (block.type === "toolCall") pendingCalls.push(parseCall(context, block));
  });
  state.calls = pendingCalls;
  if (message.stopReason === "aborted") emit({ kind: "interruption", id, at });
}

function parseToolResultMessage(context: RowContext, message: Message): void {
  parseResult(context, findPendingCall(context.state, message.toolCallId), {
    isError: message.isError === true,
    output: () => readContentText(message.content),
    diff: message.details.diff,
  });
  message.nestedCalls.calls.forEach((call) => {
    parseResult(context, parseCall(context, call), {
      isError: call.status === "error",
      output: () => call.error.read(),
    });
  });
  // Pi has no subagents of its own. A tool that runs one reports the usage in its result.
  if (!message.usage.isPresent) return;
  parseUsage(context, message, { isMainThread: false, subagent: { id: message.toolCallId, name: message.toolName } });
}

/** `state.calls` is an array, or in a cursor stored by an earlier release an object with the same values. */
function findPendingCall(state: JsonObject, toolCallId: string): JsonObject {
  const calls = Array.isArray(state.calls) ? state.calls : Object.values(toObject(state.calls));
  return toObject(calls.findLast((call) => {
    const id = toText(toObject(call).id);
    return id.slice(id.indexOf(" ") + 1) === toolCallId;
  }));
}

/** Emits the call, and returns what `parseResult` needs of it, in the form that the parser state stores. */
function parseCall(context: RowContext, call: ObjectView<typeof CALL_SCHEMA>): JsonObject {
  const { at, state, emit } = context;
  const id = `${getEntryId(context)} ${call.id}`;
  const { name: tool, arguments: input } = call;
  emit({ kind: "call", id, at, tool, readInput: () => normalizeToolInput(tool, input, toText(state.cwd)) });
  return { id, tool, path: input.path, lines: input.content.countLines() };
}

function classifyResult(errorMessage: string): ToolOutcome {
  if (errorMessage.startsWith(DENIAL_PREFIX)) return "denied";
  return /\baborted\W*$/i.test(errorMessage.slice(-40)) ? "interrupted" : classifyToolError(errorMessage);
}

function parseResult({ at, state, emit }: RowContext, call: JsonObject, { isError, output, diff }: ToolResult): void {
  const id = toText(call.id);
  if (isError) {
    const outcome = classifyResult(output());
    return emit({ kind: "result", id, at, outcome, readOutput: output });
  }
  emit({ kind: "result", id, at, outcome: "ok", readOutput: output });
  const action = FILE_ACTIONS.get(call.tool);
  if (!action || !call.path) return;
  const path = resolve(toText(state.cwd) || "/", toText(call.path));
  const added = action === "created" ? toCount(call.lines) : diff?.countLines("+") ?? 0;
  const removed = action === "created" ? 0 : diff?.countLines("-") ?? 0;
  emit({ kind: "file", id, at, path, action, added, removed });
}
