// Every change to a rule goes through `saveRule` or `deleteRule`, which update the store and the files together.
import type { AppContext } from "../agent/registry.ts";
import type { Project } from "../projects/discovery.ts";
import { deduplicateBy } from "../util/arrays.ts";
import { createShortId } from "../util/hash.ts";
import { isSameSentence, normalizeSentence } from "../util/text.ts";
import { type ActiveRule, formatRuleText, hasSameChecks, listRules } from "./active_rules.ts";
import { formatCheck } from "./checks/check.ts";
import { validateCheck } from "./checks/validation.ts";
import { deleteSharedRule, type EditOptions, findRepeatedLines, writeSharedRule } from "./instruction_editor.ts";
import { readSharedRules } from "./instruction_file.ts";
import { syncNativeRules } from "./native_rules.ts";
import { listStoredRules, openRules, type Rule, type RuleScope } from "./rule_store.ts";

export interface RuleChange {
  rule: ActiveRule;
  /** The unified diff of the instruction files, for a shared rule. */
  diff?: string;
  warnings: string[];
}

/** A new rule. `replaces` is the id of a rule to remove, whose instruction file it inherits. */
export type RuleDraft =
  & Pick<Rule, "text" | "paths" | "checks">
  & Partial<Pick<Rule, "file" | "enabled" | "evidence">>
  & { scope: RuleScope; replaces?: string };

/** Returns the item whose id starts with `prefix`, which may omit `r-` or `p-`. `noun` names the items in errors. */
export function findByPrefix<T extends { id: string }>(items: T[], prefix: string, noun: string): T | undefined {
  const exact = items.find(({ id }) => id === prefix);
  const matches = items.filter(({ id }) => prefix && (id.startsWith(prefix) || id.slice(2).startsWith(prefix)));
  if (exact || matches.length < 2) return exact ?? matches[0];
  throw new Error(`Cannot select a ${noun}: "${prefix}" matches ${matches.map(({ id }) => id).join(", ")}`);
}

/**
 * Returns the rule whose id starts with `prefix`. Throws if there is none, or more than one. `includesDeleted` also
 * selects the stored record of a shared rule that is no longer in its file.
 */
export function getRule(
  app: AppContext,
  project: Project,
  prefix: string,
  { includesDeleted = false } = {},
): ActiveRule {
  const readErrors: unknown[] = [];
  const rule = findByPrefix(listRules(app, project, (error) => readErrors.push(error)), prefix, "rule") ??
    (includesDeleted && findByPrefix(listStoredRules(app, project.root), prefix, "rule"));
  if (rule) return rule;
  throw readErrors[0] ?? new Error(`No rule "${prefix}" is active in this project; \`debrief rules\` lists the rules`);
}

/** Returns an id for `text` that no rule has. An edited rule keeps the id of its first text. */
function createRuleId(app: AppContext, project: Project, text: string): string {
  const usedIds = listRules(app, project).map(({ id }) => id);
  let id = createShortId("r", normalizeSentence(text));
  while (usedIds.includes(id)) id = createShortId("r", id);
  return id;
}

function assertParsed({ id, file, error }: ActiveRule): void {
  if (error) throw new Error(`Cannot parse the checks of ${id} in ${file}: ${error}; correct its comment there`);
}

/**
 * Throws unless the record of a shared rule can be saved. It must precede the edit of an instruction file. The record
 * itself is saved after that edit, because a record whose rule is not in the file would hide a personal rule.
 */
function assertStoreWritable(app: AppContext, { root }: Project, { dryRun }: EditOptions): void {
  if (!dryRun) openRules(app, root, "project").update(() => {}, { forceWrite: true });
}

/** Throws if sharing the personal `rule` would discard the text or a check of a teammate's rule with the same id. */
function assertNoSharedConflict({ checkout }: Project, rule: ActiveRule): void {
  const shared = readSharedRules(checkout, rule.file ? [rule.file] : []).find(({ id }) => id === rule.id);
  const checks = rule.checks.map(formatCheck);
  if (
    !shared ||
    isSameSentence(shared.text, rule.text) && shared.checks.every((check) => checks.includes(formatCheck(check)))
  ) return;
  throw new Error(
    `Cannot share ${rule.id}: ${shared.file} has another version of it; remove your personal rule, then edit that one`,
  );
}

