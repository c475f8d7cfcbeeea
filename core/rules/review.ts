// Accepts and rejects proposals.
import type { AppContext } from "../agent/registry.ts";
import type { Project } from "../projects/discovery.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import type { EditOptions } from "./instruction_editor.ts";
import { markReviewed, openInbox, type Proposal } from "./inbox.ts";
import { proposeFromSignals } from "./remember.ts";
import { addRule, findByPrefix, type RuleChange } from "./rule_changes.ts";
import type { RuleScope } from "./rule_store.ts";

/** Returns the pending proposals, including those of `remember:` prompts that no hook handled. */
export function listProposals(host: Host, root: string): Proposal[] {
  tryOrLog(host, () => proposeFromSignals(host, root));
  return openInbox(host, root).read().proposals;
}

/** Returns the pending proposals whose ids start with `prefixes`. Throws if one matches none. */
export function getProposals(host: Host, root: string, prefixes: string[]): Proposal[] {
  const proposals = listProposals(host, root);
  const matches = prefixes.map((prefix) => {
    const proposal = findByPrefix(proposals, prefix, "proposal");
    if (proposal) return proposal;
    throw new Error(`No proposal "${prefix}" is pending; run \`debrief reflect review\` to list proposals`);
  });
  return [...new Set(matches)];
}

/** Removes `proposals` and the signals that they cite from the inbox. */
export function closeProposals(host: Host, root: string, proposals: Proposal[], outcome: "applied" | "rejected"): void {
  openInbox(host, root).update((inbox) => {
    inbox.proposals = inbox.proposals.filter(({ id }) => !proposals.some((closed) => closed.id === id));
    markReviewed(inbox, proposals.flatMap(({ evidence }) => evidence));
    for (const { id, quotedAt } of proposals) if (quotedAt) inbox.reviewed[id] = host.now();
    if (outcome === "rejected") inbox.rejected.push(...proposals.map(({ text }) => text));
  });
}

/** Converts an approved `proposal` into a rule. `scope` overrides the proposed one, and `file` shares the rule. */
export function acceptProposal(
  app: AppContext,
  project: Project,
  proposal: Proposal,
  options: EditOptions & { scope?: RuleScope; file?: string },
): RuleChange {
  const { text, paths, checks, replaces } = proposal;
  const evidence = proposal.evidence.map(({ id, session, at }) => ({ id, session, at }));
  const draft = { text, paths, checks, replaces, evidence, scope: options.scope ?? proposal.scope, file: options.file };
  const change = addRule(app, project, draft, options);
  if (!options.dryRun) closeProposals(app, project.root, [proposal], "applied");
  return change;
}
