// The sections that the dashboard and the static report share.
import type { ComponentChildren, VNode } from "preact";
import { sumTokens } from "../../../core/agent/entry.ts";
import type { ReportRow } from "../../../core/history/report.ts";
import type { Overview, TimelineGrouping } from "../../../core/services/dashboard.ts";
import { formatCount, formatInteger } from "../../../core/util/text.ts";
import { formatDuration, formatLocalDay } from "../../../core/util/time.ts";
import { formatCompact, formatCost, formatUsd, markLowerBound } from "../../view/numbers.ts";
import { type Bar, ColumnChart, RankChart } from "./charts.tsx";
import { Heatmap } from "./heatmap.tsx";
import { Card, EmptyState, type GetSessionsUrl, Stats } from "./layout.tsx";

interface SectionProps {
  overview: Overview;
  getSessionsUrl?: GetSessionsUrl;
}

/** Describes the period and the filters of `overview`. */
export function formatScope({ days, filters }: Overview): string {
  const period = [...new Set([days[0]?.day, days.at(-1)?.day])].join(" to ");
  return [period, ...filters].filter(Boolean).join(" · ");
}

export function Totals({ overview: { totals } }: SectionProps): VNode {
  const formatCompactTokens = (count: number): string => markLowerBound(formatCompact(count), totals);
  return (
    <Stats
      items={[
        ["Cost", formatCost(totals), "at list prices"],
        ["Sessions", formatInteger(totals.sessions), `${formatDuration(totals.active_ms)} active`],
        ["Prompts", formatInteger(totals.prompts), formatCount(totals.corrections, "correction")],
        ["Tool calls", formatInteger(totals.tool_calls), `${formatInteger(totals.tool_failures)} failed`],
        [
          "Tokens",
          formatCompactTokens(sumTokens(totals.tokens)),
          `${formatCompactTokens(totals.tokens.output)} output`,
        ],
      ]}
    />
  );
}

/** Renders the cost of each interval, or its token count if no model has a price. */
export function SpendCard(
  { overview: { totals, timeline }, getSessionsUrl, grouping, action }: SectionProps & {
    grouping: TimelineGrouping;
    action?: ComponentChildren;
  },
): VNode {
  const hasCost = totals.known_cost_usd > 0;
  const title = `${hasCost ? "Spend" : "Tokens"} by ${timeline.interval}`;
  const { values } = timeline.series[grouping];
  const legend = timeline.series[grouping].legend.map(({ name, cost }) => (
    { name, text: formatCost(cost), prefix: cost.cost_is_estimate ? "~" : markLowerBound("", cost) }
  ));
  const columns = timeline.points.map(({ key, since, until, cost }, index) => ({
    label: key,
    values: values[index] ?? [],
    text: cost ? formatCost(cost) : "no sessions",
    href: cost && getSessionsUrl?.({ since, until }),
  }));
  return (
    <Card title={title} action={action}>
      <ColumnChart label={title} columns={columns} legend={legend} formatValue={hasCost ? formatUsd : formatCompact} />
    </Card>
  );
}

function toFailureBar({ key, tool_failures, tool_calls, sessions }: ReportRow): Bar {
  return {
    label: key,
    value: tool_failures,
    text: `${formatInteger(tool_failures)} failed`,
    detail: `${formatCount(tool_calls, "call")} in ${formatCount(sessions, "session")}`,
  };
}

export function BreakdownCards({ overview: { branches, commands, totals }, getSessionsUrl }: SectionProps): VNode {
  const branchBars = branches.map((row) => ({
    label: row.key || "(no branch)",
    // A branch with an unknown cost is listed last.
    value: totals.known_cost_usd ? row.known_cost_usd || Number.MIN_VALUE : sumTokens(row.tokens),
    text: formatCost(row),
    detail: formatCount(row.sessions, "session"),
    href: getSessionsUrl?.({ branch: row.key }),
  }));
  return (
    <div class="columns">
      <Card title="Cost by branch">
        <RankChart bars={branchBars} emptyMessage="No request was recorded." />
      </Card>
      <Card title="Failing commands">
        <RankChart bars={commands.map(toFailureBar)} emptyMessage="No shell command failed." isFailure />
      </Card>
    </div>
  );
}

export function FailingToolsCard({ overview: { tools } }: SectionProps): VNode {
  return (
    <Card title="Failing tools">
      <RankChart bars={tools.map(toFailureBar)} emptyMessage="No tool call failed." isFailure />
    </Card>
  );
}

export function ActivityCard({ overview: { days }, getSessionsUrl }: SectionProps): VNode {
  return (
    <Card title="Activity" note="Prompts by local day">
      <Heatmap days={days} getSessionsUrl={getSessionsUrl} />
    </Card>
  );
}

export function RulesCard({ overview: { rules } }: SectionProps): VNode {
  return (
    <Card title="Rules" note="Violations of each check before and after it was added, in the whole history">
      {!rules.length && (
        <EmptyState>
          No rules yet. Add one with <code>debrief rules add</code>.
        </EmptyState>
      )}
      <ul class="rules">{rules.map((rule, index) => <RuleItem key={index} rule={rule} />)}</ul>
    </Card>
  );
}

function RuleItem({ rule }: { rule: Overview["rules"][number] }): VNode {
  const { text, scope, isEnabled, addedAt, possibleRepeatCount, violations } = rule;
  const details = [
    scope,
    addedAt && `since ${formatLocalDay(addedAt)}`,
    possibleRepeatCount && formatCount(possibleRepeatCount, "possible repeat"),
  ];
  return (
    <li>
      <div>
        {text} {!isEnabled && <span class="badge">disabled</span>}
        <p class="muted">{details.filter(Boolean).join(" · ")}</p>
      </div>
      {!violations ? <span class="muted">not measured</span> : (
        <dl>
          {(["before", "after", "blocked"] as const).map((name) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{formatInteger(violations[name])}</dd>
            </div>
          ))}
        </dl>
      )}
    </li>
  );
}
