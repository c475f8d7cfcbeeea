// Applies a parser fix to a stored ledger. A fact does not name its file, so its time decides: if a transcript still has
// a row with that time, the current parser's facts replace it. Facts of deleted or truncated rows stay.
import { getLockName, withLock } from "../store/lock.ts";
import type { Host } from "../system/host.ts";
import { type Fact, type Ledger, readLedger, RETRACTED_ID, saveLedger } from "./ledger.ts";

export interface Coverage {
  /** The times of all rows that were parsed again. */
  rowTimes: Set<number>;
  /** Whether one of the session's files is deleted. Its replies may share a time with a surviving row. */
  hasMissingFile: boolean;
}

/** Keys that pair a new fact with its stored version, most specific first: id; time; tool, model or action. */
const MATCH_KEYS: ((fact: Fact) => unknown)[] = [
  ([, id]) => id,
  ([kind, , at]) => `${kind} ${at}`,
  ([kind, , , name]) => `${kind} ${name}`,
];

const getUsageKey = ([kind, , at, , ...usage]: Fact): string => `${kind} ${at} ${usage.slice(0, 6)}`;

/**
 * Replaces the covered facts of `ledger` with `newFacts`. Sync sends the facts after a stored index, so each new fact
 * takes the index of its stored version, only a fact without one is appended, and the others become placeholders.
 */
export function replaceFacts(ledger: Ledger, newFacts: Fact[], { rowTimes, hasMissingFile }: Coverage): void {
  const newIds = new Set(newFacts.map(([, id]) => id));
  const newUsageKeys = new Set(newFacts.map(getUsageKey));
  const isCovered = (fact: Fact): boolean => {
    const [kind, id, at] = fact;
    if (id === RETRACTED_ID) return false;
    if (newIds.has(id)) return true;
    return hasMissingFile && kind === "reply" ? newUsageKeys.has(getUsageKey(fact)) : rowTimes.has(at);
  };
  const superseded = new Set(
    ledger.facts.flatMap((fact, index) => isCovered(fact) ? { fact, index, at: fact[2] } : []),
  );
  const storedCopies = new Set(ledger.copies);
  // A fork copies more than replies. If only replies were marked, their ids collided, and a new id is no copy.
  const isFork = ledger.facts.some(([kind, id]) => kind !== "reply" && storedCopies.has(id));
  const copiedIds = isFork ? storedCopies : new Set<number>();

  let unmatched = newFacts;
  for (const getKey of MATCH_KEYS) {
    const candidates = Map.groupBy(superseded, ({ fact }) => getKey(fact));
    unmatched = unmatched.filter((fact) => {
      const [, id, at] = fact;
      // A stored fact with another id is never older than its new version, so a new row takes no index.
      const match = candidates.get(getKey(fact))?.find((candidate) =>
        superseded.has(candidate) && (candidate.fact[1] === id || candidate.at >= at)
      );
      if (!match) return true;
      superseded.delete(match);
      ledger.facts[match.index] = fact;
      if (copiedIds.has(match.fact[1]) && !copiedIds.has(id)) ledger.copies?.push(id);
      return false;
    });
  }
  for (const { index, at } of superseded) ledger.facts[index] = ["prompt", RETRACTED_ID, at];
  ledger.facts = ledger.facts.concat(unmatched);
}

/** A purged ledger has cursors and no facts. `parent` takes those cursors, so that it skips the purged rows too. */
export function adoptPurgedCursors(host: Host, parent: Ledger, threadKey: string): void {
  const thread = readLedger(host, threadKey);
  if (thread && !thread.facts.length) parent.cursors = { ...thread.cursors, ...parent.cursors };
}

/**
 * Retracts the facts of a machine-started thread that an earlier parser stored as a session of its own. Call it only
 * after its parent has been saved.
 */
export function retractThreadLedger(host: Host, threadKey: string): void {
  if (!readLedger(host, threadKey)?.facts.some(([, id]) => id !== RETRACTED_ID)) return;
  withLock(host, getLockName("ledger", threadKey), () => {
    const thread = readLedger(host, threadKey);
    if (thread) {
      saveLedger(host, { ...thread, cursors: {}, facts: thread.facts.map(([, , at]) => ["prompt", RETRACTED_ID, at]) });
    }
  });
}
