import * as v from "valibot";
import type { AgentAdapter } from "../agent/adapter.ts";
import type { Session } from "../sessions/state.ts";
import { type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import type { Host } from "../system/host.ts";

type ContextState = Session["context"];

const ObservedThresholds = v.object({ points: v.optional(v.record(v.string(), v.number()), () => ({})) });

function openObservedThresholds(host: Host): JsonDocument<v.InferOutput<typeof ObservedThresholds>> {
  return openDocument(host, getStorePath(host, "compactionThresholds"), { schema: ObservedThresholds });
}

function getThresholdKey(agent: AgentAdapter, { model, window }: ContextState): string {
  return `${agent.name} ${model} ${window ?? ""}`;
}

/**
 * Returns the context size at which `agent` compacts: its configured value, else the last observed one, else its
 * default.
 */
export function getCompactionThreshold(host: Host, agent: AgentAdapter, context: ContextState): number | undefined {
  const { configured, fallback } = agent.getCompactionThreshold(host, context.model, context.window, context.provider);
  return configured ?? openObservedThresholds(host).read().points[getThresholdKey(agent, context)] ?? fallback;
}

export function recordCompactionThreshold(
  host: Host,
  agent: AgentAdapter,
  context: ContextState,
  tokens: number,
): void {
  if (agent.getCompactionThreshold(host, context.model, context.window, context.provider).configured) return;
  openObservedThresholds(host).update(({ points }) => points[getThresholdKey(agent, context)] = tokens);
}
