// The commands that review proposals. `rules` and `reflect` both offer them.
import type { AppContext } from "../../../core/agent/registry.ts";
import { findProject } from "../../../core/projects/discovery.ts";
import type { Proposal } from "../../../core/rules/inbox.ts";
import { acceptProposal, closeProposals, getProposals, listProposals } from "../../../core/rules/review.ts";
import { backtestChecks } from "../../../core/services/backtest.ts";
import { migrateStoredText } from "../../../core/services/redaction_upgrade.ts";
import { sanitizeLine } from "../../../core/util/text.ts";
import { type Command, UsageError } from "../../command.ts";
import { print } from "../../io.ts";
import type { TestedProposal } from "../../view/rules.ts";
import { formatApprovalCommand, RESTATEMENT_FLAGS, RESTATEMENT_HELP, verifyRestatement } from "./approval.ts";
import { CHANGE_FLAGS, DESTINATION_FLAGS, parseDestination, reportChanges } from "./changes.ts";

/** Returns the pending proposals of the project at `root`, each with its backtest and the command that accepts it. */
export async function listTestedProposals(app: AppContext, root: string): Promise<TestedProposal[]> {
  const proposals: TestedProposal[] = [];
  for (const proposal of listProposals(app, root)) {
    const { checks, scope } = proposal;
    const backtest = checks.length ? await backtestChecks(app, checks, scope === "all" ? undefined : root) : undefined;
    proposals.push({ ...proposal, backtest, accept_command: formatApprovalCommand("accept", proposal) });
  }
  return proposals;
}

/** Returns the proposal of the latest `remember:` prompt, or else the only pending one. */
function getDefaultProposal(app: AppContext, root: string): Proposal {
  const proposals = listProposals(app, root);
  const [latestQuoted] = proposals.filter(({ quotedAt }) => quotedAt).sort((a, b) =>
    (b.quotedAt ?? 0) - (a.quotedAt ?? 0)
  );
  const proposal = latestQuoted ?? (proposals.length === 1 ? proposals[0] : undefined);
  if (proposal) return proposal;
  throw new UsageError(
    proposals.length ? "Missing PROPOSAL; `debrief reflect review` lists them" : "No proposal is pending",
  );
}

export const acceptCommand: Command = {
  description: "Approve proposals and add them as rules\n" +
    "The default is the latest `remember:` prompt.\n" + RESTATEMENT_HELP,
  operands: "[PROPOSAL...]",
  flags: { ...DESTINATION_FLAGS, ...RESTATEMENT_FLAGS, ...CHANGE_FLAGS },
  async run(invocation) {
    const { app, operands, hasFlag } = invocation;
    const project = findProject(app);
    const options = { ...parseDestination(invocation, project), dryRun: hasFlag("dry-run") };
    await migrateStoredText(app, project.root);
    const proposals = operands.length
      ? getProposals(app, project.root, operands)
      : [getDefaultProposal(app, project.root)];
    for (const proposal of proposals) verifyRestatement(invocation, "accept", proposal);
    const changes = proposals.map((proposal) => acceptProposal(app, project, proposal, options));
    await reportChanges(invocation, ["Applied", "Would apply"], changes);
  },
};

export const rejectCommand: Command = {
  description: "Reject proposals permanently",
  operands: "PROPOSAL...",
  async run({ app, operands }) {
    const { root } = findProject(app);
    await migrateStoredText(app, root);
    const proposals = getProposals(app, root, operands);
    closeProposals(app, root, proposals, "rejected");
    for (const { id, text } of proposals) print(`Rejected ${id}: ${sanitizeLine(text)}`);
  },
};
