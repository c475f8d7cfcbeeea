// A command that approves a rule can restate its text and checks, so that an agent's permission prompt shows them.
import { hasSameChecks } from "../../../core/rules/active_rules.ts";
import { formatCheck } from "../../../core/rules/checks/check.ts";
import { CHECK_FLAGS, createChecks } from "../../../core/rules/checks/validation.ts";
import type { Rule } from "../../../core/rules/rule_store.ts";
import { getCallerSessionId } from "../../../core/sessions/lookup.ts";
import { quoteShellArg, sanitizeLine } from "../../../core/util/text.ts";
import type { Invocation } from "../../command.ts";

type Subcommand = "accept" | "enable";
type Definition = Pick<Rule, "id" | "text" | "checks">;

export const RESTATEMENT_FLAGS = { "text TEXT": "Fail unless the rule has this text", ...CHECK_FLAGS };
export const RESTATEMENT_HELP =
  "--text and the check flags change nothing: if given, they must equal the rule's, so that an\n" +
  "agent's permission prompt shows what you approve.";

export function formatApprovalCommand(subcommand: Subcommand, { id, text, checks }: Definition): string {
  return [`debrief rules ${subcommand} ${id} --text=${quoteShellArg(text)}`, ...checks.map(formatCheck)].join(" ");
}

/** Throws unless `RESTATEMENT_FLAGS` equal `rule`. They may be omitted, except by an agent for a rule with checks. */
export function verifyRestatement(
  { app, getFlag, getFlagValues, hasFlag }: Invocation,
  subcommand: Subcommand,
  rule: Definition,
): void {
  const [text, checks] = [getFlag("text"), createChecks(getFlagValues)];
  const isRequired = rule.checks.length > 0 && getCallerSessionId(app) !== undefined && !hasFlag("dry-run");
  if (text === undefined && !checks.length && !isRequired) return;
  if (sanitizeLine(text ?? "") === rule.text && hasSameChecks({ checks }, rule)) return;
  throw new Error(
    `Cannot ${subcommand} ${rule.id}: expected --text and the check flags to restate the rule, as in\n` +
      formatApprovalCommand(subcommand, rule),
  );
}
