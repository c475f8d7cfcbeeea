import { getLockName, withLock } from "../store/lock.ts";
import type { Host } from "../system/host.ts";
import { collectError } from "./errors.ts";
import type { SessionSummary } from "./index_file.ts";
import { getLedgerPath, type Ledger, readLedger, RETRACTED_ID, saveLedger } from "./ledger.ts";

/**
 * Attributes each fact that several sessions contain to the oldest session, and adds it to `copies` in the others.
 * Returns `changedLedgers` and every other ledger that gained a copy.
 */
export function markDuplicateFacts(
  host: Host,
  changedLedgers: Ledger[],
  summaries: Map<string, SessionSummary>,
  errors: string[],
): Ledger[] {
  const changedKeys = new Set(changedLedgers.map(({ key }) => key));
  // A copy keeps its time, so only a session that ran when the new facts happened can hold them too.
  const spans = changedLedgers.map(({ key, facts, copies }) => {
    // A ledger without `copies` may have been rebuilt since its summary was made, so all its facts are compared.
    const comparedCount = copies ? summaries.get(key)?.factCount : 0;
    const times = facts.slice(comparedCount).map(([, , at]) => at).sort((a, b) => a - b);
    return { from: times[0] ?? Infinity, to: times.at(-1) ?? -Infinity };
  });
  const overlappingLedgers = [...summaries.values()]
    .filter(({ key, minFactAt, maxFactAt }) =>
      !changedKeys.has(key) && spans.some((span) => span.from <= maxFactAt && minFactAt <= span.to)
    )
    .flatMap(({ key }) => collectError(errors, getLedgerPath(host, key), () => readLedger(host, key)) ?? []);

  const seenIds = new Set<number>();
  const ledgers = [...changedLedgers, ...overlappingLedgers].sort(compareByAge);
  return ledgers.filter((ledger, index) => {
    const copies = new Set(ledger.copies);
    for (const [, id] of ledger.facts) if (id !== RETRACTED_ID && seenIds.size === seenIds.add(id).size) copies.add(id);
    const inheritedUsage = copies.size && !ledger.inheritedUsage
      ? findInheritedUsage(ledger, copies, ledgers.slice(0, index))
      : undefined;
    if (copies.size === (ledger.copies?.length ?? 0) && !inheritedUsage) return changedKeys.has(ledger.key);
    ledger.inheritedUsage ??= inheritedUsage;
    ledger.copies = saveDuplicateFacts(host, ledger, copies, errors).copies;
    return true;
  });
}

/** Returns the usage that the parent of `fork` reported between the last copied fact and the fork's first own one. */
function findInheritedUsage(fork: Ledger, copies: Set<number>, olderLedgers: Ledger[]): Ledger["inheritedUsage"] {
  const [, lastCopyId, lastCopyAt = 0] = fork.facts.findLast(([, id]) => copies.has(id)) ?? [];
  const [, , forkedAt = Infinity] = fork.facts.find(([, id, at]) => at > lastCopyAt && !copies.has(id)) ?? [];
  for (const { reportedUsage, facts } of olderLedgers) {
    const snapshot = reportedUsage?.snapshots?.find(({ at }) => lastCopyAt <= at && at < forkedAt);
    if (snapshot && facts.some(([, id]) => id === lastCopyId)) return snapshot.models;
  }
}

/**
 * Adds to the copies in a ledger's file, which another process may have written since `ledger` was read.
 * If the file cannot be updated, returns `ledger` with the copies added.
 */
export function saveDuplicateFacts(host: Host, ledger: Ledger, copies: Iterable<number>, errors: string[]): Ledger {
  const addCopies = (base: Ledger): Ledger => ({
    ...base,
    inheritedUsage: base.inheritedUsage ?? ledger.inheritedUsage,
    copies: [...new Set([...base.copies ?? [], ...copies])],
  });
  const updateFile = (): Ledger => {
    const updated = addCopies(readLedger(host, ledger.key) ?? ledger);
    saveLedger(host, updated);
    return updated;
  };
  return collectError(errors, host.storeDir, () => withLock(host, getLockName("ledger", ledger.key), updateFile)) ??
    addCopies(ledger);
}

type LedgerAge = Pick<Ledger, "key" | "firstRowAt" | "fileCreatedAt">;

export function compareByAge(a: LedgerAge, b: LedgerAge): number {
  return a.firstRowAt - b.firstRowAt || a.fileCreatedAt - b.fileCreatedAt || (a.key < b.key ? -1 : 1);
}
