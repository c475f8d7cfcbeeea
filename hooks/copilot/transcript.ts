import type { EmitEntry, RowFormat, RowStore } from "../../core/transcripts/jsonl_reader.ts";
import { type JsonObject, toCount, toObject } from "../../core/util/json.ts";
import { isSubagentWork } from "../common/subagent_entries.ts";
import { updateWorkingDirectory } from "../common/working_directory.ts";
import { type Row, ROW_SCHEMA, type RowContext } from "./row_schema.ts";
import { parsePermissionResult, parseToolResult, parseToolStart } from "./tool_calls.ts";
import { emitReply, parseShutdownTotals, parseUsageRecord } from "./usage.ts";
import { extractTypedText } from "./user_text.ts";

/** The rows of a Copilot CLI `events.jsonl`, which also has those of the session's subagents. */
export const COPILOT_ROW_FORMAT: RowFormat<typeof ROW_SCHEMA> = { schema: ROW_SCHEMA, parseRow };

function parseRow(row: Row, state: JsonObject, emitUnfiltered: EmitEntry, rows: RowStore): void {
  const { type, id, agentId, data } = row;
  const at = row.timestamp;
  if (type === "session.start") return parseSessionStart({ id, at, agentId, data, state, emit: emitUnfiltered });
  // A fork begins with its parent's rows, which are older than its start. They only update the parser state.
  const isCopied = at < toCount(state.copiedUntil);
  if (!isCopied) state.copiedUntil = 0;
  const isSubagentRow = Boolean(agentId || data.parentToolCallId);
  const emit: EmitEntry = (entry) => {
    if (!isCopied && (!isSubagentRow || isSubagentWork(entry))) emitUnfiltered(entry);
  };
  const context: RowContext = { id, at, agentId, data, state, emit };
  switch (type) {
    case "session.resume":
    case "session.context_changed": {
      const { cwd, branch } = type === "session.resume" ? data.context : data;
      if (branch) emit({ kind: "metadata", metadata: { branch } });
      return isCopied ? undefined : updateWorkingDirectory(cwd, state, emit);
    }
    case "user.message": {
      const isGenerated = data.source && data.source !== "user" || data.isAutopilotContinuation === true;
      const text = isGenerated ? undefined : extractTypedText(data.content.read());
      return text === undefined ? undefined : emit({ kind: "prompt", id, at, text });
    }
    case "assistant.message":
      if (data.content.isEmpty) return;
      return emit({ kind: "assistant_text", id, at, readText: (endLength) => data.content.read(endLength) });
    case "tool.execution_start":
      return parseToolStart(context);
    case "permission.completed":
      return parsePermissionResult(context, rows);
    case "tool.execution_complete":
      return parseToolResult(context, rows);
    case "subagent.started":
      state.subagentNames = { ...toObject(state.subagentNames), [agentId]: data.agentName };
      return;
    case "abort":
      return /^(?:user|remote)/.test(data.reason) ? emit({ kind: "interruption", id, at }) : undefined;
    case "session.usage_record":
      return parseUsageRecord(context);
    case "session.compaction_complete":
      return parseCompaction(context);
    case "session.shutdown":
      return parseShutdownTotals(context);
  }
}

function parseSessionStart({ at, data, state, emit }: RowContext): void {
  const { cwd, branch, repository, repositoryHost } = data.context;
  state.copiedUntil = data.startTime;
  const metadata = {
    id: data.sessionId,
    cwd,
    remoteUrl: repository && repositoryHost ? `https://${repositoryHost}/${repository}` : undefined,
    branch: branch || undefined,
    agentVersion: data.copilotVersion,
    firstRowAt: at,
  };
  emit({ kind: "metadata", metadata });
  updateWorkingDirectory(cwd, state, emit);
}

/** A compaction's usage is in no usage record, and not in the totals at exit. */
function parseCompaction(context: RowContext): void {
  const { id, at, data, emit } = context;
  emitReply(context, data.compactionTokensUsed, { isAuxiliary: true });
  if (data.success === false) return;
  emit({
    kind: "compaction",
    id,
    at,
    isAutomatic: data.trigger === "threshold",
    tokensBefore: data.preCompactionTokens,
    tokensAfter: data.postCompactionTokens,
  });
}
