// A ledger stores the branch of its facts as runs, because consecutive facts rarely differ in it.
import type { Fact, Ledger } from "./ledger.ts";

/** Returns the branch of each fact of `ledger`. Without runs, as in a version 1 ledger, it is the session's last. */
export function mapFactsToBranches({ facts, branchRuns = [], branch }: Ledger): Map<Fact, string> {
  const branchesByIndex = new Map(branchRuns);
  let current = branchRuns[0]?.[1] ?? branch;
  const branches = new Map<Fact, string>();
  facts.forEach((fact, index) => branches.set(fact, current = branchesByIndex.get(index) ?? current));
  return branches;
}

/** Records that the fact at `index` and those after it are on `branch`. */
export function startBranchRun(ledger: Ledger, index: number, branch: string): void {
  if (ledger.branchRuns?.at(-1)?.[1] !== branch) (ledger.branchRuns ??= []).push([index, branch]);
}
