import { formatQuote } from "../../core/compaction/handover.ts";
import { type ActiveRule, formatRuleText } from "../../core/rules/active_rules.ts";
import { formatCheck } from "../../core/rules/checks/check.ts";
import type { Proposal } from "../../core/rules/inbox.ts";
import type { RuleChange } from "../../core/rules/rule_changes.ts";
import { formatRuleScope, REWORD_REPEAT_COUNT } from "../../core/rules/rule_store.ts";
import type { Backtest } from "../../core/services/backtest.ts";
import type { ProjectRule, RuleReport, TurnQuote } from "../../core/services/rule_report.ts";
import { formatCount, formatInteger, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalDay, formatLocalMinute } from "../../core/util/time.ts";

/** A pending proposal, with the backtest of its checks. */
export type TestedProposal = Proposal & { backtest?: Backtest; accept_command: string };

function indentLines(lines: string[]): string[] {
  return lines.flatMap((line) => line.split("\n")).map((line) => `  ${line}`);
}

function formatCheckLines({ checks }: Pick<ActiveRule, "checks">): string[] {
  return checks.map((check) => `Check: ${sanitizeLine(formatCheck(check))}`);
}

function formatExample({ short_session_id, at, text }: TurnQuote): string {
  const time = formatLocalMinute(Date.parse(at));
  return `${time}  ${sanitizeLine(short_session_id)}  ${text ?? "(no longer in a transcript)"}`;
}

/** Returns the fields of `rule` that are part of the JSON interface. */
export function toRuleJson(rule: ActiveRule): Record<string, unknown> {
  const { id, text, scope, file, enabled, needsApproval = false, paths, checks, applied, error } = rule;
  const shared = file !== undefined;
  return { id, text, scope, shared, file, enabled, needs_approval: needsApproval, paths, checks, applied, error };
}

export function toReportJson({ rule, violations, possibleRepeatCount }: RuleReport): Record<string, unknown> {
  return {
    ...toRuleJson(rule),
    project: rule.root ?? null,
    violations,
    possible_repeats: possibleRepeatCount,
  };
}

function formatMeasurement({ rule, violations, possibleRepeatCount }: RuleReport): string {
  const repeats = possibleRepeatCount ? `; ${formatCount(possibleRepeatCount, "possible repeat")}` : "";
  const advice = rule.repeats.length >= REWORD_REPEAT_COUNT ? ", repeatedly violated" : "";
  if (!violations) return `Violations: not measured (no ${rule.checks.length ? "valid " : ""}check)${repeats}${advice}`;
  const [before, after, blocked] = [violations.before, violations.after, violations.blocked].map(formatInteger);
  return `Violations: ${before} before the rule, ${after} after, ${blocked} blocked${repeats}${advice}`;
}

function formatState({ id, enabled, needsApproval, error }: ActiveRule): string[] {
  if (error) return [`Not enforced: its checks cannot be parsed (${sanitizeLine(error)})`];
  if (needsApproval) return [`Not enforced until you approve its checks: debrief rules enable ${id}`];
  return enabled ? [] : ["Disabled"];
}

/** Formats one rule. `currentRoot` is the project that needs no name. */
export function formatRuleReport(report: RuleReport, currentRoot: string): string {
  const { rule } = report;
  const details = [formatLocation(rule, currentRoot), rule.applied && `since ${formatLocalDay(rule.applied)}`];
  return [
    `${rule.id}  ${sanitizeLine(formatRuleText(rule))}`,
    ...indentLines([
      `Scope: ${sanitizeLine(details.filter(Boolean).join(", "))}`,
      ...formatCheckLines(rule),
      ...formatState(rule),
      formatMeasurement(report),
    ]),
  ].join("\n");
}

function formatLocation(rule: ProjectRule, currentRoot: string): string {
  if (!rule.root || rule.root === currentRoot) return formatRuleScope(rule);
  return rule.file ? `${rule.root}, ${formatRuleScope(rule)}` : rule.root;
}

export function formatRuleReports(reports: RuleReport[], currentRoot: string): string {
  return reports.map((report) => formatRuleReport(report, currentRoot)).join("\n\n") ||
    "No rules yet. Run /reflect in your agent, or `debrief rules add TEXT`.";
}

/** Formats each non-empty list of `sections` below its title. */
export function formatExampleSections(sections: Record<string, TurnQuote[]>): string[] {
  return Object.entries(sections).flatMap(([title, examples]) =>
    examples.length ? [`${title}:`, ...indentLines(examples.map(formatExample))].join("\n") : []
  );
}

export function formatBacktest(backtest: Backtest): string {
  const { match_count, session_count, call_count, tested_session_count, examples } = backtest;
  if (!call_count) return "Not tested: no past session has a shell command or an edit.";
  return [
    `Would have blocked ${formatCount(match_count, "call")} in ${formatCount(session_count, "session")} ` +
    `(tested ${formatCount(call_count, "call")} in ${formatCount(tested_session_count, "session")}).`,
    ...indentLines(examples.map(formatExample)),
  ].join("\n");
}

export function formatProposals(proposals: TestedProposal[]): string {
  return proposals.map((proposal) => {
    const { id, replaces, evidence, backtest } = proposal;
    const scope = formatRuleScope(proposal) + (replaces ? `, replaces ${replaces}` : "");
    return [
      `${id} (${scope}): ${sanitizeLine(formatRuleText(proposal))}`,
      ...indentLines([
        ...evidence.length ? evidence.map(formatQuote) : ["- no recorded quote"],
        ...formatCheckLines(proposal),
        ...backtest ? [formatBacktest(backtest)] : [],
        `To accept: ${proposal.accept_command}`,
      ]),
    ].join("\n");
  }).join("\n") || "No pending proposals.";
}

export function formatRuleChange(verb: string, { rule, diff }: RuleChange): string {
  return [
    `${verb} ${rule.id} (${sanitizeLine(formatRuleScope(rule))}): ${sanitizeLine(formatRuleText(rule))}`,
    ...indentLines([...formatCheckLines(rule), ...verb === "Disabled" || verb === "Removed" ? [] : formatState(rule)]),
    ...diff ? [diff.trimEnd()] : [],
  ].join("\n");
}
