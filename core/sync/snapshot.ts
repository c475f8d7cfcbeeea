import { basename } from "@std/path";
import type { AgentAdapter } from "../agent/adapter.ts";
import { type AppContext, getAgent } from "../agent/registry.ts";
import type { TranscriptSource } from "../agent/transcript_source.ts";
import { type Fact, getOriginalFacts, type Ledger } from "../history/ledger.ts";
import { decodeMetrics, type Metrics } from "../history/metrics.ts";
import { type CostCalculator, createCostCalculator } from "../history/prices.ts";
import { addFactToMetrics } from "../history/summary.ts";
import { skipPurgedEntries } from "../sessions/purged.ts";
import { getLastEventTime, getSessionKey, type Session } from "../sessions/state.ts";

/** The session data from which destinations build records. */
export interface SessionSnapshot {
  key: string;
  id: string;
  agent: AgentAdapter;
  /** The agent's transcripts, without the entries that were purged. */
  transcripts: TranscriptSource;
  root: string;
  registryRevision?: number;
  /** The last two segments of `root`, excluding a segment that is the user name. */
  repository: string;
  startedAt: number;
  lastActiveAt: number;
  ended?: Session["ended"];
  ledger?: Ledger;
  /** The ledger's facts, excluding those copied from another session. */
  facts: Fact[];
  calculateCost: CostCalculator;
}

export function createSnapshot(app: AppContext, session: Session, ledger?: Ledger): SessionSnapshot {
  const { agent, id, root, registryRevision, ended } = session;
  const facts = ledger ? getOriginalFacts(ledger) : [];
  const userNames = [basename(app.home), app.env.USER, app.env.USERNAME].map((name) => name?.toLowerCase());
  const parts = root.split(/[/\\]/).slice(-2).filter((part) => part && !userNames.includes(part.toLowerCase()));
  return {
    key: getSessionKey(agent, id),
    id,
    agent: getAgent(app, agent),
    transcripts: skipPurgedEntries(app, root, getAgent(app, agent).transcripts),
    root,
    registryRevision,
    repository: parts.join("/") || "unknown",
    // A row without a timestamp has `at` 0.
    startedAt: facts.reduce((first, [, , at]) => Math.min(first, at || first), session.startedAt),
    lastActiveAt: facts.reduce((last, [, , at]) => Math.max(last, at), ended?.at ?? getLastEventTime(session)),
    ended,
    ledger,
    facts,
    calculateCost: createCostCalculator(app),
  };
}

/** Returns the status to report. A session whose agent exited without an end event is `interrupted`. */
export function getSessionState({ ended }: SessionSnapshot): "started" | "interrupted" | "completed" {
  if (!ended) return "started";
  return ended.reason === "gone" ? "interrupted" : "completed";
}

export function computeMetrics(facts: Fact[]): Metrics {
  const metrics = decodeMetrics();
  for (const fact of facts) addFactToMetrics(metrics, fact);
  return metrics;
}
