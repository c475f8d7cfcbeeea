import { basename } from "@std/path";
import type { HistoryFilter } from "../../core/search/filter.ts";
import type { ListOptions, SessionRow } from "../../core/search/session_list.ts";
import { formatCount, formatInteger, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalDay, formatLocalMinute } from "../../core/util/time.ts";
import { formatCost } from "./numbers.ts";
import { type ColumnLayout, formatTable } from "./table.ts";

/** In a narrower terminal, the other columns leave too little of a title, so it gets its own line. */
const MIN_ONE_LINE_WIDTH = 110;

export function formatTitle({ title, has_transcript }: Pick<SessionRow, "title" | "has_transcript">): string {
  return title ?? (has_transcript ? "(no prompt)" : "(transcript deleted)");
}

/** Returns the sentence for an empty result, such as `No matches`, with the filters that were applied. */
export function formatEmptyResult(
  subject: string,
  { root, period, branches = [], agents = [] }: HistoryFilter,
): string {
  const conditions = [
    root && `in ${root}`,
    period.since && `since ${period.since}`,
    period.until && `until ${period.until}`,
    branches.length && `on branch ${branches.join(" or ")}`,
    agents.length && `for agent ${agents.join(" or ")}`,
  ];
  const sentence = sanitizeLine([subject, "found", ...conditions].filter(Boolean).join(" "));
  return `${sentence}.${root ? " --all-projects covers every project." : ""}`;
}

export async function formatSessionList(
  { sessions, session_count }: { sessions: SessionRow[]; session_count: number },
  { filter, sort, width, abbreviateId }: {
    filter: HistoryFilter;
    sort: ListOptions["sort"];
    width: number;
    abbreviateId(id: string): string;
  },
): Promise<string> {
  if (!sessions.length) return formatEmptyResult("No sessions", filter);
  const { root } = filter;
  const isNarrow = width < MIN_ONE_LINE_WIDTH;
  const formatTime = isNarrow ? formatLocalDay : formatLocalMinute;
  const formatProject = ({ project }: SessionRow): string => basename(project || "-");
  const allColumns: [heading: string, getCell: (row: SessionRow) => string, layout: ColumnLayout][] = [
    ["ID", ({ id }) => abbreviateId(id), {}],
    ["Started", ({ started }) => formatTime(Date.parse(started)), { dropOrder: 6 }],
    ["Title", formatTitle, { minWidth: 20, maxWidth: 80 }],
    ["Project", formatProject, { minWidth: 10, maxWidth: 24, dropOrder: 1 }],
    ["Branch", ({ branch }) => branch, { minWidth: 10, maxWidth: 32, dropOrder: 4 }],
    ["Agent", ({ agent }) => agent, { dropOrder: 3 }],
    ["Prompts", ({ prompts }) => formatInteger(prompts), { isRightAligned: true, dropOrder: 5 }],
    ["Corrections", ({ corrections }) => formatInteger(corrections), {
      isRightAligned: true,
      dropOrder: sort === "corrections" ? undefined : 2,
    }],
    ["Cost", formatCost, { isRightAligned: true }],
  ];
  const omittedHeadings = [isNarrow && "Title", (isNarrow || root) && "Project"];
  const columns = allColumns.filter(([heading]) => !omittedHeadings.includes(heading));
  const rows = [
    columns.map(([heading]) => heading),
    ...sessions.map((row) => columns.map(([, getCell]) => getCell(row))),
  ];
  let table = await formatTable(rows, columns.map(([, , layout]) => layout), width);
  if (isNarrow) {
    const titles = sessions.map((row) => [root ? formatTitle(row) : `${formatProject(row)}: ${formatTitle(row)}`]);
    const titleLines = (await formatTable(titles, [{ minWidth: 1 }], width - 2)).split("\n");
    table = table.split("\n").map((line, index) => index ? `${line}\n  ${titleLines[index - 1]}` : line).join("\n");
  }
  if (sessions.length === session_count) return table;
  return `${table}\n\nShowing ${sessions.length} of ${formatCount(session_count, "session")}; raise --limit for more.`;
}
