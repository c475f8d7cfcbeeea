// A tool call has up to three rows: the model's call and its output, which are response items, and a completed item or
// legacy end event. All give the same call id, and a later outcome replaces an earlier one.
import { resolve } from "@std/path";
import type { FileAction, ToolInput, ToolOutcome } from "../../core/agent/entry.ts";
import { type JsonObject, toObject, toText } from "../../core/util/json.ts";
import { classifyToolError, ERROR_END_LENGTH } from "../../core/transcripts/tool_errors.ts";
import type { TextView } from "../../core/transcripts/row_view.ts";
import { readContentText } from "../common/message_content.ts";
import { createPathInput, type ToolArguments } from "../common/tool_input.ts";
import { decodePath } from "./paths.ts";
import { type CallEnd, createRowId, type RowContext } from "./row_schema.ts";
import { normalizeToolInput } from "./tool_input.ts";

/** The exit code is within this many characters of the start of a call's output, or half as many of its end. */
const OUTPUT_HEADER_LENGTH = 200;

/** The tool name for each type of item that is a call. It is empty where the item has its own. */
const TOOL_NAMES = new Map([
  ["CommandExecution", "exec_command"],
  ["FileChange", "apply_patch"],
  ["WebSearch", "web_search"],
  ["ImageView", "view_image"],
  ["McpToolCall", ""],
  ["DynamicToolCall", ""],
  ["CollabAgentToolCall", ""],
]);

/** The type of item that the migration converts each legacy event to. */
const LEGACY_ITEM_TYPES = new Map([
  ["exec_command_end", "CommandExecution"],
  ["patch_apply_end", "FileChange"],
  ["web_search_end", "WebSearch"],
  ["mcp_tool_call_end", "McpToolCall"],
  ["dynamic_tool_call_response", "DynamicToolCall"],
]);

/** Code mode's script runner and its poll. The calls that a script makes have completed items of their own. */
const CODE_MODE_TOOLS = ["exec", "wait"];

