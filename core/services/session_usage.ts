// The part of a session's status that the status line shows. It is apart from status.ts, so that it loads less code.
import { type AppContext, getAgent } from "../agent/registry.ts";
import type { SessionSummary } from "../history/index_file.ts";
import { type MetricsJson, sumMetrics, toMetricsJson } from "../history/metrics.ts";
import { createCostCalculator } from "../history/prices.ts";
import { summarizeLedger } from "../history/summary.ts";
import { getCompactionThreshold } from "../reminders/compaction_threshold.ts";
import { findCurrentSession } from "../sessions/lookup.ts";
import { countPrompts } from "../sessions/prompt_counter.ts";
import type { Session } from "../sessions/state.ts";
import { readLastFailure, tryOrLog } from "../store/log.ts";
import { catchError } from "../system/fs.ts";
import { readCurrentLedger } from "./current_ledger.ts";
import type { SessionWithLedger } from "./find_session.ts";
import { isCaughtUp } from "./refresh_session.ts";

export type SessionUsage = MetricsJson & {
  /** The context size, and the size at which the agent compacts. */
  context: { tokens: number; compacts_at?: number };
  failure?: { at: string; message: string };
};

export function measureUsage(
  app: AppContext,
  { session, ledger }: SessionWithLedger,
): { usage: SessionUsage; summary?: SessionSummary } {
  const summary = ledger && summarizeLedger(ledger, createCostCalculator(app));
  const metrics = toMetricsJson(sumMetrics(summary?.buckets ?? []));
  const failure = readLastFailure(app);
  const usage = {
    ...metrics,
    prompts: ledger ? metrics.prompts + session.prompts.pending.length : countPrompts(session.prompts),
    context: {
      tokens: session.context.tokens,
      compacts_at: tryOrLog(app, () => getCompactionThreshold(app, getAgent(app, session.agent), session.context)),
    },
    failure: failure && { at: new Date(failure.at).toISOString(), message: failure.message },
  };
  return { usage, summary };
}

/** Returns the hook state of the session `id` if it covers its whole transcript. It is not locked or saved. */
export function findCaughtUpSession(app: AppContext, id?: string): Session | undefined {
  const session = findCurrentSession(app, id);
  return session && catchError(() => isCaughtUp(getAgent(app, session.agent), session)) ? session : undefined;
}

/** Returns the usage of the session `id` if its state and its ledger are current, so that no row need be parsed. */
export function readCurrentUsage(app: AppContext, id?: string): SessionUsage | undefined {
  const session = findCaughtUpSession(app, id);
  const ledger = session && catchError(() => readCurrentLedger(app, session));
  return ledger && measureUsage(app, { session, ledger }).usage;
}
