import type { FileAction, Tokens, ToolOutcome } from "../agent/entry.ts";
import type { AppContext } from "../agent/registry.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { type Fact, getOriginalFacts, type Ledger, readLedger, type ReplyFact } from "../history/ledger.ts";
import { decodeMetrics, type MetricsJson, toMetricsJson } from "../history/metrics.ts";
import { createCostCalculator, type ReplyPricer } from "../history/prices.ts";
import { addFactToMetrics, isFailure } from "../history/summary.ts";
import { redact, redactPath } from "../privacy/redact.ts";
import { sumBy } from "../util/arrays.ts";
import { type CacheRebuild, findCacheRebuilds } from "./cache_rebuilds.ts";
import type { Commit } from "./commits.ts";
import { type FactText, readFactText } from "./fact_text.ts";
import { describeIdentity, type SessionIdentity } from "./session_list.ts";
import { createSourceFactory, formatResumeCommand } from "./session_source.ts";
import { createExcerpt, createTitleReader } from "./titles.ts";

const MAX_EXCERPT_LENGTH = 160;

type Totals = Omit<MetricsJson, "active_ms">;

/** A prompt and everything up to the next one, including the work of subagents. */
export type Turn = Omit<Totals, "prompts"> & {
  /** The prompt's position, from 1. It is 0 for activity before the first prompt. */
  number: number;
  at: string;
  /** Null if the transcript is deleted, and in turn 0. */
  prompt: string | null;
  /** The number of calls by tool, in descending order. */
  tools: { name: string; calls: number }[];
  failures: { tool: string; error: ToolOutcome; command: string | null }[];
  /** The changed files. `path` is null if the transcript is deleted. */
  files: { path: string | null; action: FileAction; lines_added: number; lines_removed: number }[];
  commits: Commit[];
};

/** A share of a session's requests. */
export type CostPart =
  & Pick<MetricsJson, "tokens" | "cost_usd" | "known_cost_usd" | "cost_is_estimate" | "output_is_lower_bound">
  & { name: string; requests: number };

/** The serializable data of `show`. The turns, the token types, the models and the subagents each sum to the total. */
export type SessionDetail = SessionIdentity & Totals & {
  wall_ms: number;
  resume_command: string | null;
  /** Each value is null if `cost_usd` is. */
  cost_by_token_type: Record<keyof Tokens, number | null>;
  known_cost_by_token_type: Tokens;
  cost_by_model: CostPart[];
  /** Includes `main`, the main conversation, and `auxiliary`, for requests such as summaries. */
  cost_by_subagent: CostPart[];
  turns: Turn[];
  cache_rebuilds: CacheRebuild[];
  /** One message for each transcript that cannot be read. */
  errors: string[];
};

/** Returns a function that describes a session of `history`. Metrics come from its ledger, and text from its transcripts. */
export function createDetailBuilder(
  app: AppContext,
  history: HistoryIndex,
  titleOptions?: Parameters<typeof createTitleReader>[1],
): (summary: SessionSummary, ledger?: Ledger) => Promise<SessionDetail> {
  const getSource = createSourceFactory(app, history);
  const readTitle = createTitleReader(app, titleOptions);
  const calculateCost = createCostCalculator(app);
  return async (summary, ledger = readLedger(app, summary.key)) => {
    if (!ledger) throw new Error(`Cannot show session ${summary.id}: its ledger is missing`);
    const source = getSource(summary);
    const priceReply = calculateCost(ledger);
    // Facts with equal times keep the order of the transcript.
    const facts = getOriginalFacts(ledger).toSorted(([, , atA], [, , atB]) => atA - atB);
    const replies = facts.filter((fact) => fact[0] === "reply");
    const factText = readFactText(app, source);
    const turns: Turn[] = [];
    for (const [number, turnFacts] of splitIntoTurns(facts)) {
      turns.push(await describeTurn(number, turnFacts, factText, priceReply));
    }
    const totals = sumFacts(facts, priceReply);
    const knownCosts = sumCostByTokenType(replies, priceReply);
    const unknownCosts = { input: null, output: null, cache_write: null, cache_read: null };
    const identity = describeIdentity(source, await readTitle(source));
    return {
      ...identity,
      wall_ms: summary.lastFactAt - summary.firstFactAt,
      resume_command: identity.has_transcript ? formatResumeCommand(app, source) : null,
      ...totals,
      cost_by_token_type: totals.cost_usd === null ? unknownCosts : knownCosts,
      known_cost_by_token_type: knownCosts,
      cost_by_model: groupCosts(replies, ([, , , model]) => model, priceReply),
      cost_by_subagent: groupCosts(replies, getThreadName, priceReply),
      turns,
      cache_rebuilds: findCacheRebuilds(facts, priceReply),
      errors: factText.errors,
    };
  };
}

