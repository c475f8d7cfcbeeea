import * as v from "valibot";
import { openProjectDocument } from "../projects/registry.ts";
import { type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { migrateRulesV1 } from "../store/migrations.ts";
import { catchError, type ErrorHandler } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { Check } from "./checks/check.ts";
import type { Proposal } from "./inbox.ts";

/** The repeat count at which a rule is suggested for rewording. */
export const REWORD_REPEAT_COUNT = 2;

const Rule = v.object({
  id: v.string(),
  text: v.string(),
  applied: v.number(),
  /** The instruction file of a shared rule, relative to the checkout. Undefined for a personal rule. */
  file: v.optional(v.string()),
  /** The refs of the corrections that repeated the rule after it was applied. */
  repeats: v.optional(v.array(v.string()), () => []),
  /** A disabled rule is neither delivered nor enforced. */
  enabled: v.optional(v.boolean(), true),
  /** The globs of the files that the text applies to. Empty for the whole project. */
  paths: v.optional(v.array(v.string()), () => []),
  /** The checks that the user approved. */
  checks: v.optional(v.array(Check), () => []),
  /** The turns that the rule was made from. Their text is read from the transcripts on demand. */
  evidence: v.optional(v.array(v.object({ id: v.string(), session: v.string(), at: v.number() })), () => []),
});
export type Rule = v.InferOutput<typeof Rule>;
export type RuleScope = Proposal["scope"];

const RULES_FORMAT = {
  schema: v.object({ rules: v.optional(v.array(Rule), () => []) }),
  migrations: [migrateRulesV1],
};

export function openRules(host: Host, root: string, scope: RuleScope): JsonDocument<{ rules: Rule[] }> {
  return scope === "all"
    ? openDocument(host, getStorePath(host, "globalRules"), RULES_FORMAT)
    : openProjectDocument(host, root, "projectRules", RULES_FORMAT);
}

/**
 * Returns the stored rules of the project at `root`, then the global ones. `listRules` adds the instruction files. An
 * unreadable file throws or, with `onError`, is skipped.
 */
export function listStoredRules(host: Host, root: string, onError?: ErrorHandler): (Rule & { scope: RuleScope })[] {
  return (["project", "all"] as const).flatMap((scope) => {
    const { read } = openRules(host, root, scope);
    return (onError ? catchError(read, onError) : read())?.rules.map((rule) => ({ ...rule, scope })) ?? [];
  });
}

/** Returns the display text for the scope of a rule. */
export function formatRuleScope({ scope, file }: { scope: RuleScope; file?: string }): string {
  if (file) return `shared in ${file}`;
  return scope === "all" ? "all projects" : "this project";
}
