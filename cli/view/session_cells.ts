// The text of a session's turns and tables, which `show` and the dashboard each lay out.
import { sumTokens } from "../../core/agent/entry.ts";
import type { CacheRebuild } from "../../core/search/cache_rebuilds.ts";
import type { CostPart, SessionDetail, Turn } from "../../core/search/session_detail.ts";
import { sumBy } from "../../core/util/arrays.ts";
import { formatCount, formatInteger } from "../../core/util/text.ts";
import { formatDuration, formatLocalMinute } from "../../core/util/time.ts";
import { buildAccuracyNotes, formatCompact, formatCost } from "./numbers.ts";

const MAX_LISTED_ITEMS = 3;
const MAX_LISTED_REBUILDS = 15;

const CAUSE_NOTES: Partial<Record<CacheRebuild["cause"], string>> = {
  partial_match: "Only the start matched: earlier messages changed, or a proxy spreads requests over servers.",
  new_prompt: "New prompt: the agent probably changed its system prompt or tools between two turns.",
  unknown: "An unknown cause is often a changed tool list, or a proxy that spreads requests over servers.",
};

const TOKEN_TYPE_LABELS = [
  ["input", "Input"],
  ["output", "Output"],
  ["cache_write", "Cache write"],
  ["cache_read", "Cache read"],
] as const;

export function describeCounts(counts: Turn | SessionDetail): (string | 0)[] {
  const { tool_calls, tool_failures, rejections, interruptions, compactions } = counts;
  return [
    tool_calls && formatCount(tool_calls, "tool call"),
    tool_failures && `${formatInteger(tool_failures)} failed`,
    rejections && `${formatInteger(rejections)} rejected`,
    interruptions && formatCount(interruptions, "interruption"),
    compactions && formatCount(compactions, "compaction"),
  ];
}

/** Returns the counts of `turn`, with that of its cache rebuilds. A count of 0 is not formatted. */
export function describeTurnCounts(turn: Turn, { cache_rebuilds, turns }: SessionDetail): (string | 0)[] {
  const nextAt = turns[turns.indexOf(turn) + 1]?.at;
  const rebuilds = cache_rebuilds.filter(({ at }) => at >= turn.at && (!nextAt || at < nextAt));
  return [...describeCounts(turn), rebuilds.length && formatCount(rebuilds.length, "cache rebuild")];
}

/** Returns the first `items`, and one that counts the others. Equal items are merged. */
function summarizeItems(items: string[]): string[] {
  const merged = [...Map.groupBy(items, (item) => item)]
    .map(([item, { length }]) => length > 1 ? `${length}x ${item}` : item);
  const omittedCount = merged.length - MAX_LISTED_ITEMS;
  return omittedCount > 1 ? [...merged.slice(0, MAX_LISTED_ITEMS), `and ${omittedCount} more`] : merged;
}

/** Returns the non-empty lists of a turn's tools, failures, changed files and commits. */
export function buildTurnLists({ tools, failures, files, commits }: Turn): [label: string, items: string[]][] {
  const describeFile = ({ path, action, lines_added, lines_removed }: Turn["files"][number]): string =>
    `${path ?? "(a file)"} ${action === "deleted" ? "deleted" : `+${lines_added} -${lines_removed}`}`;
  return Object.entries({
    tools: tools.length ? [tools.map(({ name, calls }) => `${name} ${calls}`).join(", ")] : [],
    failed: failures.map(({ tool, error, command }) => `${tool} (${error})${command ? `: ${command}` : ""}`),
    changed: files.map(describeFile),
    commit: commits.map(({ hash, subject }) => `${hash ?? ""} ${subject}`.trim() || "(no message)"),
  }).filter(([, items]) => items.length).map(([label, items]) => [label, summarizeItems(items)]);
}

function formatShare(cost: number, { cost_usd }: SessionDetail): string {
  return cost_usd ? `${Math.round(100 * cost / cost_usd)}%` : "";
}