/** Matches the start of the output of a call that a hook or an execution policy denied. */
const DENIAL = /^(?:(?:Command|Tool call) blocked by PreToolUse hook: |\w+ failed\b.*` rejected: )/;
const SCRIPT_FAILURE = "Script failed";
/** Matches the error that ends a script when a hook denies one of its calls. */
const SCRIPT_DENIAL = /(?:Command|Tool call) blocked by PreToolUse hook: .*?(?:\. (?:Command: (.*)|Tool: (\S+))|$)/s;

/** The key is a call id that awaits its output, or a running process. `callId` is the call that gets the outcome. */
type PendingCall = [key: string, callId: string];

function getPendingCalls(state: JsonObject): PendingCall[] {
  return Array.isArray(state.pendingCalls) ? state.pendingCalls : state.pendingCalls = [];
}

function findPendingCall(state: JsonObject, key: string): string | undefined {
  return getPendingCalls(state).findLast((call) => call[0] === key)?.[1];
}

function removePendingCall(state: JsonObject, callId: string): void {
  state.pendingCalls = getPendingCalls(state).filter((call) => call[1] !== callId);
}

/** Some providers number their call ids, so an id is unique only within its thread. */
function createCallId(context: RowContext, nativeId: string): string {
  return nativeId ? `${toText(context.state.thread)} ${nativeId}` : createRowId(context);
}

/** A web search has a response item, a completed item or both, with no common id. Returns true for the second row. */
function matchWebSearch(state: JsonObject, step: 1 | -1): boolean {
  const balance = Number(state.searchBalance ?? 0);
  state.searchBalance = balance + step;
  return balance * step < 0;
}

export function parseCompletedCall(context: RowContext): void {
  const { item } = context.payload;
  const id = emitFinishedCall(context, item.type, item.id, item);
  if (id) emitResult(context, id, item);
}

export function parseLegacyCallEnd(context: RowContext): void {
  const { payload } = context;
  const itemType = LEGACY_ITEM_TYPES.get(payload.type);
  if (!itemType) return;
  const { result } = payload;
  const id = emitFinishedCall(context, itemType, payload.call_id, payload);
  const isMcpError = !result.Err.isEmpty || result.Ok.isError === true;
  if (id) emitResult(context, id, payload, isMcpError ? result.Err : undefined);
}

/** Returns the id of the emitted call, or undefined if `itemType` is no call or repeats one. */
function emitFinishedCall(
  context: RowContext,
  itemType: string,
  nativeId: string,
  call: CallEnd,
): string | undefined {
  const { payload: { invocation }, at, state, emit } = context;
  const toolName = TOOL_NAMES.get(itemType);
  if (toolName === undefined || itemType === "WebSearch" && matchWebSearch(state, 1)) return undefined;
  const id = createCallId(context, nativeId);
  removePendingCall(state, id);
  const target = invocation.isPresent ? invocation : call;
  const tool = toolName || (target.server ? `mcp__${target.server}__${target.tool}` : target.tool);
  emit({ kind: "call", id, at, tool, readInput: () => readFinishedCallInput(tool, call, toText(state.cwd)) });
  return id;
}

function readFinishedCallInput(tool: string, call: CallEnd, cwd: string): ToolInput {
  if (tool !== "apply_patch") return normalizeToolInput(tool, call, cwd);
  const paths: string[] = [];
  call.changes.forEach((change, path) => paths.push(decodePath(path), decodePath(change.move_path)));
  return createPathInput("edit", paths, cwd);
}

/** A function call has its arguments as JSON text, a custom tool call has free text, and a local shell call an action. */
function readModelArguments(payload: RowContext["payload"]): ToolArguments {
  if (payload.arguments.isEmpty) return { input: payload.input.read(), command: payload.action.command };
  try {
    return toObject(JSON.parse(payload.arguments.read()));
  } catch {
    // The model wrote invalid JSON, so the tool did not run.
    return {};
  }
}

/** Parses a response item that is the model's own call or its output. Many legacy rollouts have no other record. */
export function parseModelCall(context: RowContext): void {
  const { payload, at, state, emit } = context;
  const { type } = payload;
  if (type.endsWith("_output")) return parseCallOutput(context);
  if (!type.endsWith("_call")) return;
  const nativeId = payload.call_id;
  const id = createCallId(context, nativeId || payload.id);
  const tool = payload.name || type.slice(0, -"_call".length);
  if (tool === "write_stdin") {
    // It polls a running command, whose exit code its output may contain.
    const processId = /"session_id":\s*"?(\d+)/.exec(payload.arguments.read())?.[1];
    const commandId = findPendingCall(state, `process ${processId}`);
    if (commandId) getPendingCalls(state).push([id, commandId]);
    return;
  }
  if (CODE_MODE_TOOLS.includes(tool) && !payload.namespace) return void (state.hasScripts = true);
  if (type === "web_search_call" && matchWebSearch(state, -1)) return;
  const readInput = (): ToolInput => normalizeToolInput(tool, readModelArguments(payload), toText(state.cwd));
  emit({ kind: "call", id, at, tool, readInput });
  // A tool that runs on the provider's server has no output row.
  if (nativeId) getPendingCalls(state).push([id, id]);
  else emitResult(context, id, payload);
}

/** Emits the outcome of a call that has no completed item yet. */
function parseCallOutput(context: RowContext): void {
  const { payload, at, state, emit } = context;
  const id = findPendingCall(state, createCallId(context, payload.call_id));
  if (!id) return state.hasScripts ? parseScriptDenial(context) : undefined;
  removePendingCall(state, id);
  const outputEnds = readContentText(payload.output, OUTPUT_HEADER_LENGTH);
  const header = outputEnds.slice(0, OUTPUT_HEADER_LENGTH);
  const processId = /^Process running with session ID (\d+)/m.exec(header)?.[1];
  if (processId) getPendingCalls(state).push([`process ${processId}`, id]);
  const hasFailed = /^(?:Process exited with code|Exit code:) [1-9]/m.test(header) ||
    /"exit_code":[1-9]/.test(outputEnds.slice(-OUTPUT_HEADER_LENGTH / 2));
  let outcome: ToolOutcome = DENIAL.test(outputEnds) ? "denied" : "ok";
  if (hasFailed && outcome === "ok") {
    outcome = classifyToolError(`Exit code 1\n${readContentText(payload.output, ERROR_END_LENGTH)}`);
  }
  emit({ kind: "result", id, at, outcome, readOutput: () => readContentText(payload.output) });
}

/** In code mode, a denied call has no row of its own. Only the script's error names it. */
function parseScriptDenial(context: RowContext): void {
  const { payload, at, state, emit } = context;
  if (!readContentText(payload.output, SCRIPT_FAILURE.length).startsWith(SCRIPT_FAILURE)) return;
  const [, error = ""] = readContentText(payload.output).split(/^Script error:/m);
  const [message, command = "", toolName] = SCRIPT_DENIAL.exec(error) ?? [];
  if (!message) return;
  const id = createCallId(context, payload.call_id);
  const tool = toolName ?? (command.startsWith("*** Begin Patch") ? "apply_patch" : "exec_command");
  const readInput = (): ToolInput => normalizeToolInput(tool, { command, input: command }, toText(state.cwd));
  emit({ kind: "call", id, at, tool, readInput });
  emit({ kind: "result", id, at, outcome: "denied", readOutput: () => message });
}

/** Emits the result of a finished call, and the files that it read or changed. */
function emitResult({ at, emit }: RowContext, id: string, call: CallEnd, mcpError?: TextView): void {
  const readOutput: TextView["read"] = (endLength) =>
    call.aggregated_output.read(endLength) || call.stderr.read(endLength) ||
    (mcpError ?? call.error.message).read(endLength);
  const outcome = mcpError ? classifyToolError(readOutput(ERROR_END_LENGTH)) : getOutcome(call, readOutput);
  emit({ kind: "result", id, at, outcome, readOutput });
  if (outcome !== "ok") return;

  const emitFile = (path: string, action: FileAction, added: number, removed: number): void =>
    emit({ kind: "file", id, at, path, action, added, removed });
  call.parsed_cmd.forEach(({ type, path }) => {
    if (type === "read" && path) emitFile(resolve(decodePath(call.cwd) || "/", decodePath(path)), "read", 0, 0);
  });
  call.changes.forEach(({ type, content, unified_diff: diff }, key) => {
    const path = decodePath(key);
    if (type === "add") emitFile(path, "created", content.countLines(), 0);
    else if (type === "delete") emitFile(path, "deleted", 0, content.countLines());
    else emitFile(path, "changed", diff.countLines("+"), diff.countLines("-"));
  });
}

function getOutcome({ status, exit_code: exitCode, success }: CallEnd, readOutput: TextView["read"]): ToolOutcome {
  if (status === "declined") return "rejected";
  if (exitCode) return classifyToolError(`Exit code ${exitCode}\n${readOutput(ERROR_END_LENGTH)}`);
  return status === "failed" || success === false ? classifyToolError(readOutput(ERROR_END_LENGTH)) : "ok";
}
