import { sumTokens } from "../../core/agent/entry.ts";
import type { SessionUsage } from "../../core/services/session_usage.ts";
import type { SessionStatus } from "../../core/services/status.ts";
import { formatCount, formatInteger } from "../../core/util/text.ts";
import { formatDuration, formatLocalMinute, formatLocalTimestamp } from "../../core/util/time.ts";
import { formatColumns } from "./columns.ts";
import { formatInvalidLines } from "./invalid_lines.ts";
import { buildAccuracyNotes, formatCompact, formatCost, formatTokens, formatUsd, markLowerBound } from "./numbers.ts";

function getContextPercent({ tokens, compacts_at }: SessionStatus["context"]): number | undefined {
  return compacts_at && tokens ? Math.min(100, Math.floor(100 * tokens / compacts_at)) : undefined;
}

function formatNextReminder({ prompts, next_reminder_at: next }: SessionStatus): string {
  if (next === null) return "";
  return next > prompts ? `; next reminder at ${formatInteger(next)}` : "; a reminder is due";
}

export async function formatStatusPanel(status: SessionStatus, now: number): Promise<string> {
  const { tokens, files_by_action: files, context, overhead, failure } = status;
  const started = Date.parse(status.started);
  const percent = getContextPercent(context);
  const agentCostUsd = status.cost_usd === null && status.client_cost_usd;
  const rows: [string, string | false | 0 | undefined][] = [
    ["Session ID", `${status.session_id} (${status.agent}${status.ended ? ", ended" : ""})`],
    ["Started", `${formatLocalTimestamp(started).replace("T", " ")} (${formatDuration(now - started)} ago)`],
    ["Time", `${formatDuration(status.wall_ms)} wall, ${formatDuration(status.active_ms)} active`],
    [
      "Metrics",
      `${markLowerBound(formatCount(sumTokens(tokens), "token"), status)} | ${
        formatCount(status.tool_calls, "tool")
      } | ${formatCount(status.files, "file")}`,
    ],
    [
      "Tokens",
      `${formatInteger(tokens.input)} in, ${formatTokens(tokens.output, status)} out, ${
        formatInteger(tokens.cache_write)
      } cache write, ${formatInteger(tokens.cache_read)} cache read`,
    ],
    ["Overhead", overhead && `${formatCount(sumTokens(overhead), "token")} in summaries and auxiliary requests`],
    ["Cost", formatCost(status) + (agentCostUsd ? ` (the agent last reported ${formatUsd(agentCostUsd)})` : "")],
    [
      "Tools",
      status.tool_calls &&
      `${formatInteger(status.tool_failures)} failed, ${formatInteger(status.rejections)} rejected`,
    ],
    [
      "Files",
      status.files &&
      `${files.read} read, ${files.created} created, ${files.changed} changed; +${formatInteger(status.lines_added)} -${
        formatInteger(status.lines_removed)
      } lines`,
    ],
    [
      "Context",
      context.tokens &&
      `${formatCount(context.tokens, "token")}${
        percent === undefined
          ? ""
          : `, ${percent}% used (the agent compacts at ${formatInteger(context.compacts_at ?? 0)})`
      }`,
    ],
    ["Prompts", formatInteger(status.prompts) + formatNextReminder(status)],
    ["Sync", status.sync.line],
    ["Skipped", formatInvalidLines(status.skipped_files ?? [])],
    ["Background", status.background_problem],
    ["Failure", failure && `${formatLocalMinute(Date.parse(failure.at))} ${failure.message}`],
  ];
  const separator = "━".repeat(40);
  return [
    "Debrief Session Status",
    separator,
    await formatColumns(rows.flatMap(([name, text]) => text ? [[`${name}:`, text]] : [])),
    ...buildAccuracyNotes(status),
    separator,
  ].join("\n");
}

/** Formats `status` as one line. `agentCostUsd` is shown as an estimate if the model has no known price. */
export function formatStatusLine(status: SessionUsage, agentCostUsd?: number): string {
  const percent = getContextPercent(status.context);
  const estimatedCost = agentCostUsd ? `~${formatUsd(agentCostUsd)}` : "cost unknown";
  return [
    formatCount(status.prompts, "prompt"),
    `${markLowerBound(formatCompact(sumTokens(status.tokens)), status)} tokens`,
    status.cost_usd !== null ? formatCost(status) : estimatedCost,
    percent !== undefined && `context ${percent}% used`,
    status.failure && "a hook failed: debrief status",
  ].filter(Boolean).join(" · ");
}
