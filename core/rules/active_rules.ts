// Combines the store with the instruction files. For a shared rule the file is the source of truth, and the stored
// record holds only this user's state: the checks that they approved, the evidence and the repeats.
import type { AgentAdapter } from "../agent/adapter.ts";
import type { AppContext } from "../agent/registry.ts";
import type { Project } from "../projects/discovery.ts";
import { logFailure, tryOrLog } from "../store/log.ts";
import type { ErrorHandler } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { formatCheck } from "./checks/check.ts";
import { listLoadedFiles, listSharedRules, readSharedRules, type SharedRule } from "./instruction_file.ts";
import { hasNativeRule } from "./native_rules.ts";
import { formatPathsSuffix } from "./rule_block.ts";
import { listStoredRules, type Rule, type RuleScope } from "./rule_store.ts";

export interface ActiveRule extends Rule {
  scope: RuleScope;
  /** Whether this is a shared rule whose current checks the user has not approved. `enabled` is then false. */
  needsApproval?: boolean;
  /** The reason why the checks of a shared rule cannot be parsed. */
  error?: string;
}

type Checkout = Pick<Project, "root" | "checkout">;

/** Returns whether `a` and `b` have the same checks, in any order. */
export function hasSameChecks(a: Pick<Rule, "checks">, b: Pick<Rule, "checks">): boolean {
  return a.checks.map(formatCheck).sort().join("\n") === b.checks.map(formatCheck).sort().join("\n");
}

function mergeSharedRule(shared: SharedRule, record: Rule | undefined): ActiveRule {
  const hasChecks = shared.checks.length > 0;
  const isApproved = record !== undefined && hasSameChecks(shared, record);
  return {
    repeats: [],
    evidence: [],
    ...record,
    ...shared,
    scope: "project",
    applied: shared.applied || record?.applied || 0,
    enabled: !hasChecks || isApproved && record.enabled,
    needsApproval: hasChecks && !isApproved,
  };
}

/**
 * Returns the personal rules of the project, the shared rules of its checkout, and the rules for all projects. An
 * unreadable rule file is skipped, and its error is passed to `onError` or logged.
 */
export function listRules(
  app: AppContext,
  { root, checkout }: Checkout,
  onError: ErrorHandler = (error) => logFailure(app, error),
): ActiveRule[] {
  const stored = listStoredRules(app, root, onError);
  const personalRules = stored.filter(({ file }) => !file);
  const sharedRules = listSharedRules(app.agents, checkout, stored.flatMap(({ file }) => file ?? []))
    // A committed file must not mask a personal rule by reusing its id.
    .filter(({ id }) => !personalRules.some((rule) => rule.id === id))
    .map((shared) => mergeSharedRule(shared, stored.find(({ id }) => id === shared.id)));
  const rules = [...personalRules, ...sharedRules];
  return (["project", "all"] as const).flatMap((scope) => rules.filter((rule) => rule.scope === scope));
}

/** Returns the stored rules of both scopes. An unreadable file is logged and skipped. */
function listReadableRules(host: Host, root: string): ActiveRule[] {
  return listStoredRules(host, root, (error) => logFailure(host, error));
}

/** Returns the shared rule of a stored record. The files of `agents` are searched only if it has left its own. */
function findSharedRule(agents: AgentAdapter[], checkout: string, { id, file }: Rule): SharedRule | undefined {
  const hasId = (rule: SharedRule): boolean => rule.id === id;
  return readSharedRules(checkout, file ? [file] : []).find(hasId) ?? listSharedRules(agents, checkout).find(hasId);
}

/** Returns the enabled rules whose checks the user approved, as they are defined in `checkout`. It does not throw. */
export function listEnforcedRules(app: AppContext, { root, checkout }: Checkout): ActiveRule[] {
  return listReadableRules(app, root).filter(({ enabled, checks }) => enabled && checks.length).flatMap((rule) => {
    if (!rule.file) return rule;
    const shared = findSharedRule(app.agents, checkout, rule);
    return shared && hasSameChecks(shared, rule) ? mergeSharedRule(shared, rule) : [];
  });
}

/**
 * Returns the enabled rules that `agent` does not load from a file: personal rules, and shared rules that are in
 * another agent's instruction file and have the text that the user approved. An unreadable file is skipped.
 */
export function listRulesToDeliver(host: Host, agent: AgentAdapter, { root, checkout }: Checkout): ActiveRule[] {
  return listReadableRules(host, root).filter((rule) => {
    if (!rule.enabled) return false;
    if (!rule.file) return !hasNativeRule(host, agent, checkout, rule);
    const shared = readSharedRules(checkout, [rule.file]).find(({ id }) => id === rule.id);
    if (!shared || formatRuleText(shared) !== formatRuleText(rule)) return false;
    const loadedRules = readSharedRules(checkout, tryOrLog(host, () => listLoadedFiles(agent, checkout)) ?? []);
    return !loadedRules.some(({ id }) => id === rule.id);
  });
}

/** Returns the text of a rule, followed by its path scope. */
export function formatRuleText({ text, paths }: Pick<Rule, "text" | "paths">): string {
  return text + formatPathsSuffix(paths);
}