/** Replaces the stored rules `ids` of `scope` with `record`. Returns the warnings about native rule files. */
function replaceRecords(app: AppContext, project: Project, scope: RuleScope, ids: string[], record?: Rule): string[] {
  openRules(app, project.root, scope).update((stored) => {
    const index = stored.rules.findIndex(({ id }) => id === record?.id);
    stored.rules = stored.rules.filter(({ id }) => !ids.includes(id));
    if (record) stored.rules.splice(index < 0 ? Infinity : index, 0, record);
  });
  return syncNativeRules(app, project.root, scope);
}

/** Saves `rule` in place of `previous`. The checks of a rule that `needsApproval` are not recorded as approved. */
function saveRule(
  app: AppContext,
  project: Project,
  rule: ActiveRule,
  previous: ActiveRule | undefined,
  options: EditOptions,
): RuleChange {
  assertParsed(rule);
  // The file is shared with one project only, so the other projects keep the personal rule.
  if (rule.file && previous?.scope === "all") {
    const change = saveRule(app, project, { ...rule, id: createRuleId(app, project, rule.text) }, undefined, options);
    return { ...change, warnings: [...change.warnings, `${previous.id} remains a personal rule for all projects`] };
  }
  // A hand-written rule has no date until its first check is approved.
  if (!rule.applied && rule.checks.length && !rule.needsApproval) rule = { ...rule, applied: app.now() };
  if (!previous?.file) assertNoSharedConflict(project, rule);
  const { checkout } = project;
  const { scope, needsApproval, error: _, ...record } = rule;
  const warnings = rule.text === previous?.text ? [] : findRepeatedLines(app.agents, checkout, rule.text);
  let diff = "";
  const isItemUnchanged = previous && previous.file === rule.file && previous.id === rule.id &&
    formatRuleText(previous) === formatRuleText(rule) && hasSameChecks(previous, rule);
  if (!isItemUnchanged) {
    if (rule.file || previous?.file) assertStoreWritable(app, project, options);
    if (rule.file) {
      const result = writeSharedRule(app, checkout, { ...rule, file: rule.file, replacedId: previous?.id }, options);
      diff += result.diff;
      warnings.push(...result.warnings);
    }
    if (previous?.file) {
      diff += deleteSharedRule(app, checkout, { ...previous, file: previous.file }, {
        ...options,
        keptFile: rule.file,
      });
    }
  }
  if (!options.dryRun) {
    const ids = [rule.id, previous?.id ?? rule.id];
    warnings.push(...replaceRecords(app, project, scope, ids, needsApproval ? { ...record, checks: [] } : record));
    if (previous && previous.scope !== scope) warnings.push(...replaceRecords(app, project, previous.scope, ids));
  }
  return { rule, diff: diff || undefined, warnings };
}

