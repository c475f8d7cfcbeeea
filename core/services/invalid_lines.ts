import type { SessionSummary } from "../history/index_file.ts";
import { type Ledger, readLedger } from "../history/ledger.ts";
import { openDailyQuota } from "../store/daily_quota.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError, isPresent } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { sumBy } from "../util/arrays.ts";

/** A transcript with `count` lines that could not be parsed. */
export interface InvalidLines {
  path: string;
  count: number;
}

export function listInvalidLines(ledger: Ledger | undefined): InvalidLines[] {
  return Object.entries(ledger?.cursors ?? {})
    .filter(([path, { skippedLineCount }]) => skippedLineCount && isPresent(path))
    .map(([path, { skippedLineCount }]) => ({ path, count: skippedLineCount }));
}

/** Returns the invalid lines of `sessions`, or none if the same total was already returned today. */
export function takeInvalidLines(host: Host, sessions: SessionSummary[]): InvalidLines[] {
  const affectedSessions = sessions.filter(({ skippedLineCount }) => skippedLineCount);
  const totalCount = sumBy(affectedSessions, ({ skippedLineCount }) => skippedLineCount);
  if (!totalCount || catchError(openDailyQuota(host, `${totalCount} invalid lines`, 1).tryConsume) === false) return [];
  return affectedSessions.flatMap(({ key }) => listInvalidLines(tryOrLog(host, () => readLedger(host, key))));
}
