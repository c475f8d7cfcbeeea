import { DENIAL_PREFIX, TODO_STATUSES, type ToolOutcome } from "../../core/agent/entry.ts";
import { type JsonObject, toCount } from "../../core/util/json.ts";
import { classifyToolError } from "../../core/transcripts/tool_errors.ts";
import type { EmitEntry, RowFormat, RowStore } from "../../core/transcripts/jsonl_reader.ts";
import type { ListView, ObjectView, TextView } from "../../core/transcripts/row_view.ts";
import { CONTENT_SCHEMA, readContentText } from "../common/message_content.ts";
import { updateWorkingDirectory } from "../common/working_directory.ts";
import { discardRemovedPrompts, emitRemovedPrompts, parseQueueOperation, recordUserPrompt } from "./prompt_queue.ts";
import { normalizeToolInput, TOOL_INPUT_SCHEMA } from "./tool_input.ts";
import { MESSAGE_USAGE_SCHEMA, parseUsage, parseUsageTotal, USAGE_TOTAL_SCHEMA } from "./usage.ts";
import { extractSlashCommand, extractTypedText } from "./user_text.ts";

const BLOCK_SCHEMA = {
  type: "symbol",
  text: "text",
  id: "string",
  name: "symbol",
  input: TOOL_INPUT_SCHEMA,
  tool_use_id: "string",
  is_error: "value",
  content: CONTENT_SCHEMA,
} as const;

/** The fields that say who wrote a prompt. */
const ORIGIN_SCHEMA = { origin: { kind: "symbol" }, promptSource: "symbol", isMeta: "value" } as const;

/** The fields of a user or assistant row. A progress row wraps such a row of a subagent. */
const MESSAGE_ROW_SCHEMA = {
  ...ORIGIN_SCHEMA,
  type: "symbol",
  promptId: "string",
  isCompactSummary: "value",
  toolDenialKind: "string",
  toolCallEnded: "string",
  userFeedback: "string",
  requestId: "string",
  message: { ...MESSAGE_USAGE_SCHEMA, content: [BLOCK_SCHEMA] },
  toolUseResult: {
    type: "symbol",
    file: { filePath: "string" },
    filePath: "string",
    notebook_path: "string",
    plan: "value",
    content: "text",
    structuredPatch: [{ lines: ["text"] }],
    task: { id: "string", subject: "string" },
    taskId: "string",
    statusChange: { to: "string" },
  },
} as const;

const ROW_SCHEMA = {
  ...MESSAGE_ROW_SCHEMA,
  ...USAGE_TOTAL_SCHEMA,
  uuid: "string",
  timestamp: "time",
  isSidechain: "value",
  sessionId: "string",
  cwd: "symbol",
  gitBranch: "symbol",
  version: "string",
  entrypoint: "string",
  subtype: "symbol",
  operation: "symbol",
  compactMetadata: { trigger: "string", preTokens: "count", postTokens: "count" },
  agentId: "string",
  attributionAgent: "symbol",
  aiTitle: "string",
  customTitle: "string",
  data: { type: "symbol", agentId: "string", message: MESSAGE_ROW_SCHEMA },
  attachment: {
    ...ORIGIN_SCHEMA,
    type: "symbol",
    commandMode: "string",
    prompt: CONTENT_SCHEMA,
    content: ["text"],
    response: { hookSpecificOutput: { additionalContext: "string" } },
  },
} as const;

type Row = ObjectView<typeof ROW_SCHEMA>;
type MessageRow = ObjectView<typeof MESSAGE_ROW_SCHEMA>;

interface RowContext {
  row: Row;
  at: number;
  isSubagent: boolean;
  state: JsonObject;
  rows: RowStore;
  emit: EmitEntry;
}

const REJECTION_PREFIX = "The user doesn't want to";
const INTERRUPTION_PREFIX = "[Request interrupted by user";
/** Claude Code writes this in place of a typed reason when the user chooses to discuss a question. */
const CLARIFICATION_PREFIX = "The user wants to clarify";
/** Matches a denial by a hook or a permission rule, for versions without `toolDenialKind`. */
const DENIAL =
  /^(?:PreToolUse:\S+ hook (?:blocking )?error|Hook PreToolUse:\S+ denied|Permission to use .* has been denied\.$)/s;
/** Claude Code adds this text block to the result of a tool search. */
const TOOL_LOADED_TEXT = "Tool loaded.";
const REASON_MARKER = "the user said:";

/** The rows of a Claude Code transcript, of any version since 2.0. */
export const CLAUDE_ROW_FORMAT: RowFormat<typeof ROW_SCHEMA> = { schema: ROW_SCHEMA, parseRow };

