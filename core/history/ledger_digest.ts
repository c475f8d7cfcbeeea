// A large refresh keeps only a digest of each ledger in memory, and reads again those that may share facts.
import { sumBy } from "../util/arrays.ts";
import { IdTable } from "./id_table.ts";
import type { SessionSummary } from "./index_file.ts";
import { type Ledger, RETRACTED_ID } from "./ledger.ts";
import type { CostCalculator } from "./prices.ts";
import { summarizeLedger } from "./summary.ts";

export interface LedgerDigest extends Pick<Ledger, "key" | "firstRowAt" | "fileCreatedAt"> {
  /** The summary before deduplication. */
  summary: SessionSummary;
  factIds: Float64Array;
}

export function createDigest(ledger: Ledger, calculateCost: CostCalculator): LedgerDigest {
  const { key, firstRowAt, fileCreatedAt, facts } = ledger;
  const factIds = new Float64Array(facts.length);
  for (let index = 0; index < facts.length; index++) factIds[index] = facts[index]?.[1] ?? RETRACTED_ID;
  return { key, firstRowAt, fileCreatedAt, summary: summarizeLedger(ledger, calculateCost), factIds };
}

/** Returns the indexes of the `digests` that have a fact in common with another. */
function findOverlappingIndexes(digests: LedgerDigest[]): Set<number> {
  const overlapping = new Set<number>();
  const indexesById = new IdTable(sumBy(digests, ({ factIds }) => factIds.length));
  digests.forEach(({ factIds }, index) => {
    for (let position = 0; position < factIds.length; position++) {
      const id = factIds[position] as number;
      const firstIndex = id === RETRACTED_ID ? -1 : indexesById.add(id, index);
      if (firstIndex >= 0) overlapping.add(index).add(firstIndex);
    }
  });
  return overlapping;
}

/** Returns the `digests` that have no fact in common with another, and no time in common with one of `otherSummaries`. */
export function selectIndependentDigests(digests: LedgerDigest[], otherSummaries: SessionSummary[]): LedgerDigest[] {
  const overlapping = findOverlappingIndexes(digests);
  return digests.filter(({ summary }, index) =>
    !overlapping.has(index) &&
    !otherSummaries.some(({ minFactAt, maxFactAt }) => summary.minFactAt <= maxFactAt && minFactAt <= summary.maxFactAt)
  );
}
