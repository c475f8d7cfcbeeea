import type { MetricsJson } from "../../core/history/metrics.ts";
import { formatInteger } from "../../core/util/text.ts";

export function formatUsd(amount: number): string {
  if (amount > 0 && amount < 0.005) return "<$0.01";
  const cents = Math.round(amount * 100);
  return `$${formatInteger(Math.floor(cents / 100))}.${String(cents % 100).padStart(2, "0")}`;
}

type Accuracy = Partial<Pick<MetricsJson, "cost_is_estimate" | "output_is_lower_bound">>;

/** Formats a cost, with `~` for an estimate and `≥` for a lower bound. Usage without a price is `unknown`, never zero. */
export function formatCost(metrics: Pick<MetricsJson, "cost_usd" | "known_cost_usd"> & Accuracy): string {
  const { cost_usd, known_cost_usd, cost_is_estimate } = metrics;
  const amount = formatUsd(cost_usd ?? known_cost_usd);
  // `<$0.01` is an upper bound already.
  const lowerBound = markLowerBound(
    amount.startsWith("<") && metrics.output_is_lower_bound ? "$0.00" : amount,
    metrics,
  );
  const text = cost_is_estimate ? `~${amount}` : lowerBound;
  if (cost_usd !== null) return text;
  return known_cost_usd ? `${text} + unknown` : "unknown";
}

/** Prefixes `text`, an amount that depends on the output tokens of `metrics`, with `≥` if they are a lower bound. */
export function markLowerBound(text: string, { output_is_lower_bound }: Accuracy): string {
  return output_is_lower_bound ? `≥${text}` : text;
}

/** Formats a `count` of tokens that includes the output tokens of `metrics`. */
export function formatTokens(count: number, metrics: Accuracy): string {
  return markLowerBound(formatInteger(count), metrics);
}

/** Returns a note for each of `~` and `≥` that `metrics` is shown with. */
export function buildAccuracyNotes({ cost_is_estimate, output_is_lower_bound }: Accuracy): string[] {
  return [
    cost_is_estimate && "~ marks an estimate from the agent's own total, for a model without a known price.",
    output_is_lower_bound && "≥ marks a lower bound: some replies have no final output token count.",
  ].filter((note) => typeof note === "string");
}

/** Formats `count` with a magnitude suffix: `950`, `15.2k`, `3.4M`. */
export function formatCompact(count: number): string {
  if (count >= 999.95e6) return `${(count / 1e9).toFixed(1)}B`;
  if (count >= 999_950) return `${(count / 1e6).toFixed(1)}M`;
  return count < 1000 ? String(count) : `${(count / 1e3).toFixed(1)}k`;
}