function parseRow(row: Row, state: JsonObject, emit: EmitEntry, rows: RowStore): void {
  const at = row.timestamp || toCount(state.at);
  state.at = at;
  state.opened ||= at;
  const { cwd } = row;
  // Another agent's header row may have a `cwd` too, and must yield no entry here.
  if (cwd && (cwd !== state.cwd || row.gitBranch !== state.branch) && (row.uuid || row.sessionId)) {
    if (state.branch !== row.gitBranch) parseMetadata(row, state, emit);
    updateWorkingDirectory(cwd, state, emit);
  }
  const context: RowContext = { row, at, isSubagent: row.isSidechain === true, state, rows, emit };
  switch (row.type) {
    case "attachment":
      return context.isSubagent ? undefined : parseAttachment(context);
    case "progress":
      if (row.data.type === "agent_progress") {
        parseMessageRow({ row, at, isSubagent: true, state, rows, emit }, row.data.message);
      }
      return;
    case "system":
      if (row.subtype === "compact_boundary" && !context.isSubagent) parseCompaction(context);
      return;
    case "custom-title":
    case "ai-title":
      return parseTitle(row, state, emit);
    case "queue-operation":
      return parseQueueOperation(context, row.operation);
    case "cost-state":
      return emit(parseUsageTotal(row));
    default:
      return parseMessageRow(context, row);
  }
}

function getRowId({ row, at }: RowContext): string {
  return row.uuid || `${at}`;
}

function parseMetadata(row: Row, state: JsonObject, emit: EmitEntry): void {
  const { cwd, gitBranch: branch } = row;
  state.branch = branch;
  const attended = !row.entrypoint.startsWith("sdk");
  emit({
    kind: "metadata",
    metadata: {
      id: row.sessionId,
      cwd,
      branch,
      agentVersion: row.version,
      firstRowAt: toCount(state.opened),
      attended,
    },
  });
}

/** The title that the user chose takes precedence over a generated one. */
function parseTitle({ customTitle, aiTitle }: Row, state: JsonObject, emit: EmitEntry): void {
  if (customTitle) state.hasCustomTitle = true;
  const title = state.hasCustomTitle ? customTitle : aiTitle;
  if (title) emit({ kind: "metadata", metadata: { title } });
}

function parseMessageRow(context: RowContext, row: MessageRow): void {
  const { type } = row;
  if (type === "assistant") parseAssistantRow(context, row);
  else if (type === "user") parseUserRow(context, row);
}

function parseAssistantRow(context: RowContext, { message, requestId }: MessageRow): void {
  const { row, at, isSubagent, state, emit } = context;
  const subagent = isSubagent
    ? { id: row.agentId || row.data.agentId, name: row.attributionAgent || undefined }
    : undefined;
  if (!isSubagent) emitRemovedPrompts(context);
  parseUsage(message, { rowId: getRowId(context), requestId, at, subagent, state, emit });
  message.content.forEach((block) => {
    const { type } = block;
    if (type === "tool_use") {
      const tool = block.name;
      emit({ kind: "call", id: block.id, at, tool, readInput: () => normalizeToolInput(tool, block.input, row.cwd) });
    } else if (type === "text" && !isSubagent) {
      emit({
        kind: "assistant_text",
        id: getRowId(context),
        at,
        readText: (endLength) => block.text.read(endLength),
      });
    }
  });
}

function parseUserRow(context: RowContext, row: MessageRow): void {
  const { content } = row.message;
  if (!context.isSubagent) context.state.hasNewInput = true;
  let hasToolResult = false;
  let hasText = false;
  content.forEach((block) => {
    hasText ||= !block.text.isEmpty && block.text.read(TOOL_LOADED_TEXT.length) !== TOOL_LOADED_TEXT;
    if (block.type !== "tool_result") return;
    hasToolResult = true;
    parseToolResult(context, row, block);
  });
  if (hasToolResult && !hasText || context.isSubagent || row.isMeta || row.isCompactSummary) return;
  const message = readContentText(content);
  if (message.startsWith(INTERRUPTION_PREFIX)) {
    return context.emit({ kind: "interruption", id: getRowId(context), at: context.at });
  }
  const text = parsePrompt(context, row, message);
  if (text !== undefined) recordUserPrompt(context, text, { startsTurn: !hasToolResult });
  if (!hasToolResult) context.state.messageId = undefined;
}