/** Adds a rule. If one with the same text exists, adds the draft's checks to it instead, and replaces its paths. */
export function addRule(app: AppContext, project: Project, draft: RuleDraft, options: EditOptions = {}): RuleChange {
  const { replaces, enabled = true, evidence = [], ...fields } = draft;
  const rules = listRules(app, project);
  const replaced = rules.find(({ id }) => id === replaces);
  const existing = [replaced ?? [], rules].flat()
    .find(({ text }) => isSameSentence(text, draft.text));
  const file = draft.file ?? (draft.scope === "all" ? undefined : (existing ?? replaced)?.file);
  if (!existing) {
    const id = createRuleId(app, project, draft.text);
    const scope = file ? "project" : draft.scope;
    const rule = { id, ...fields, file, scope, enabled, evidence, applied: app.now(), repeats: [] };
    return saveRule(app, project, rule, replaced, options);
  }
  if (existing.file && !file) {
    throw new Error(`Cannot add the rule for all projects: it is ${existing.id}, which is shared in ${existing.file}`);
  }
  const checks = existing === replaced
    ? draft.checks
    : deduplicateBy([...existing.checks, ...draft.checks], formatCheck);
  const needsApproval = existing.needsApproval && !hasSameChecks({ checks }, draft);
  const scope = !file && [existing.scope, draft.scope].includes("all") ? "all" : "project";
  const rule: ActiveRule = {
    ...existing,
    file,
    scope,
    checks,
    needsApproval,
    enabled: enabled && !needsApproval,
    paths: draft.paths.length ? draft.paths : existing.paths,
    evidence: deduplicateBy([...existing.evidence, ...evidence], ({ id }) => id),
  };
  const change = saveRule(app, project, rule, existing, options);
  if (replaced && replaced !== existing) deleteRule(app, project, replaced, options);
  return { ...change, warnings: [`${existing.id} already has this text`, ...change.warnings] };
}

/** Replaces the given `fields` of `previous`. Checks that the user gives here are thereby approved. */
export function editRule(
  app: AppContext,
  project: Project,
  previous: ActiveRule,
  fields: Partial<Pick<ActiveRule, "text" | "paths" | "checks" | "scope" | "file">>,
  options: EditOptions = {},
): RuleChange {
  const rule: ActiveRule = { ...previous, ...fields };
  if (rule.file && rule.scope === "all") throw new Error(`Cannot apply ${rule.id} to all projects: it is shared`);
  const duplicate = fields.text &&
    listRules(app, project).find(({ id, text }) => id !== rule.id && isSameSentence(text, rule.text));
  if (duplicate) throw new Error(`Cannot edit ${rule.id}: ${duplicate.id} already has this text`);
  if (!fields.checks) return saveRule(app, project, rule, previous, options);
  // Only the checks of a shared rule can be disabled, so without them it is enabled.
  const enabled = Boolean(rule.enabled || rule.needsApproval || rule.file && !rule.checks.length);
  return saveRule(app, project, { ...rule, enabled, needsApproval: false, error: undefined }, previous, options);
}

/** Enables `rule`, which approves its current checks. Throws if one of them is invalid. */
export function enableRule(app: AppContext, project: Project, rule: ActiveRule): RuleChange {
  rule.checks.forEach(validateCheck);
  const applied = rule.applied || app.now();
  return saveRule(app, project, { ...rule, applied, enabled: true, needsApproval: false }, rule, {});
}

/** Stops the delivery and enforcement of `rule` for this user. The text of a shared rule stays in its file. */
export function disableRule(app: AppContext, project: Project, rule: ActiveRule): RuleChange {
  const reason = `agents read its text from ${rule.file}; \`debrief rules remove ${rule.id}\` deletes it there`;
  if (rule.file && !rule.checks.length) throw new Error(`Cannot disable ${rule.id}: it has no check, and ${reason}`);
  const change = saveRule(app, project, { ...rule, enabled: false }, rule, {});
  if (rule.file) change.warnings.push(`only the checks are disabled: ${reason}`);
  return change;
}

/** Removes `rule` from the store and from the instruction files, and changes no other line. */
export function deleteRule(app: AppContext, project: Project, rule: ActiveRule, options: EditOptions = {}): RuleChange {
  const { id, file, scope } = rule;
  if (file) assertStoreWritable(app, project, options);
  const diff = file && deleteSharedRule(app, project.checkout, { id, file }, options);
  return { rule, diff, warnings: options.dryRun ? [] : replaceRecords(app, project, scope, [id]) };
}

/** Returns the active rule that this user applied last, if any. */
export function findLatestRule(app: AppContext, project: Project): ActiveRule | undefined {
  const rules = listRules(app, project);
  return listStoredRules(app, project.root).filter(({ applied }) => applied).sort((a, b) => a.applied - b.applied)
    .flatMap(({ id }) => rules.find((rule) => rule.id === id) ?? []).at(-1);
}
