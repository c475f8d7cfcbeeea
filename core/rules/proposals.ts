import * as v from "valibot";
import type { AppContext } from "../agent/registry.ts";
import { redact } from "../privacy/redact.ts";
import type { Project } from "../projects/discovery.ts";
import type { Host } from "../system/host.ts";
import { sumBy } from "../util/arrays.ts";
import { createEnumSchema, parseWithSchema } from "../util/schema.ts";
import { isSameSentence } from "../util/text.ts";
import { type ActiveRule, listRules } from "./active_rules.ts";
import { formatCheck } from "./checks/check.ts";
import {
  type Evidence,
  getProposalId,
  type Inbox,
  listQuotedTurns,
  markReviewed,
  openInbox,
  type Proposal,
  RULE_SCOPES,
  upsertProposal,
} from "./inbox.ts";
import { proposeFromSignals } from "./remember.ts";
import { Checks, PathGlobs, RuleText } from "./rule_input.ts";
import { openRules } from "./rule_store.ts";

const SignalRefs = v.pipe(
  v.union([v.array(v.string()), v.string()], "expected a list of turn ids"),
  v.transform((refs) => [...new Set([refs].flat())]),
);

/** The YAML that the agent submits after reading a digest. */
const ProposalSubmission = v.strictObject({
  proposals: v.nullish(
    v.pipe(
      v.array(v.strictObject({
        rule: RuleText,
        scope: v.nullish(createEnumSchema(RULE_SCOPES), "project"),
        evidence: v.nullish(SignalRefs, []),
        replaces: v.nullish(v.string()),
        paths: PathGlobs,
        checks: Checks,
      }, "expected rule, scope, evidence")),
      v.maxLength(50, "expected at most 50"),
    ),
    [],
  ),
  repeats: v.nullish(
    v.array(v.strictObject({ rule: v.string(), evidence: SignalRefs }, "expected rule and evidence")),
    [],
  ),
  dismiss: v.nullish(SignalRefs, []),
}, "expected `proposals:` and, if any, `repeats:` and `dismiss:`");

/** A submission whose ids are replaced by the rules and the turns that they name. */
interface ResolvedSubmission {
  proposals: Proposal[];
  repeats: { rule: ActiveRule; evidence: Evidence[] }[];
  dismissed: Evidence[];
}

export interface ProposalResult {
  added: Proposal[];
  /** The texts of the skipped proposals, each with the reason. */
  skipped: string[];
  repeats: number;
  /** The number of unreviewed signals that `dismiss` listed. */
  dismissed: number;
}

/**
 * Stores the proposals in `data` for review, and counts the corrections that repeat a rule. Throws and stores nothing
 * if a field is invalid. Cited and dismissed signals are marked as reviewed, unless `isUnattended` says that `data`
 * comes from a background model call. `turnEvidence` holds the turns that may be cited but are not in the inbox.
 */
export async function submitProposals(
  app: AppContext,
  project: Project,
  data: unknown,
  { isUnattended = false, turnEvidence = [] }: { isUnattended?: boolean; turnEvidence?: Evidence[] } = {},
): Promise<ProposalResult> {
  const submission = parseWithSchema(ProposalSubmission, data, "the proposals");
  for (const proposal of submission.proposals) proposal.rule = await redact(proposal.rule);
  const { root } = project;
  const rules = listRules(app, project);
  proposeFromSignals(app, root);
  const document = openInbox(app, root);
  const { proposals, repeats, dismissed } = resolveSubmission(submission, rules, document.read(), turnEvidence);
  const repeatCount = sumBy(repeats, ({ rule, evidence }) => recordRepeats(app, root, rule, evidence));
  return document.update((inbox) => {
    const added: Proposal[] = [];
    const skipped: string[] = [];
    for (const proposal of proposals) {
      const reason = findSkipReason(proposal, rules, inbox.rejected);
      if (reason) skipped.push(`${proposal.text} (${reason})`);
      else added.push(proposal);
    }
    const citedTurns = [...proposals, ...repeats].flatMap(({ evidence }) => evidence);
    for (const proposal of added) upsertProposal(inbox, proposal);
    const dismissedCount = inbox.signals.filter(({ ref }) => submission.dismiss.includes(ref)).length;
    if (!isUnattended) {
      markReviewed(inbox, [...citedTurns, ...dismissed]);
      // A proposal that the agent worded supersedes the quoted `remember:` prompt that it cites.
      const supersededRefs = added.flatMap(({ evidence }) => evidence.map(({ ref }) => ref));
      inbox.proposals = inbox.proposals.filter(({ quotedAt, evidence }) =>
        !quotedAt || !evidence.some(({ ref }) => supersededRefs.includes(ref))
      );
    }
    return { added, skipped, repeats: repeatCount, dismissed: dismissedCount };
  });
}

