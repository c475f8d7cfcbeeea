import { mapFactsToBranches } from "../history/branches.ts";
import { type Fact, readLedger } from "../history/ledger.ts";
import { getFactId } from "../history/ledger_writer.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import type { HistoryFilter } from "./filter.ts";

/** A turn's time and, if it is a correction, the id of its transcript row. */
type TurnRef = { at: number; id?: string };

/** Returns a predicate for the turns of the session `key` that were typed on a branch that satisfies `matchesBranch`. */
export function createTurnBranchFilter(
  host: Host,
  matchesBranch: HistoryFilter["matchesBranch"],
): (key: string, turn: TurnRef) => boolean {
  if (!matchesBranch) return () => true;
  const branchesByKey = new Map<string, [fact: Fact, branch: string][]>();
  return (key, { at, id }) => {
    if (!branchesByKey.has(key)) {
      const ledger = tryOrLog(host, () => readLedger(host, key));
      branchesByKey.set(key, ledger ? [...mapFactsToBranches(ledger)] : []);
    }
    const branches = branchesByKey.get(key) ?? [];
    const factId = id && getFactId({ kind: "prompt", id, at, text: "" });
    const [, branch = ""] = branches.find(([[, otherId]]) => otherId === factId) ??
      branches.findLast(([[, , factAt]]) => factAt <= at) ?? [];
    return matchesBranch(branch);
  };
}
