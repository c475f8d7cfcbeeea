// Groups the tool calls of a bucket by tool, command or error type.
import type { CallCount, SessionSummary } from "./index_file.ts";

export const CALL_GROUPINGS = ["tool", "command", "error"] as const;
export type CallGrouping = typeof CALL_GROUPINGS[number];

/** The key of a shell call that has a syntax error, or whose program is not a plain name. */
export const UNNAMED_COMMAND = "(other)";

export interface CallRow {
  key: string;
  callCount: number;
  failureCount: number;
  /** When grouping by error: the commands or the tool that failed. */
  source?: string;
}

export function isCallGrouping(by: string): by is CallGrouping {
  return CALL_GROUPINGS.some((grouping) => grouping === by);
}

/** Lists the contributions of `bucket` to the rows of `by`. A call with several commands counts for each of them. */
export function listCallRows([, , , callsJson]: SessionSummary["buckets"][number], by: CallGrouping): CallRow[] {
  const calls: CallCount[] = JSON.parse(callsJson);
  return calls.flatMap(([callCount, tool, errorType, decisive, others]): CallRow | CallRow[] => {
    const counts = { callCount, failureCount: errorType ? callCount : 0 };
    if (by === "tool") return { key: tool, ...counts };
    if (by === "error") {
      return errorType ? { key: errorType, ...counts, source: decisive?.replaceAll(",", ", ") || tool } : [];
    }
    return [
      ...decisive?.split(",").map((name) => ({ key: name || UNNAMED_COMMAND, ...counts })) ?? [],
      ...others?.split(",").map((key) => ({ key, callCount, failureCount: 0 })) ?? [],
    ];
  });
}