function throwFieldError(field: string, reason: string): never {
  throw new Error(`Cannot use the proposals: ${field}: ${reason}`);
}

/** Throws if `submission` names a rule that is not in `rules`, or a turn that is not in `inbox` or `turnEvidence`. */
function resolveSubmission(
  submission: v.InferOutput<typeof ProposalSubmission>,
  rules: ActiveRule[],
  inbox: Inbox,
  turnEvidence: Evidence[],
): ResolvedSubmission {
  const turns = [...listQuotedTurns(inbox), ...turnEvidence];

  const resolveTurn = (field: string, ref: string): Evidence =>
    turns.find((turn) => turn.ref === ref) ??
      throwFieldError(field, `expected a turn id from the digest, got "${ref}"`);
  const resolveRule = (field: string, id: string): ActiveRule =>
    rules.find((rule) => rule.id === id) ?? throwFieldError(field, `expected the id of an active rule, got "${id}"`);
  return {
    proposals: submission.proposals.map(({ rule: text, scope, evidence, replaces, paths, checks }, index) => {
      const replacedRule = replaces ? resolveRule(`proposals.${index}.replaces`, replaces) : undefined;
      return {
        id: getProposalId(text),
        text,
        scope: replacedRule?.scope ?? scope,
        // A rewording keeps the paths and checks, unless it has its own.
        paths: paths.length ? paths : replacedRule?.paths ?? [],
        checks: checks.length ? checks : replacedRule?.checks ?? [],
        replaces: replacedRule?.id,
        evidence: evidence.map((ref) => resolveTurn(`proposals.${index}.evidence`, ref)),
      };
    }),
    repeats: submission.repeats.map(({ rule, evidence }, index) => ({
      rule: resolveRule(`repeats.${index}.rule`, rule),
      evidence: evidence.map((ref) => resolveTurn(`repeats.${index}.evidence`, ref)),
    })),
    dismissed: submission.dismiss.filter((ref) => !Object.hasOwn(inbox.reviewed, ref))
      .map((ref) => resolveTurn("dismiss", ref)),
  };
}

/** Stores as repeats of `rule` the turns in `evidence` that follow its approval. Returns the number of new ones. */
function recordRepeats(host: Host, root: string, rule: ActiveRule, evidence: Evidence[]): number {
  const { id, text, paths, file, applied, scope } = rule;
  return openRules(host, root, scope).update(({ rules }) => {
    // A teammate's rule exists only in the instruction file until its first repeat. Its record approves nothing.
    const stored = rules.find((other) => other.id === id) ??
      { id, text, paths, file, applied: 0, enabled: false, checks: [], evidence: [], repeats: [] };
    if (!rules.includes(stored)) rules.push(stored);
    const newEvidence = evidence.filter(({ ref, at }) => at > applied && !stored.repeats.includes(ref));
    stored.repeats = [...stored.repeats, ...newEvidence.map(({ ref }) => ref)];
    return newEvidence.length;
  });
}

function findSkipReason({ text, checks }: Proposal, rules: ActiveRule[], rejectedTexts: string[]): string | undefined {
  const activeChecks = rules.find((rule) => isSameSentence(rule.text, text))?.checks.map(formatCheck);
  if (activeChecks && checks.every((check) => activeChecks.includes(formatCheck(check)))) return "it is already a rule";
  if (rejectedTexts.some((rejected) => isSameSentence(rejected, text))) return "the user rejected it before";
}
