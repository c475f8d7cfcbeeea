import type { FileAction, ToolInput, ToolOutcome } from "../../core/agent/entry.ts";
import type { RowStore } from "../../core/transcripts/jsonl_reader.ts";
import { classifyToolError, ERROR_END_LENGTH } from "../../core/transcripts/tool_errors.ts";
import { isObject, toArray, toCount, toObject, toText } from "../../core/util/json.ts";
import type { RowContext } from "./row_schema.ts";
import { normalizeToolInput, toToolArguments } from "./tool_input.ts";

const FILE_ACTIONS = new Map<string, FileAction>([["create", "created"], ["delete", "deleted"]]);
const FILE_TOOL = /^(?:view|create|edit|str_replace_editor|apply_patch)$/;

/** Emits a call, and stores what its result needs. A provider may reuse a `toolCallId`, so the row id identifies it. */
export function parseToolStart({ id, at, data, state, emit }: RowContext): void {
  const { toolName: tool, toolCallId } = data;
  const readInput = (): ToolInput => normalizeToolInput(tool, toToolArguments(data.arguments), toText(state.cwd));
  emit({ kind: "call", id, at, tool, readInput });
  const { access, paths } = FILE_TOOL.test(tool) ? readInput() : {};
  state.calls = { ...toObject(state.calls), [toolCallId]: { id, tool, access, paths } };
}

/** Stores where the text is that the user typed when rejecting a call. */
export function parsePermissionResult({ data, state }: RowContext, rows: RowStore): void {
  const call = toObject(state.calls)[data.toolCallId];
  if (isObject(call) && data.result.kind === "denied-interactively-by-user") call.rejectionRange = rows.getRange();
}

export function parseToolResult(context: RowContext, rows: RowStore): void {
  const { at, data, state, emit } = context;
  const calls = toObject(state.calls);
  const call = toObject(calls[data.toolCallId]);
  delete calls[data.toolCallId];
  const id = toText(call.id) || context.id;
  const readOutput = (): string => data.error.message.read() || data.result.content.read();
  if (call.rejectionRange) {
    const [offset, byteCount] = toArray(call.rejectionRange);
    const row = rows.readRow([toCount(offset), toCount(byteCount)]);
    const text = toText(toObject(toObject(row.data).result).feedback);
    const reason = text ? { id: toText(row.id), text } : undefined;
    return emit({ kind: "result", id, at, outcome: "rejected", reason, readOutput });
  }
  const outcome = classifyResult(data, toText(call.tool));
  emit({ kind: "result", id, at, outcome, readOutput });
  if (outcome !== "ok") return;

  const files: { path: string; action: FileAction }[] = [];
  data.fileEdits.forEach(({ path, kind }) => files.push({ path, action: FILE_ACTIONS.get(kind) ?? "changed" }));
  if (!files.length) {
    const action = call.access === "read" ? "read" : FILE_ACTIONS.get(toText(call.tool)) ?? "changed";
    files.push(...toArray(call.paths).map((path) => ({ path: toText(path), action })));
  }
  // The line counts are those of the whole call.
  const { linesAdded, linesRemoved } = data.toolTelemetry.metrics;
  files.forEach((file, index) =>
    emit(
      index
        ? { kind: "file", id: `${id} ${index}`, at, ...file, added: 0, removed: 0 }
        : { kind: "file", id, at, ...file, added: linesAdded, removed: linesRemoved },
    )
  );
}

function classifyResult({ success, error, result, shellExecution }: RowContext["data"], tool: string): ToolOutcome {
  if (success === false) {
    const { code } = error;
    if (code === "denied" || code === "rejected" || code === "timeout") return code;
    return classifyToolError(error.message.read(ERROR_END_LENGTH));
  }
  if (shellExecution.exitCode === 0 || tool !== "bash" && tool !== "powershell") return "ok";
  // `success` is true for any exit code. Versions without `shellExecution` have the code only in the output.
  const output = result.content.read(ERROR_END_LENGTH);
  if (!shellExecution.exitCode && !/with exit code -?[1-9]\d*>\s*$/.test(output.slice(-60))) return "ok";
  return classifyToolError(`${output}\nexit code 1`);
}
