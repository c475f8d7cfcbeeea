// The flags and the output of the commands that change rules.
import { resolve } from "@std/path";
import { getAgent } from "../../../core/agent/registry.ts";
import type { Project } from "../../../core/projects/discovery.ts";
import { RULE_SCOPES } from "../../../core/rules/inbox.ts";
import { chooseInstructionFile, resolveInstructionFile } from "../../../core/rules/instruction_file.ts";
import type { RuleChange } from "../../../core/rules/rule_changes.ts";
import type { RuleScope } from "../../../core/rules/rule_store.ts";
import { updateRuleHooks } from "../../../core/services/rule_hooks.ts";
import { findCurrentSession } from "../../../core/sessions/lookup.ts";
import { getSlashedRelativePath } from "../../../core/system/safe_paths.ts";
import { sanitizeLine } from "../../../core/util/text.ts";
import { getExclusiveFlag, type Invocation, JSON_FLAG, parseChoice } from "../../command.ts";
import { print, printError, printJson } from "../../io.ts";
import { getTerminalWidth } from "../../terminal.ts";
import { formatRuleChange, toRuleJson } from "../../view/rules.ts";
import { wrapText } from "../../view/wrap.ts";

export const FILE_FLAG = { "file FILE": "Share the rule in this instruction file, relative to the current directory" };
export const CHANGE_FLAGS = { "dry-run": "Show what would change", ...JSON_FLAG };
export const SCOPE_FLAGS = {
  "all-projects": "Apply the personal rule in all your projects",
  "scope SCOPE": "Set the scope of the personal rule: project or all",
};
export const DESTINATION_FLAGS = {
  ...SCOPE_FLAGS,
  shared: "Write the rule to the instruction file that the current agent reads, for the team",
  ...FILE_FLAG,
};

export function parseScope(invocation: Invocation): RuleScope | undefined {
  if (getExclusiveFlag(invocation, ["all-projects", "scope"]) === "all-projects") return "all";
  return parseChoice(invocation, "scope", RULE_SCOPES);
}

/** Returns the instruction file that `--file` names, or else the current agent's, relative to the checkout. */
export function getInstructionFile({ app, getFlag }: Invocation, { checkout }: Project): string {
  const name = getFlag("file");
  if (!name) {
    return chooseInstructionFile(app.agents, getAgent(app, findCurrentSession(app)?.agent ?? "claude"), checkout);
  }
  const path = resolve(Deno.realPathSync(app.cwd), name);
  return resolveInstructionFile(checkout, path) ?? getSlashedRelativePath(checkout, path);
}

/** Parses `DESTINATION_FLAGS`. */
export function parseDestination(invocation: Invocation, project: Project): { scope?: RuleScope; file?: string } {
  const flag = getExclusiveFlag(invocation, ["all-projects", "scope", invocation.getFlag("file") ? "file" : "shared"]);
  return flag === "file" || flag === "shared"
    ? { file: getInstructionFile(invocation, project) }
    : { scope: parseScope(invocation) };
}

/**
 * Updates the installed hooks after `result`, and prints both. `verbs` are for a change and for a dry run. The `--json`
 * output has the fields of a single change, or else the list `changes`, followed by `extraJson`.
 */
export async function reportChanges(
  { app, hasFlag }: Invocation,
  [verb, dryRunVerb = verb]: [string, string?],
  result: RuleChange | RuleChange[],
  extraJson: object = {},
): Promise<void> {
  const changes = [result].flat();
  const notes = hasFlag("dry-run") ? [] : await updateRuleHooks(app);
  if (hasFlag("json")) {
    const json = Array.isArray(result)
      ? { changes: result.map((change) => ({ ...change, rule: toRuleJson(change.rule) })) }
      : { ...toRuleJson(result.rule), diff: result.diff, warnings: result.warnings };
    printJson({ ...json, ...extraJson, notes });
  } else {
    for (const change of changes) print(formatRuleChange(hasFlag("dry-run") ? dryRunVerb : verb, change));
    for (const note of notes) print(wrapText(note, getTerminalWidth(app.env), "  "));
  }
  for (const warning of changes.flatMap(({ warnings }) => warnings)) {
    printError(`Warning: ${sanitizeLine(warning)}.`.replace(/\.\.$/, "."));
  }
}
