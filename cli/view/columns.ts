import { sanitizeLine } from "../../core/util/text.ts";

/** Aligns `rows` by terminal width, with each cell sanitized to one line. `isRightAligned` gets a column index. */
export async function formatColumns(
  rows: string[][],
  isRightAligned: (column: number) => boolean = () => false,
): Promise<string> {
  const cells = rows.map((row) => row.map((cell) => (/^ */.exec(cell)?.[0] ?? "") + sanitizeLine(cell)));
  // A left-aligned last column needs no width, because its padding is trimmed.
  const columnCount = cells.reduce((count, row) => Math.max(count, row.length), 0);
  const isPadded = (column: number): boolean => column < columnCount - 1 || isRightAligned(column);
  const getWidth = await loadWidthFunction(cells.flatMap((row) => row.filter((_, column) => isPadded(column))));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, column) => widths[column] = Math.max(widths[column] ?? 0, getWidth(cell)));
  }
  const padCell = (cell: string, column: number): string => {
    const padding = " ".repeat((widths[column] ?? 0) - getWidth(cell));
    return isRightAligned(column) ? padding + cell : cell + padding;
  };
  return cells.map((row) => row.map(padCell).join("  ").trimEnd()).join("\n");
}

/** Returns a function that gives the terminal width of any of `texts`, or of a part of one. */
export async function loadWidthFunction(texts: string[]): Promise<(text: string) => number> {
  // Loading string-width takes longer than starting the process, and these characters are all one column wide.
  return texts.some((text) => /[^ -~≥…·]/.test(text)) ? (await import("string-width")).default : (text) => text.length;
}
