import { type Subagent, TOKEN_TYPES, type Tokens, type TranscriptEntry } from "../../core/agent/entry.ts";
import type { EmitEntry } from "../../core/transcripts/jsonl_reader.ts";
import type { ObjectView } from "../../core/transcripts/row_view.ts";
import { type JsonObject, toCount, toText } from "../../core/util/json.ts";

const TOKENS_SCHEMA = {
  input_tokens: "count",
  output_tokens: "count",
  cache_creation_input_tokens: "count",
  cache_read_input_tokens: "count",
  cache_creation: { ephemeral_1h_input_tokens: "count" },
} as const;

/** The fields of an assistant message that determine its cost. */
export const MESSAGE_USAGE_SCHEMA = {
  id: "string",
  model: "symbol",
  stop_reason: "value",
  usage: {
    ...TOKENS_SCHEMA,
    speed: "symbol",
    inference_geo: "symbol",
    server_tool_use: { web_search_requests: "count" },
    iterations: [{ ...TOKENS_SCHEMA, type: "symbol", model: "symbol" }],
  },
} as const;

/** The fields of a `cost-state` row. */
export const USAGE_TOTAL_SCHEMA = {
  modelUsage: {
    "*": {
      inputTokens: "count",
      outputTokens: "count",
      cacheCreationInputTokens: "count",
      cacheReadInputTokens: "count",
      webSearchRequests: "count",
      costUSD: "count",
    },
  },
  totalCostUSD: "count",
  hasUnknownModelCost: "value",
  startTime: "count",
} as const;

/** Anthropic's message ids have 28 characters. A much shorter one is a gateway's constant or counter. */
const MIN_UNIQUE_ID_LENGTH = 20;
/** Bedrock and Vertex AI have unique message ids, but no request id. */
const CLOUD_MESSAGE_ID = /^msg_(?:bdrk|vrtx)_/;

interface UsageContext {
  rowId: string;
  requestId: string;
  at: number;
  subagent?: Subagent;
  state: JsonObject;
  emit: EmitEntry;
}

/** Emits the reply of one assistant row, and one more for each time that it consulted an advisor. */
export function parseUsage(message: ObjectView<typeof MESSAGE_USAGE_SCHEMA>, context: UsageContext): void {
  const { at, subagent, state, emit } = context;
  const { usage } = message;
  const tokens = readTokens(usage);
  const id = getReplyId(message.id, tokens, context);
  const { speed, inference_geo: geo } = usage;
  const region = geo && geo !== "not_available" ? geo : undefined;
  // Some versions write the final count without a stop reason. It is then higher than in the reply's previous row.
  const hasOutputIncreased = tokens.output > toCount(state.lastOutput) && id === state.lastReplyId;
  state.lastReplyId = id;
  state.lastOutput = tokens.output;
  emit({
    kind: "reply",
    id,
    at,
    model: message.model,
    tokens,
    longCacheTokens: usage.cache_creation.ephemeral_1h_input_tokens,
    tier: speed && speed !== "standard" ? speed : undefined,
    region,
    webSearchCount: usage.server_tool_use.web_search_requests,
    isOutputPartial: message.stop_reason === null && !hasOutputIncreased,
    isAuxiliary: subagent !== undefined,
    subagent,
  });
  let advisorCount = 0;
  usage.iterations.forEach((iteration) => {
    if (iteration.type !== "advisor_message") return;
    emit({
      kind: "reply",
      id: `${id} advisor ${advisorCount++}`,
      at,
      model: iteration.model,
      tokens: readTokens(iteration),
      longCacheTokens: iteration.cache_creation.ephemeral_1h_input_tokens,
      region,
      isAuxiliary: true,
      subagent,
    });
  });
}

function readTokens(usage: ObjectView<typeof TOKENS_SCHEMA>): Tokens {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cache_write: usage.cache_creation_input_tokens,
    cache_read: usage.cache_read_input_tokens,
  };
}

/** Returns an id that is equal in all rows and copies of one response, even if a gateway reuses `messageId`. */
function getReplyId(messageId: string, tokens: Tokens, { rowId, requestId, subagent, state }: UsageContext): string {
  if (requestId) return messageId.length < MIN_UNIQUE_ID_LENGTH ? `${messageId} ${requestId}` : messageId;
  if (!messageId) return rowId;
  if (CLOUD_MESSAGE_ID.test(messageId)) return messageId;
  const inputTokens = tokens.input + tokens.cache_write + tokens.cache_read;
  // Progress rows interleave the replies of several subagents, and have row ids of their own.
  if (subagent) return `${messageId} ${inputTokens}`;
  // A tool result may lie between the rows of one response. It starts a new one only if the input count has changed.
  if (messageId !== state.messageId || state.hasNewInput && inputTokens !== state.inputTokens) state.firstRowId = rowId;
  state.messageId = messageId;
  state.inputTokens = inputTokens;
  state.hasNewInput = false;
  return `${messageId} ${toText(state.firstRowId)}`;
}

export function parseUsageTotal(row: ObjectView<typeof USAGE_TOTAL_SCHEMA>): TranscriptEntry {
  const tokens = { input: 0, output: 0, cache_write: 0, cache_read: 0 };
  const models = new Map<string, { tokens: Tokens; cost: number; webSearchCount: number }>();
  row.modelUsage.forEach((usage, model) => {
    const modelTokens = {
      input: usage.inputTokens,
      output: usage.outputTokens,
      cache_write: usage.cacheCreationInputTokens,
      cache_read: usage.cacheReadInputTokens,
    };
    for (const type of TOKEN_TYPES) tokens[type] += modelTokens[type];
    models.set(model, { tokens: modelTokens, cost: usage.costUSD, webSearchCount: usage.webSearchRequests });
  });
  const costs = row.hasUnknownModelCost ? {} : { cost: row.totalCostUSD, models: Object.fromEntries(models) };
  return { kind: "usage_total", tokens, ...costs, startedAt: row.startTime || undefined };
}
