import type { VNode } from "preact";
import { formatInteger } from "../../../core/util/text.ts";
import { formatLocalMinute } from "../../../core/util/time.ts";
import { formatUsd } from "../../view/numbers.ts";
import { ColumnChart } from "../components/charts.tsx";
import { Card, EmptyState, Stats, Table } from "../components/layout.tsx";
import type { DashboardSession } from "../data.ts";
import type { FormattedDetail, FormattedTurn } from "../detail.ts";
import { getSessionUrl } from "./router.ts";

/** The limit on the columns of the cost chart. Above it, a column sums several turns. */
const MAX_COLUMN_COUNT = 100;

export function formatSessionSubtitle({ startedAt, agent, project, branches }: DashboardSession): string {
  return [formatLocalMinute(startedAt), agent, project, ...branches].filter(Boolean).join(" · ");
}

/** Renders what `debrief show` prints. */
export function SessionView({ session }: { session: DashboardSession }): VNode {
  const { detail, costText, prompts, corrections, failures } = session;
  const command = <code>debrief show {session.id}</code>;
  if (!detail) {
    const counts = Object.entries({ Prompts: prompts, Corrections: corrections, Failures: failures });
    return (
      <>
        <Stats
          items={[["Cost", costText], ...counts.map(([name, count]): [string, string] => [name, formatInteger(count)])]}
        />
        <div class="card">
          <EmptyState>This page omits this session's turns to limit its size. {command} prints them.</EmptyState>
        </div>
      </>
    );
  }
  const { stats, tables, rebuilds, turns, notes, resumeCommand } = detail;
  return (
    <>
      <Stats items={stats} />
      {turns.length > 1 && turns.some(({ cost }) => cost) && <TurnChart sessionKey={session.key} turns={turns} />}
      <div class="columns">
        {tables.map((rows) => {
          const title = `Cost by ${rows[0]?.[0]?.toLowerCase()}`;
          return (
            <Card key={title} title={title}>
              <Table label={title} rows={rows} />
            </Card>
          );
        })}
        <Card title="Cache rebuilds" note={[rebuilds.summary, rebuilds.note].filter(Boolean).join(". ")}>
          {rebuilds.cells && <Table label="Cache rebuilds" rows={rebuilds.cells} />}
        </Card>
      </div>
      {notes.length > 0 && <p class="muted">{notes.join(" ")}</p>}
      <Card title="Turns">
        <ol>{turns.map((turn) => <TurnItem key={turn.number} turn={turn} />)}</ol>
      </Card>
      <p class="muted">
        Long prompts and lists are truncated; <code>debrief show {session.id} --json</code> has them in full.
      </p>
      {resumeCommand && (
        <p class="muted">
          Resume with <code>{resumeCommand}</code>
        </p>
      )}
    </>
  );
}

function TurnChart({ sessionKey, turns }: { sessionKey: string; turns: FormattedDetail["turns"] }): VNode {
  const turnsPerColumn = Math.ceil(turns.length / MAX_COLUMN_COUNT);
  const columns = [...Map.groupBy(turns, (_, index) => Math.floor(index / turnsPerColumn)).values()].map((group) => {
    const { number, costText = "" } = group[0] ?? {};
    const cost = group.reduce((sum, turn) => sum + turn.cost, 0);
    return {
      label: group.length > 1 ? `#${number}–${group.at(-1)?.number}` : `#${number}`,
      values: [cost],
      text: group.length > 1 ? `~${formatUsd(cost)}` : costText,
      href: getSessionUrl(sessionKey, { focus: `turn-${number}` }),
    };
  });
  return (
    <Card title="Cost by turn">
      <ColumnChart label="Cost by turn" columns={columns} formatValue={formatUsd} />
    </Card>
  );
}

function TurnItem({ turn }: { turn: FormattedTurn }): VNode {
  const { number, at, prompt, costText, isCorrection, summary, lists } = turn;
  return (
    <li id={`turn-${number}`} class="turn" tabIndex={-1}>
      <span class="muted">#{number}</span>
      <p class={prompt ? "prompt" : "muted"}>{prompt || (number ? "(no text)" : "Before the first prompt")}</p>
      <b>{costText}</b>
      <p class="muted">
        {[formatLocalMinute(at), summary].filter(Boolean).join(" · ")}{" "}
        {isCorrection && <span class="badge warning">correction</span>}
      </p>
      {lists.map(([label, items]) => (
        <dl key={label} class={label}>
          <dt>{label}</dt>
          {items.map((item, index) => <dd key={index}>{item}</dd>)}
        </dl>
      ))}
    </li>
  );
}
