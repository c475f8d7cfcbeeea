import { ERROR_TYPES, type FileAction, sumTokens, type Tokens, type ToolOutcome } from "../agent/entry.ts";
import { statIfExists } from "../system/fs.ts";
import { formatLocalDay, MINUTE_MS } from "../util/time.ts";
import { mapFactsToBranches } from "./branches.ts";
import { collectError } from "./errors.ts";
import type { CallCount, SessionSummary } from "./index_file.ts";
import { type Fact, getOriginalFacts, type Ledger, type ToolCallFact } from "./ledger.ts";
import { decodeMetrics, encodeMetrics, type Metrics } from "./metrics.ts";
import type { CostCalculator, ReplyPricer } from "./prices.ts";

/** A longer pause is not active time. */
export const IDLE_MS = 5 * MINUTE_MS;
/** Every time zone's midnight falls on a quarter of an hour. */
const QUARTER_HOUR_MS = 15 * MINUTE_MS;
const MARKER_METRICS = {
  prompt: "prompts",
  correction: "corrections",
  interruption: "interruptions",
  compaction: "compactions",
} as const;

interface Bucket {
  day: string;
  model: string;
  metrics: Metrics;
  branch: string;
  calls: Map<string, CallCount>;
}

const FAILURE_OUTCOMES = new Set<string>(ERROR_TYPES);

/** Returns whether `outcome` is a tool error. A rejection, an interruption or a rule's denial is not. */
export function isFailure(outcome: ToolOutcome | ""): boolean {
  return FAILURE_OUTCOMES.has(outcome);
}

/** Adds `fact` to `metrics` in place. */
export function addFactToMetrics(metrics: Metrics, fact: Fact, priceReply?: ReplyPricer): void {
  switch (fact[0]) {
    case "reply": {
      const { 4: input, 5: output, 6: cacheWrite, 7: cacheRead, 10: details } = fact;
      const cost = priceReply?.(fact);
      metrics.input += input;
      metrics.output += output;
      metrics.cache_write += cacheWrite;
      metrics.cache_read += cacheRead;
      if (cost === undefined) metrics.unpriced++;
      else metrics.cost += cost.total;
      if (cost?.isEstimate) metrics.estimated++;
      if (details?.isOutputPartial) metrics.partial++;
      break;
    }
    case "call": {
      const { 4: outcome } = fact;
      metrics.tool_calls++;
      if (isFailure(outcome)) metrics.tool_failures++;
      if (outcome === "rejected") metrics.rejections++;
      break;
    }
    case "file": {
      const { 5: addedLineCount, 6: removedLineCount } = fact;
      metrics.lines_added += addedLineCount;
      metrics.lines_removed += removedLineCount;
      break;
    }
    default:
      metrics[MARKER_METRICS[fact[0]]]++;
  }
}

function compareByTime(a: Fact, b: Fact): number {
  return a[2] - b[2] || Number(b[0] === "reply") - Number(a[0] === "reply");
}

