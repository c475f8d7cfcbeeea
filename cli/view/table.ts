import { sanitizeLine } from "../../core/util/text.ts";
import { formatColumns, loadWidthFunction } from "./columns.ts";

const COLUMN_GAP = 2;

export interface ColumnLayout {
  isRightAligned?: boolean;
  /** The column may be truncated to this width. Without it, a cell is never cut. */
  minWidth?: number;
  /** The column is truncated to this width on any terminal. */
  maxWidth?: number;
  /** Truncation removes the start of a cell instead of its end. */
  truncatesStart?: boolean;
  /** If truncation is not enough, columns are omitted in ascending order of this value. Without it, a column stays. */
  dropOrder?: number;
}

/** Aligns `rows` within `width` terminal columns, by truncating and omitting columns as `layouts` allow. */
export async function formatTable(rows: string[][], layouts: ColumnLayout[], width: number): Promise<string> {
  const cells = rows.map((row) => row.map(sanitizeLine));
  const getWidth = await loadWidthFunction(cells.flat());
  let columns = layouts.map((layout, index) => {
    const contentWidth = cells.reduce((max, row) => Math.max(max, getWidth(row[index] ?? "")), 0);
    const width = Math.min(contentWidth, layout.maxWidth ?? Infinity);
    return { ...layout, index, width, minWidth: Math.min(width, layout.minWidth ?? width) };
  });
  const getExcess = (field: "width" | "minWidth"): number =>
    columns.reduce((sum, column) => sum + column[field] + COLUMN_GAP, -COLUMN_GAP) - width;

  const optionalColumns = columns.filter(({ dropOrder }) => dropOrder !== undefined)
    .sort((a, b) => Number(a.dropOrder) - Number(b.dropOrder));
  for (const optional of optionalColumns) {
    if (getExcess("minWidth") > 0) columns = columns.filter((column) => column !== optional);
  }
  // A column with a larger minimum keeps a more than proportional share.
  for (let excess = getExcess("width"); excess > 0; excess--) {
    const [widest] = columns.filter(({ width, minWidth }) => width > minWidth)
      .sort((a, b) => b.width / b.minWidth ** 2 - a.width / a.minWidth ** 2);
    if (widest) widest.width--;
  }
  return formatColumns(
    cells.map((row) =>
      columns.map(({ index, width, truncatesStart }) =>
        (truncatesStart ? truncateStart : truncateToWidth)(row[index] ?? "", width, getWidth)
      )
    ),
    (index) => columns[index]?.isRightAligned ?? false,
  );
}

/** Like `truncateToWidth`, but keeps the end of `text`. */
function truncateStart(text: string, width: number, getWidth: (text: string) => number): string {
  const reverseText = (text: string): string => [...text].reverse().join("");
  return reverseText(truncateToWidth(reverseText(text), width, (reversed) => getWidth(reverseText(reversed))));
}

/** Cuts `text` to `width` terminal columns, the last of which is an ellipsis. */
export function truncateToWidth(text: string, width: number, getWidth: (text: string) => number): string {
  if (getWidth(text) <= width) return text;
  const characters = [...text.slice(0, 4 * width)].slice(0, 2 * width);
  while (characters.length && getWidth(characters.join("")) >= width) characters.pop();
  return `${characters.join("").trimEnd()}…`;
}
