import * as v from "valibot";
import type { AgentAdapter } from "../agent/adapter.ts";
import { ERROR_TYPES } from "../agent/entry.ts";
import { type Fact, getOriginalFacts, type Ledger, type ToolCallFact } from "../history/ledger.ts";
import { sumMetrics } from "../history/metrics.ts";
import { isFailure, summarizeLedger } from "../history/summary.ts";
import { toPublicModelName, toPublicToolName, toPublicVersion } from "../privacy/allowlist.ts";
import { countPrompts } from "../sessions/prompt_counter.ts";
import type { Session } from "../sessions/state.ts";

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** Tool name, outcome, call count, and the number of failures that directly followed the same error of that tool. */
const CallCounts = v.tuple([
  v.pipe(v.string(), v.transform(toPublicToolName)),
  v.picklist(["ok", "rejected", "interrupted", "denied", ...ERROR_TYPES]),
  Count,
  Count,
]);
type CallCounts = v.InferOutput<typeof CallCounts>;

/** The statistics of a session. The schema applies the allowlists, so they also apply to an edited file. */
export const SessionStats = v.object({
  agent: v.pipe(v.string(), v.regex(/^[A-Za-z ]{1,20}$/)),
  version: v.pipe(v.string(), v.transform(toPublicVersion)),
  models: v.array(v.pipe(v.string(), v.transform(toPublicModelName))),
  wall_ms: Count,
  active_ms: Count,
  prompts: Count,
  corrections: Count,
  interruptions: Count,
  compactions: Count,
  calls: v.array(CallCounts),
});
export type SessionStats = v.InferOutput<typeof SessionStats>;

/** A session, with its agent and, if it has a transcript, its ledger. */
export interface FeedbackSession {
  agent: AgentAdapter;
  session: Session;
  ledger?: Ledger;
}

/**
 * Returns the statistics of a session after the timestamp `since`, and the timestamp of its last activity.
 * `earlierPromptCount` is subtracted from the prompt count of a session that has no transcript.
 */
export function computeSessionStats(
  { agent, session, ledger }: FeedbackSession,
  since = 0,
  earlierPromptCount = 0,
): { facts: SessionStats; lastAt: number } {
  const newFacts = (ledger ? getOriginalFacts(ledger) : []).filter(([, , at]) => at > since);
  const summary = ledger?.facts.length ? summarizeLedger({ ...ledger, facts: newFacts }) : undefined;
  const metrics = sumMetrics(summary?.buckets ?? []);
  const firstAt = summary?.firstFactAt ?? Math.max(since, session.startedAt);
  const lastAt = summary?.lastFactAt ??
    Math.max(firstAt, session.lastEventAt.prompt ?? 0, session.lastEventAt.stop ?? 0);

  const facts = v.parse(SessionStats, {
    ...metrics,
    agent: agent.displayName,
    version: ledger?.client ?? "",
    models: [...new Set(newFacts.flatMap(([kind, , , model]) => kind === "reply" ? toPublicModelName(model) : []))],
    wall_ms: Math.round(lastAt - firstAt),
    active_ms: Math.round(metrics.active_ms),
    prompts: summary ? metrics.prompts : Math.max(0, countPrompts(session.prompts) - earlierPromptCount),
    calls: countToolCalls(newFacts),
  });
  return { facts, lastAt: Math.max(since, lastAt) };
}

function countToolCalls(facts: Fact[]): CallCounts[] {
  const rows = new Map<string, CallCounts>();
  const lastOutcomes = new Map<string, string>();
  for (const [, , , name, result] of facts.filter((fact): fact is ToolCallFact => fact[0] === "call")) {
    const [tool, outcome] = [toPublicToolName(name), result || "ok" as const];
    const [, , count = 0, repeatCount = 0] = rows.get(tool + outcome) ?? [];
    const isRepeat = isFailure(outcome) && lastOutcomes.get(name) === outcome;
    rows.set(tool + outcome, [tool, outcome, count + 1, repeatCount + Number(isRepeat)]);
    lastOutcomes.set(name, outcome);
  }
  return [...rows.values()];
}
