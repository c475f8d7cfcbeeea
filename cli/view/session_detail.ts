import type { SessionDetail, Turn } from "../../core/search/session_detail.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";
import { formatDuration, formatLocalMinute } from "../../core/util/time.ts";
import { loadWidthFunction } from "./columns.ts";
import { formatCost } from "./numbers.ts";
import {
  buildCostPartTables,
  buildSessionNotes,
  buildTokenTypeCells,
  buildTurnLists,
  describeCounts,
  describeRebuilds,
  describeTurnCounts,
} from "./session_cells.ts";
import { formatTitle } from "./sessions.ts";
import { applyStyle, type Segment } from "./style.ts";
import { type ColumnLayout, formatTable, truncateToWidth } from "./table.ts";

/** The limit on a line of prose where the terminal is wider, or the output is a pipe. */
const MAX_LINE_WIDTH = 160;
const NUMBER: ColumnLayout = { isRightAligned: true };
const COST_PART_LAYOUTS = [{ minWidth: 16 }, { ...NUMBER, dropOrder: 1 }, { ...NUMBER, dropOrder: 2 }, NUMBER, NUMBER];

type Line = [text: string, style?: Parameters<typeof applyStyle>[0]];

/** Formats `detail` as lines of at most `width` columns. Only the resume command and the notes may be longer. */
export async function formatSessionDetail(detail: SessionDetail, width: number): Promise<Segment[]> {
  const lineWidth = Math.min(width, MAX_LINE_WIDTH);
  const lines = [
    ...buildHeader(detail, lineWidth),
    ...detail.turns.flatMap((turn) => buildTurn(turn, detail, lineWidth)),
  ];
  const getWidth = await loadWidthFunction(lines.map(([text]) => text));
  const segments = lines.flatMap(([text, style]) => {
    const line = truncateToWidth(text, lineWidth, getWidth);
    return [...style ? applyStyle(style, line) : [line], "\n"];
  });
  const { summary, cells, note } = describeRebuilds(detail);
  const rebuildTable = cells &&
    await formatTable(cells, [{}, { ...NUMBER, dropOrder: 1 }, NUMBER, { minWidth: 12 }], width);
  const resumeLines = detail.resume_command ? [`Resume: ${sanitizeLine(detail.resume_command)}`] : [];
  const sections = [
    await formatTable(buildTokenTypeCells(detail), [{}, NUMBER, NUMBER, NUMBER], width),
    ...await Promise.all(buildCostPartTables(detail).map((cells) => formatTable(cells, COST_PART_LAYOUTS, width))),
    [summary, rebuildTable, note].filter(Boolean).join("\n"),
    [...buildSessionNotes(detail), ...resumeLines].join("\n"),
  ];
  return [...segments, "\n", sections.filter(Boolean).join("\n\n")];
}

/** Joins the truthy `fields` into lines of at most `width` characters, without splitting a field. */
function wrapFields(fields: (string | number)[], width: number, style?: Line[1]): Line[] {
  const lines: Line[] = [];
  for (const field of fields.flatMap((field) => field ? sanitizeLine(String(field)) : [])) {
    const last = lines.at(-1);
    if (last && `${last[0]} · ${field}`.length <= width) last[0] += ` · ${field}`;
    else lines.push([field, style]);
  }
  return lines;
}

function buildHeader(detail: SessionDetail, width: number): Line[] {
  const { id, agent, project, branch, started, wall_ms, prompts, corrections } = detail;
  const counts = [formatCount(prompts, "prompt"), corrections && formatCount(corrections, "correction")];
  return [
    [formatTitle(detail), "bold"],
    ...wrapFields([id, agent, formatLocalMinute(Date.parse(started)), formatDuration(wall_ms)], width),
    ...wrapFields([project, branch], width),
    ...wrapFields([formatCost(detail), ...counts, ...describeCounts(detail)], width),
  ];
}

function buildTurn(turn: Turn, detail: SessionDetail, width: number): Line[] {
  const { number, at, prompt, corrections } = turn;
  const heading = [
    `${number ? `#${number}` : "Before the first prompt:"} ${formatLocalMinute(Date.parse(at))}`,
    formatCost(turn),
    corrections && "correction",
    ...describeTurnCounts(turn, detail),
  ];
  return [
    [""],
    ...wrapFields(heading, width, "bold"),
    ...prompt ? [[`  > ${sanitizeLine(prompt)}`] satisfies Line] : [],
    ...buildTurnLists(turn).flatMap(([label, items]) =>
      items.map((item, index): Line => [`  ${(index ? "" : label).padEnd(8)}${sanitizeLine(item)}`, "dim"])
    ),
  ];
}
