// Copilot CLI's `cost` is a billing multiplier and its credits are not dollars, so only tokens are read.
import { sumTokens, TOKEN_TYPES, type Tokens } from "../../core/agent/entry.ts";
import { toCount, toObject, toText } from "../../core/util/json.ts";
import type { RowContext, Usage } from "./row_schema.ts";

/** The provider of a reply that the user's own endpoint served, and not GitHub. */
export const CUSTOM_PROVIDER = "byok";

function toTokens({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Usage): Tokens {
  return {
    input: Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens),
    output: outputTokens,
    cache_write: cacheWriteTokens,
    cache_read: cacheReadTokens,
  };
}

/** Emits the usage of one request. `isAuxiliary` is true for a request outside the conversation. */
export function emitReply(
  { id, at, agentId, state, emit }: RowContext,
  usage: Usage,
  { isAuxiliary }: { isAuxiliary: boolean },
): void {
  const tokens = toTokens(usage);
  if (!sumTokens(tokens)) return;
  const subagent = agentId
    ? { id: agentId, name: toText(toObject(state.subagentNames)[agentId]) || undefined }
    : undefined;
  const provider = usage.isByok === true ? CUSTOM_PROVIDER : undefined;
  emit({
    kind: "reply",
    id,
    at,
    model: usage.model,
    provider,
    tokens,
    isAuxiliary: isAuxiliary || Boolean(subagent),
    subagent,
  });
}

export function parseUsageRecord(context: RowContext): void {
  const { agentId, data: { usage }, state, emit } = context;
  const isAuxiliary = /^conversation-(?:background|compaction|sampling)$/.test(usage.interactionType);
  state.hasUsageRecords = true;
  if (!agentId && !isAuxiliary && usage.maxPromptTokens) {
    emit({ kind: "context_window", tokens: usage.maxPromptTokens });
  }
  emitReply(context, usage, { isAuxiliary });
}

/** Versions without usage records have only the totals at each exit. They are cumulative, unless they decrease. */
export function parseShutdownTotals({ id, at, data, state, emit }: RowContext): void {
  if (state.hasUsageRecords) return;
  const totalsByModel = { ...toObject(state.totalsByModel) };
  state.totalsByModel = totalsByModel;
  data.modelMetrics.forEach(({ usage }, model) => {
    const total = toTokens(usage);
    const previousTotal = toObject(totalsByModel[model]);
    const increase = { ...total };
    for (const kind of TOKEN_TYPES) {
      increase[kind] -= toCount(previousTotal[kind]);
    }
    totalsByModel[model] = total;
    const tokens = Object.values(increase).some((count) => count < 0) ? total : increase;
    if (sumTokens(tokens)) emit({ kind: "reply", id: `${id} ${model}`, at, model, tokens, isAuxiliary: true });
  });
}