export function buildTokenTypeCells(detail: SessionDetail): string[][] {
  const rows = TOKEN_TYPE_LABELS.map(([type, label]) => {
    const known_cost_usd = detail.known_cost_by_token_type[type];
    const cost = formatCost({
      cost_usd: detail.tokens[type] ? detail.cost_by_token_type[type] : known_cost_usd,
      known_cost_usd,
      cost_is_estimate: detail.cost_is_estimate,
      output_is_lower_bound: type === "output" && detail.output_is_lower_bound,
    });
    return [label, formatInteger(detail.tokens[type]), cost, formatShare(known_cost_usd, detail)];
  });
  const total = ["Total", formatInteger(sumTokens(detail.tokens)), formatCost(detail)];
  return [["Token type", "Tokens", "Cost", "Share"], ...rows, total];
}

/** Returns the table of the cost by model, and by subagent if there is one. */
export function buildCostPartTables(detail: SessionDetail): string[][][] {
  const hasSubagents = detail.cost_by_subagent.some(({ name }) => name !== "main");
  const buildRow = (part: CostPart): string[] => [
    part.name || "(unnamed)",
    formatInteger(part.requests),
    formatCompact(sumTokens(part.tokens)),
    formatCost(part),
    formatShare(part.known_cost_usd, detail),
  ];
  return Object.entries({ Model: detail.cost_by_model, Subagent: hasSubagents ? detail.cost_by_subagent : [] })
    .filter(([, parts]) => parts.length)
    .map(([heading, parts]) => [[heading, "Requests", "Tokens", "Cost", "Share"], ...parts.map(buildRow)]);
}

function describeCause({ cause, idle_ms, model, is_subagent }: CacheRebuild): string {
  const descriptions = {
    idle: `idle for ${formatDuration(idle_ms)}`,
    model_switch: `model switch to ${model}`,
    compaction: "compaction",
    partial_match: "only the start matched",
    new_prompt: "new prompt",
    unknown: "unknown",
  };
  return descriptions[cause] + (is_subagent ? " (subagent)" : "");
}

/** Returns a summary of the cache rebuilds and, if there are any, a table of the largest. */
export function describeRebuilds(detail: SessionDetail): { summary: string; cells?: string[][]; note?: string } {
  const { cache_rebuilds: rebuilds, cost_is_estimate } = detail;
  if (!rebuilds.length) return { summary: "No cache rebuilds." };
  const formatCostOf = (group: CacheRebuild[]): string => {
    const known_cost_usd = sumCosts(group);
    const isKnown = group.every(({ cost_usd }) => cost_usd !== null);
    return formatCost({ cost_usd: isKnown ? known_cost_usd : null, known_cost_usd, cost_is_estimate });
  };
  const share = formatShare(sumCosts(rebuilds), detail);
  const largest = rebuilds.toSorted((a, b) => b.tokens - a.tokens).slice(0, MAX_LISTED_REBUILDS);
  const rows = rebuilds.filter((rebuild) => largest.includes(rebuild)).map((rebuild) => [
    formatLocalMinute(Date.parse(rebuild.at)),
    formatInteger(rebuild.tokens),
    formatCostOf([rebuild]),
    describeCause(rebuild),
  ]);
  return {
    summary: `${formatCount(rebuilds.length, "cache rebuild")}: ${formatCostOf(rebuilds)}${
      share && `, ${share} of the cost`
    }`,
    cells: [["Time", "Tokens", "Cost", "Likely cause"], ...rows],
    note: rows.length < rebuilds.length ? `Showing the ${rows.length} largest; --json lists all.` : undefined,
  };
}

function sumCosts(rebuilds: CacheRebuild[]): number {
  return sumBy(rebuilds, ({ cost_usd }) => cost_usd ?? 0);
}

export function buildSessionNotes(detail: SessionDetail): string[] {
  return [
    ...new Set(detail.cache_rebuilds.flatMap(({ cause }) => CAUSE_NOTES[cause] ?? [])),
    ...buildAccuracyNotes(detail),
    ...detail.has_transcript
      ? []
      : ["The transcript is deleted. These are the stored metrics, without prompts, paths or commits."],
  ];
}
