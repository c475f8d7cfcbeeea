// The file format of `rules export` and `rules import`.
import { getNodeValue } from "jsonc-parser";
import * as v from "valibot";
import type { AppContext } from "../agent/registry.ts";
import { redact } from "../privacy/redact.ts";
import type { Project } from "../projects/discovery.ts";
import { JSONC_SYNTAX, parseJsonTree } from "../util/jsonc.ts";
import { BooleanSchema, createEnumSchema, parseWithSchema } from "../util/schema.ts";
import { parseSubmission } from "../util/submission.ts";
import { normalizeSentence } from "../util/text.ts";
import { type ActiveRule, listRules } from "./active_rules.ts";
import { RULE_SCOPES } from "./inbox.ts";
import type { EditOptions } from "./instruction_editor.ts";
import { addRule, type RuleChange } from "./rule_changes.ts";
import { Checks, PathGlobs, RuleText, toCheckFlags } from "./rule_input.ts";
import type { RuleScope } from "./rule_store.ts";

const RulesFile = v.strictObject({
  rules: v.array(
    v.strictObject({
      text: RuleText,
      scope: v.nullish(createEnumSchema(RULE_SCOPES), "project"),
      enabled: v.nullish(BooleanSchema, true),
      paths: PathGlobs,
      checks: Checks,
    }, "expected text and, if any, scope, enabled, paths and checks"),
    "expected a list",
  ),
}, "expected `rules`, as `debrief rules export` prints them");

/** Returns the definitions of `rules`, without their evidence or any path of this machine. */
export function exportRules(rules: ActiveRule[]): object {
  return {
    rules: rules.map(({ text, scope, enabled, paths, checks }) => ({
      text,
      scope,
      enabled,
      paths,
      checks: checks.map(toCheckFlags),
    })),
  };
}

function parseRulesFile(text: string, source: string): unknown {
  if (!/\.jsonc?$/i.test(source)) return parseSubmission(text, source);
  const tree = parseJsonTree(text, source, JSONC_SYNTAX);
  return tree && getNodeValue(tree);
}

/**
 * Adds the rules in `text`, which is JSON or YAML, as personal rules; `source` names it in errors. Throws and stores
 * nothing if one is invalid. A rule with the text of an active rule is skipped.
 */
export async function importRules(
  app: AppContext,
  project: Project,
  { text, source }: { text: string; source: string },
  options: EditOptions & { scope?: RuleScope },
): Promise<{ changes: RuleChange[]; skipped: string[] }> {
  const { rules } = parseWithSchema(RulesFile, parseRulesFile(text, source), source);
  const knownTexts = new Set(listRules(app, project).map(({ text }) => normalizeSentence(text)));
  const changes: RuleChange[] = [];
  const skipped: string[] = [];
  for (const rule of rules) {
    const draft = { ...rule, text: await redact(rule.text), scope: options.scope ?? rule.scope };
    if (knownTexts.has(normalizeSentence(draft.text))) skipped.push(draft.text);
    else changes.push(addRule(app, project, draft, options));
    knownTexts.add(normalizeSentence(draft.text));
  }
  return { changes, skipped };
}
