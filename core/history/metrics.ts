import type { Tokens } from "../agent/entry.ts";
import type { SessionSummary } from "./index_file.ts";

/** The metrics that reports sum. The index stores them as an array in this order. */
export const METRIC_NAMES = [
  "input",
  "output",
  "cache_write",
  "cache_read",
  /** The cost in US dollars of the replies that have a price. */
  "cost",
  /** The count of replies without a price. */
  "unpriced",
  "prompts",
  "tool_calls",
  "tool_failures",
  "active_ms",
  "lines_added",
  "lines_removed",
  "corrections",
  "interruptions",
  "rejections",
  "compactions",
  /** The count of replies whose cost is an estimate. */
  "estimated",
  /** The count of replies without a final output count. */
  "partial",
] as const;

export type Metrics = Record<typeof METRIC_NAMES[number], number>;

export function decodeMetrics(values: readonly number[] = []): Metrics {
  const getValue = (index: number): number => values[index] ?? 0;
  return {
    input: getValue(0),
    output: getValue(1),
    cache_write: getValue(2),
    cache_read: getValue(3),
    cost: getValue(4),
    unpriced: getValue(5),
    prompts: getValue(6),
    tool_calls: getValue(7),
    tool_failures: getValue(8),
    active_ms: getValue(9),
    lines_added: getValue(10),
    lines_removed: getValue(11),
    corrections: getValue(12),
    interruptions: getValue(13),
    rejections: getValue(14),
    compactions: getValue(15),
    estimated: getValue(16),
    partial: getValue(17),
  };
}

export function encodeMetrics(metrics: Metrics): number[] {
  return METRIC_NAMES.map((name) => metrics[name]);
}

export function addMetrics(sum: number[], values: readonly number[]): number[] {
  for (let index = 0; index < values.length; index++) sum[index] = (sum[index] ?? 0) + (values[index] ?? 0);
  return sum;
}

/** Metrics in the format of `--json` output. */
export type MetricsJson = Omit<Metrics, keyof Tokens | "cost" | "unpriced" | "estimated" | "partial"> & {
  tokens: Tokens;
  /** Null if any reply's model has no price. */
  cost_usd: number | null;
  /** The cost of the replies that have a price. */
  known_cost_usd: number;
  /** Whether a part of the cost is estimated from the agent's own total. */
  cost_is_estimate: boolean;
  /** Whether a reply has no final output count. The cost is then a lower bound too. */
  output_is_lower_bound: boolean;
};

export function toMetricsJson(
  { input, output, cache_write, cache_read, cost, unpriced, estimated, partial, ...counts }: Metrics,
): MetricsJson {
  const knownCost = Math.round(cost * 1e8) / 1e8;
  const tokens = { input, output, cache_write, cache_read };
  return {
    ...counts,
    tokens,
    cost_usd: unpriced ? null : knownCost,
    known_cost_usd: knownCost,
    cost_is_estimate: estimated > 0,
    output_is_lower_bound: partial > 0,
  };
}

/** Returns the sum of the metrics in `buckets`. */
export function sumMetrics(buckets: SessionSummary["buckets"]): Metrics {
  return decodeMetrics(buckets.reduce((sum: number[], [, , values]) => addMetrics(sum, values), []));
}
