import type { EmitEntry } from "../../core/transcripts/jsonl_reader.ts";
import type { ObjectView } from "../../core/transcripts/row_view.ts";
import type { JsonObject } from "../../core/util/json.ts";

const USAGE_SCHEMA = {
  model: "symbol",
  inputTokens: "count",
  outputTokens: "count",
  cacheReadTokens: "count",
  cacheWriteTokens: "count",
  maxPromptTokens: "count",
  isByok: "value",
  interactionType: "symbol",
} as const;

export const ROW_SCHEMA = {
  type: "symbol",
  id: "string",
  timestamp: "time",
  agentId: "string",
  data: {
    sessionId: "string",
    copilotVersion: "string",
    startTime: "time",
    context: { cwd: "string", branch: "string", repository: "string", repositoryHost: "string" },
    cwd: "string",
    branch: "string",
    content: "text",
    source: "string",
    isAutopilotContinuation: "value",
    agentName: "string",
    reason: "string",
    usage: USAGE_SCHEMA,
    modelMetrics: { "*": { usage: USAGE_SCHEMA } },
    compactionTokensUsed: USAGE_SCHEMA,
    preCompactionTokens: "count",
    postCompactionTokens: "count",
    trigger: "string",
    success: "value",
    toolCallId: "string",
    parentToolCallId: "string",
    toolName: "symbol",
    arguments: "value",
    result: { content: "text", kind: "string", feedback: "text" },
    error: { message: "text", code: "string" },
    shellExecution: { exitCode: "value" },
    fileEdits: [{ path: "string", kind: "string" }],
    toolTelemetry: { metrics: { linesAdded: "count", linesRemoved: "count" } },
  },
} as const;

export type Row = ObjectView<typeof ROW_SCHEMA>;
export type Usage = ObjectView<typeof USAGE_SCHEMA>;

export interface RowContext {
  id: string;
  at: number;
  /** Empty for a row of the main conversation. */
  agentId: string;
  data: Row["data"];
  state: JsonObject;
  emit: EmitEntry;
}