function splitIntoTurns(facts: Fact[]): Map<number, Fact[]> {
  let promptCount = 0;
  return Map.groupBy(facts, ([kind]) => promptCount += Number(kind === "prompt"));
}

function sumFacts(facts: Fact[], priceReply: ReplyPricer): Totals {
  const metrics = decodeMetrics();
  for (const fact of facts) addFactToMetrics(metrics, fact, priceReply);
  const { active_ms: _, ...totals } = toMetricsJson(metrics);
  return totals;
}

async function describeTurn(
  number: number,
  facts: Fact[],
  { texts, commits }: FactText,
  priceReply: ReplyPricer,
): Promise<Turn> {
  const [, firstId = 0, at = 0] = facts[0] ?? [];
  const promptText = number ? texts.get(firstId) : undefined;
  const { prompts: _, ...totals } = sumFacts(facts, priceReply);
  const calls = facts.filter((fact) => fact[0] === "call");
  const turn: Turn = {
    number,
    at: new Date(at).toISOString(),
    prompt: promptText === undefined ? null : await redact(promptText),
    ...totals,
    tools: [...Map.groupBy(calls, ([, , , tool]) => tool)].map(([name, { length }]) => ({ name, calls: length }))
      .sort((a, b) => b.calls - a.calls),
    failures: [],
    files: await listChangedFiles(facts, texts),
    commits: [],
  };
  for (const [, id, , tool, outcome, commandNames] of calls) {
    if (outcome && isFailure(outcome)) {
      const command = await createExcerpt(texts.get(id) ?? commandNames ?? "", MAX_EXCERPT_LENGTH);
      turn.failures.push({ tool, error: outcome, command: command || null });
    }
    for (const { hash, subject } of commits.get(id) ?? []) {
      turn.commits.push({ hash, subject: await createExcerpt(subject, MAX_EXCERPT_LENGTH) });
    }
  }
  return turn;
}

/** Merges the changes to each file. A file that was created and then edited counts as created. */
async function listChangedFiles(facts: Fact[], texts: FactText["texts"]): Promise<Turn["files"]> {
  const files = new Map<number, Turn["files"][number]>();
  for (const fact of facts) {
    if (fact[0] !== "file") continue;
    const [, id, , action, pathHash, addedCount, removedCount] = fact;
    if (action === "read") continue;
    const path = texts.get(id) ?? null;
    const file = files.get(pathHash) ??
      { path: path && await redactPath(path), action, lines_added: 0, lines_removed: 0 };
    if (action !== "changed") file.action = action;
    file.lines_added += addedCount;
    file.lines_removed += removedCount;
    files.set(pathHash, file);
  }
  return [...files.values()];
}

function sumCostByTokenType(replies: ReplyFact[], priceReply: ReplyPricer): Tokens {
  const costs = replies.flatMap((reply) => priceReply(reply) ?? []);
  const sumType = (type: keyof Tokens): number => Math.round(sumBy(costs, (cost) => cost[type]) * 1e8) / 1e8;
  return {
    input: sumType("input"),
    output: sumType("output"),
    cache_write: sumType("cache_write"),
    cache_read: sumType("cache_read"),
  };
}

function getThreadName(reply: ReplyFact): string {
  const thread = reply[10]?.thread;
  if (thread === undefined) return "main";
  const [id = "", ...words] = thread.split(" ");
  const name = words.join(" ");
  return id ? `${name || "subagent"} ${id}` : name || "auxiliary";
}

function groupCosts(replies: ReplyFact[], getName: (reply: ReplyFact) => string, priceReply: ReplyPricer): CostPart[] {
  return [...Map.groupBy(replies, getName)].map(([name, group]) => {
    const { tokens, cost_usd, known_cost_usd, cost_is_estimate, output_is_lower_bound } = sumFacts(group, priceReply);
    return { name, requests: group.length, tokens, cost_usd, known_cost_usd, cost_is_estimate, output_is_lower_bound };
  }).sort((a, b) => b.known_cost_usd - a.known_cost_usd);
}
