import { basename } from "@std/path";
import { renderToString } from "preact-render-to-string";
import type { Report, ReportRow } from "../../core/history/report.ts";
import type { Overview } from "../../core/services/dashboard.ts";
import { formatCount } from "../../core/util/text.ts";
import { formatLocalMinute } from "../../core/util/time.ts";
import { escapeControlCharacters } from "../io.ts";
import { buildReportCells, buildReportNotes } from "../view/report.ts";
import { type Bar, RankChart } from "./components/charts.tsx";
import { Card, Table } from "./components/layout.tsx";
import {
  ActivityCard,
  BreakdownCards,
  FailingToolsCard,
  formatScope,
  RulesCard,
  SpendCard,
  Totals,
} from "./components/overview.tsx";
import { renderDocument } from "./document.ts";

/**
 * Renders the shareable page, which has no script and no text from a transcript. `report` is its last table, and the
 * keys of `sessionRows` are abbreviated session ids.
 */
export function renderReportPage(overview: Overview, report: Report, sessionRows: ReportRow[]): string {
  const title = `Debrief: ${overview.name}`;
  const head = renderToString(<title>{title}</title>);
  const body = renderToString(
    <>
      <main>
        <hgroup>
          <h1>{title}</h1>
          <p class="muted">{overview.days.length ? formatScope(overview) : "No sessions"}</p>
        </hgroup>
        <Totals overview={overview} />
        {overview.days.length > 0 && (
          <>
            <SpendCard overview={overview} grouping={report.by === "agent" ? "agent" : "model"} />
            <BreakdownCards overview={overview} />
            <ActivityCard overview={overview} />
          </>
        )}
        <div class="columns">
          <FailingToolsCard overview={overview} />
          <Card title="Sessions with the most friction">
            <RankChart bars={sessionRows.map(toFrictionBar)} emptyMessage="No session had friction." isFailure />
          </Card>
        </div>
        {overview.rules.length > 0 && <RulesCard overview={overview} />}
        <div class="with-totals">
          <Card title={`By ${report.by}`}>
            <Table label={`Totals by ${report.by}`} rows={buildReportCells(report)} />
          </Card>
        </div>
      </main>
      <footer class="muted">{buildReportNotes(report).map((note) => <p key={note}>{note}</p>)}</footer>
    </>,
  );
  // The sizes of the bars are in `style` attributes.
  return escapeControlCharacters(renderDocument({ policy: "style-src 'unsafe-inline'", head, body }));
}

function toFrictionBar(
  { key, started = "", branch, project = "", corrections, interruptions, rejections }: ReportRow,
): Bar {
  const value = corrections + interruptions + rejections;
  return {
    label: [formatLocalMinute(Date.parse(started)), branch || basename(project), key].filter(Boolean)
      .join(" · "),
    value,
    text: Object.entries({ correction: corrections, interruption: interruptions, rejection: rejections })
      .flatMap(([noun, count]) => count ? formatCount(count, noun) : []).join(", "),
  };
}
