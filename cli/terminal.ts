import type { Environment } from "../core/system/host.ts";
import { catchError } from "../core/system/fs.ts";
import { print } from "./io.ts";
import type { Segment } from "./view/style.ts";

/** Returns the number of columns that output may use: COLUMNS, else the terminal's width. A pipe has no limit. */
export function getTerminalWidth(env: Environment): number {
  if (Number(env.COLUMNS) > 0) return Number(env.COLUMNS);
  return Deno.stdout.isTerminal() && catchError(() => Deno.consoleSize().columns) || Infinity;
}

/** Prints `segments` as one line or block, without their styles if NO_COLOR is set. */
export function printStyled(env: Environment, segments: Segment[]): void {
  const isPlain = Boolean(env.NO_COLOR) || env.TERM === "dumb";
  print(...segments.filter((segment) => typeof segment === "string" || !isPlain));
}