/** Emits and returns the text that the user typed, if any. */
function parsePrompt(
  context: RowContext,
  source: ObjectView<typeof ORIGIN_SCHEMA>,
  message: string,
): string | undefined {
  if ((source.origin.kind || "human") !== "human" || source.promptSource === "system") return undefined;
  const { row, at, emit } = context;
  const commandLine = extractSlashCommand(message);
  if (commandLine) emit({ kind: "slash_command", id: getRowId(context), at, text: commandLine });
  const text = extractTypedText(message);
  if (text !== undefined) emit({ kind: "prompt", id: getRowId(context), at, text, turn: row.promptId || undefined });
  return text;
}

function parseAttachment(context: RowContext): void {
  const { row: { attachment }, emit } = context;
  switch (attachment.type) {
    case "queued_command":
      if ((attachment.commandMode || "prompt") === "prompt" && !attachment.isMeta) {
        parsePrompt(context, attachment, readContentText(attachment.prompt));
      }
      return discardRemovedPrompts(context);
    case "async_hook_response":
      return emit({ kind: "hook_context", readText: () => attachment.response.hookSpecificOutput.additionalContext });
    case "hook_additional_context":
      return emit({ kind: "hook_context", readText: () => joinTexts(attachment.content) });
  }
}

function joinTexts(list: ListView<TextView>): string {
  const texts: string[] = [];
  list.forEach((text) => texts.push(text.read()));
  return texts.join("\n");
}

function parseCompaction(context: RowContext): void {
  const { row, at, emit } = context;
  const { trigger, preTokens: before, postTokens: after } = row.compactMetadata;
  emit({
    kind: "compaction",
    id: getRowId(context),
    at,
    isAutomatic: trigger === "auto",
    tokensBefore: before,
    tokensAfter: after,
  });
}

function parseToolResult(context: RowContext, row: MessageRow, block: ObjectView<typeof BLOCK_SCHEMA>): void {
  const { at, emit } = context;
  const id = block.tool_use_id;
  const output = (): string => readContentText(block.content);
  if (block.is_error !== true) {
    emit({ kind: "result", id, at, outcome: "ok", readOutput: output });
    parseTaskChange(context, row);
    return parseFileAccess(context, row, id);
  }

  const message = output();
  const isRejected = row.toolDenialKind === "user-rejected" || message.startsWith(REJECTION_PREFIX);
  const isInterrupted = row.toolCallEnded === "stopped_during_run" || message.includes(INTERRUPTION_PREFIX);
  let outcome: ToolOutcome = "interrupted";
  if (row.toolDenialKind === "permission-rule" || DENIAL.test(message) || message.startsWith(DENIAL_PREFIX)) {
    outcome = "denied";
  } else if (!isInterrupted) outcome = isRejected ? "rejected" : classifyToolError(message);
  const text = isRejected ? row.userFeedback || extractRejectionReason(message) : "";
  const reason = text && !text.startsWith(CLARIFICATION_PREFIX) ? { id: getRowId(context), text } : undefined;
  emit({ kind: "result", id, at, outcome, readOutput: output, reason });
}

function extractRejectionReason(message: string): string {
  const index = message.indexOf(REASON_MARKER);
  return index < 0 ? "" : message.slice(index + REASON_MARKER.length).trim();
}

/** TaskCreate and TaskUpdate change one item of the todo list, and only their result has its id. */
function parseTaskChange({ emit }: RowContext, { toolUseResult: result }: MessageRow): void {
  const { task, statusChange } = result;
  if (task.id) emit({ kind: "todo_change", todoId: task.id, text: task.subject });
  if (!statusChange.isPresent) return;
  const status = [...TODO_STATUSES, "deleted" as const].find((status) => status === statusChange.to);
  if (status) emit({ kind: "todo_change", todoId: result.taskId, status });
}

function parseFileAccess({ at, emit }: RowContext, { toolUseResult: result }: MessageRow, id: string): void {
  const readPath = result.file.filePath;
  if (readPath) return emit({ kind: "file", id, at, path: readPath, action: "read", added: 0, removed: 0 });
  const path = result.filePath || result.notebook_path;
  if (!path || result.plan !== undefined) return;
  if (result.type === "create") {
    return emit({ kind: "file", id, at, path, action: "created", added: result.content.countLines(), removed: 0 });
  }
  let added = 0;
  let removed = 0;
  result.structuredPatch.forEach((hunk) =>
    hunk.lines.forEach((line) => {
      added += line.countLines("+");
      removed += line.countLines("-");
    })
  );
  // The result of a tool that only inspects a file, such as LSP, has a `filePath` too.
  if (!added && !removed && result.type !== "update" && !result.notebook_path) return;
  emit({ kind: "file", id, at, path, action: "changed", added, removed });
}