/** Sums the original facts of `ledger` by local day, model and branch. Other facts have the last reply's model. */
export function summarizeLedger(ledger: Ledger, calculateCost?: CostCalculator): SessionSummary {
  const facts = getOriginalFacts(ledger).sort(compareByTime);
  const priceReply = calculateCost?.(ledger);
  const branches = (ledger.branchRuns?.length ?? 0) > 1 ? mapFactsToBranches(ledger) : undefined;
  const onlyBranch = ledger.branchRuns?.[0]?.[1] ?? ledger.branch;
  const buckets = new Map<string, Bucket>();
  const first = facts[0]?.[2] ?? 0;
  let model = facts.find((fact) => fact[0] === "reply")?.[3] ?? "";
  let [last, quarterHour, day] = [first, -1, ""];
  let bucket: Bucket | undefined;
  for (const fact of facts) {
    const at = fact[2];
    if (fact[0] === "reply") model = fact[3];
    if (quarterHour !== (quarterHour = Math.floor(at / QUARTER_HOUR_MS))) day = formatLocalDay(at);
    const branch = branches?.get(fact) ?? onlyBranch;
    if (bucket?.day !== day || bucket.model !== model || bucket.branch !== branch) {
      const key = `${day} ${branch} ${model}`;
      bucket = buckets.get(key) ??
        { day, model, branch, metrics: decodeMetrics(), calls: new Map<string, CallCount>() };
      buckets.set(key, bucket);
    }
    addFactToMetrics(bucket.metrics, fact, priceReply);
    if (at - last <= IDLE_MS) bucket.metrics.active_ms += at - last;
    last = at;
    if (fact[0] === "call") countCall(bucket.calls, fact);
  }

  const { key, agent, id, root, registryRevision, remote, branch, attended } = ledger;
  const cursors = Object.entries(ledger.cursors);
  return {
    ...{ key, agent, id, root, registryRevision, remote, branch, attended, firstFactAt: first, lastFactAt: last },
    minFactAt: ledger.facts.reduce((from, fact) => Math.min(from, fact[2]), last || Number.MAX_SAFE_INTEGER),
    maxFactAt: ledger.facts.reduce((to, fact) => Math.max(to, fact[2]), 0),
    factCount: ledger.facts.length,
    fileCount: countDistinctPaths(facts),
    // A transcript that was moved has a cursor under each of its names.
    skippedLineCount: cursors.reduce(
      (sum, [path, { skippedLineCount }]) =>
        sum + (skippedLineCount && collectError([], path, () => statIfExists(path)) ? skippedLineCount : 0),
      0,
    ),
    hasDeferredCommands: ledger.hasDeferredCommands,
    overhead: computeOverhead(ledger),
    buckets: [...buckets.values()].map((
      { day, model, metrics, calls, branch },
    ) => [day, model, encodeMetrics(metrics), JSON.stringify([...calls.values()]), branch]),
  };
}

function countCall(calls: Map<string, CallCount>, call: ToolCallFact): void {
  const { 3: tool, 4: outcome, 5: decisive, 6: others } = call;
  const errorType = isFailure(outcome) ? outcome : "";
  const key = errorType || decisive !== undefined ? `${tool} ${errorType};${call.length};${decisive};${others}` : tool;
  const counted = calls.get(key);
  if (counted) counted[0]++;
  else {
    const [, , , , , ...commands] = call;
    calls.set(key, [1, tool, errorType, ...commands]);
  }
}

function countDistinctPaths(facts: Fact[], action?: FileAction): number {
  const pathHashes = new Set<number>();
  for (const fact of facts) if (fact[0] === "file" && fact[3] === (action ?? fact[3])) pathHashes.add(fact[4]);
  return pathHashes.size;
}

/** Counts the distinct files in `facts`, in total and by action. */
export function countFiles(facts: Fact[]): Record<FileAction | "total", number> {
  return {
    total: countDistinctPaths(facts),
    read: countDistinctPaths(facts, "read"),
    created: countDistinctPaths(facts, "created"),
    changed: countDistinctPaths(facts, "changed"),
    deleted: countDistinctPaths(facts, "deleted"),
  };
}

/**
 * Returns the tokens that the agent reported beyond its replies, for summaries and auxiliary requests. Returns
 * undefined for a fork, which inherits its parent's total.
 */
function computeOverhead({ reportedUsage, facts, copies }: Ledger): Tokens | undefined {
  if (!reportedUsage || copies?.length) return undefined;
  const replies = decodeMetrics();
  for (const fact of facts) if (fact[0] === "reply" && fact[2] <= reportedUsage.at) addFactToMetrics(replies, fact);
  const getExcess = (kind: keyof Tokens): number => Math.max(0, reportedUsage.tokens[kind] - replies[kind]);
  const tokens = {
    input: getExcess("input"),
    output: getExcess("output"),
    cache_write: getExcess("cache_write"),
    cache_read: getExcess("cache_read"),
  };
  return sumTokens(tokens) ? tokens : undefined;
}
