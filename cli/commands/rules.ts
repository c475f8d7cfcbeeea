import { resolve } from "@std/path";
import { redact } from "../../core/privacy/redact.ts";
import { findProject, type Project } from "../../core/projects/discovery.ts";
import { type ActiveRule, listRules } from "../../core/rules/active_rules.ts";
import { CHECK_FLAGS, createChecks } from "../../core/rules/checks/validation.ts";
import { listProposals } from "../../core/rules/review.ts";
import {
  addRule,
  deleteRule,
  disableRule,
  editRule,
  enableRule,
  getRule,
  type RuleChange,
} from "../../core/rules/rule_changes.ts";
import { PathGlobs, RuleText } from "../../core/rules/rule_input.ts";
import { exportRules, importRules } from "../../core/rules/transfer.ts";
import { backtestChecks } from "../../core/services/backtest.ts";
import { migrateStoredText } from "../../core/services/redaction_upgrade.ts";
import {
  attachRoot,
  inspectRule,
  listProjectRules,
  listRulesOfAllProjects,
  measureRules,
} from "../../core/services/rule_report.ts";
import { catchError, statIfExists } from "../../core/system/fs.ts";
import { parseWithSchema } from "../../core/util/schema.ts";
import { decodeUtf8, sanitizeLine } from "../../core/util/text.ts";
import { type Command, type Commands, type Invocation, JSON_FLAG, UsageError } from "../command.ts";
import { print, printJson, printWarning, readInput } from "../io.ts";
import {
  formatBacktest,
  formatExampleSections,
  formatRuleReport,
  formatRuleReports,
  toReportJson,
} from "../view/rules.ts";
import { RESTATEMENT_FLAGS, RESTATEMENT_HELP, verifyRestatement } from "./rules/approval.ts";
import {
  CHANGE_FLAGS,
  DESTINATION_FLAGS,
  FILE_FLAG,
  getInstructionFile,
  parseDestination,
  parseScope,
  reportChanges,
  SCOPE_FLAGS,
} from "./rules/changes.ts";
import { acceptCommand, rejectCommand } from "./rules/proposals.ts";

const PATHS_FLAG = { "paths GLOB": "Limit the rule's text to files that match GLOB, from the repository's root" };

const parseRuleText = (text: string | undefined): Promise<string> =>
  redact(parseWithSchema(RuleText, text, "the rule's text"));
const parsePaths = (
  { getFlagValues }: Invocation,
): string[] => [...new Set(parseWithSchema(PathGlobs, getFlagValues("paths"), "--paths"))];
/** Creates a command that calls `applyChange` with the rule that its first operand names. */
function createChangeCommand(
  { verbs, includesDeleted, ...help }: Omit<Command, "run"> & { verbs: [string, string?]; includesDeleted?: boolean },
  applyChange: (invocation: Invocation, project: Project, rule: ActiveRule) => RuleChange | Promise<RuleChange>,
): Command {
  return {
    operands: "ID",
    flags: JSON_FLAG,
    ...help,
    async run(invocation) {
      const project = findProject(invocation.app);
      const rule = getRule(invocation.app, project, invocation.operands[0] ?? "", { includesDeleted });
      await reportChanges(invocation, verbs, await applyChange(invocation, project, rule));
    },
  };
}

const listCommand: Command = {
  description: "List the rules with their checks and violations",
  flags: { "all-projects": "Include the rules of every project", ...JSON_FLAG },
  async run({ app, hasFlag }) {
    const project = findProject(app);
    const rules = (hasFlag("all-projects") ? listRulesOfAllProjects : listProjectRules)(app, project, printWarning);
    const reports = await measureRules(app, rules);
    await migrateStoredText(app);
    const proposals = (catchError(() => listProposals(app, project.root), printWarning) ?? [])
      .map(({ id, text }) => ({ id, text }));
    if (hasFlag("json")) return printJson({ rules: reports.map(toReportJson), proposals });
    print(formatRuleReports(reports, project.root));
    if (proposals.length) {
      print("\nPending proposals (`debrief reflect review` shows them, `debrief rules accept ID` adds one):");
    }
    for (const { id, text } of proposals) print(`${id}  ${sanitizeLine(text)}`);
  },
};

export const commands: Commands = {
  rules: { ...listCommand, description: "Manage rules; the default is `rules list`" },
  "rules list": listCommand,
  "rules add": {
    description: "Add a rule, optionally with checks that deny matching tool calls\n" +
      "--dry-run also tests the checks on past sessions.",
    operands: "TEXT",
    flags: { ...DESTINATION_FLAGS, ...PATHS_FLAG, ...CHECK_FLAGS, ...CHANGE_FLAGS },
    async run(invocation) {
      const { app, operands, getFlagValues, hasFlag } = invocation;
      const project = findProject(app);
      const { scope = "project", file } = parseDestination(invocation, project);
      const draft = {
        text: await parseRuleText(operands[0]),
        paths: parsePaths(invocation),
        checks: createChecks(getFlagValues),
        scope,
        file,
      };
      const change = addRule(app, project, draft, { dryRun: hasFlag("dry-run") });
      const backtest = hasFlag("dry-run") && draft.checks.length
        ? await backtestChecks(app, draft.checks, attachRoot(change.rule, project).root)
        : undefined;
      await reportChanges(invocation, ["Added", "Would add"], change, { backtest });
      if (backtest && !hasFlag("json")) print(formatBacktest(backtest));
    },
  },
  "rules show": {
    description: "Show a rule with its evidence, violations and possible repeats",
    operands: "ID",
    flags: JSON_FLAG,
    async run({ app, operands: [id = ""], hasFlag }) {
      const project = findProject(app);
      const rule = attachRoot(getRule(app, project, id), project);
      const { report, evidence, repeats, violations } = await inspectRule(app, rule);
      if (hasFlag("json")) {
        return printJson({
          ...toReportJson(report),
          evidence,
          violation_examples: violations,
          repeat_examples: repeats,
        });
      }
      const sections = { Evidence: evidence, "Latest violations": violations, "Possible repeats": repeats };
      print([formatRuleReport(report, project.root), ...formatExampleSections(sections)].join("\n\n"));
    },
  },
  "rules test": {
    description: "Count the calls in past sessions that a rule's checks, or the given checks, would have blocked",
    operands: "[ID]",
    flags: { ...CHECK_FLAGS, "all-projects": "Test the sessions of every project", ...JSON_FLAG },
    async run({ app, operands: [id], getFlagValues, hasFlag }) {
      const project = findProject(app);
      const givenChecks = createChecks(getFlagValues);
      if ((id === undefined) === !givenChecks.length) {
        throw new UsageError("Expected either a rule's ID or check flags");
      }
      const rule = id === undefined ? undefined : getRule(app, project, id);
      if (rule && !rule.checks.length) {
        throw new Error(`Cannot test ${rule.id}: it has no check; add one with \`debrief rules edit\``);
      }
      const root = hasFlag("all-projects") || rule?.scope === "all" ? undefined : project.root;
      const backtest = await backtestChecks(app, rule?.checks ?? givenChecks, root);
      backtest.errors.forEach(printWarning);
      if (hasFlag("json")) printJson(backtest);
      else print(formatBacktest(backtest));
    },
  },
  "rules edit": createChangeCommand({
    description: "Change a rule's text, paths, checks or scope\nThe given paths or checks replace the current ones.",
    verbs: ["Updated", "Would update"],
    operands: "ID [TEXT]",
    flags: {
      "text TEXT": "Replace the text, like the TEXT operand",
      ...PATHS_FLAG,
      "clear-paths": "Apply the rule to all files",
      ...CHECK_FLAGS,
      "clear-checks": "Remove all checks",
      ...SCOPE_FLAGS,
      ...CHANGE_FLAGS,
    },
  }, async (invocation, project, rule) => {
    const { app, operands, getFlag, getFlagValues, hasFlag } = invocation;
    const [text, paths, checks, scope] = [
      operands[1] ?? getFlag("text"),
      parsePaths(invocation),
      createChecks(getFlagValues),
      parseScope(invocation),
    ];
    const fields = {
      ...text !== undefined && { text: await parseRuleText(text) },
      ...(paths.length > 0 || hasFlag("clear-paths")) && { paths },
      ...(checks.length > 0 || hasFlag("clear-checks")) && { checks },
      ...scope && { scope },
    };
    if (!Object.keys(fields).length) throw new UsageError("Expected a new TEXT, or a flag that changes the rule");
    return editRule(app, project, rule, fields, { dryRun: hasFlag("dry-run") });
  }),
  "rules enable": createChangeCommand({
    description: `Enable a rule, or approve the checks of a shared rule\n${RESTATEMENT_HELP}`,
    verbs: ["Enabled"],
    flags: { ...RESTATEMENT_FLAGS, ...JSON_FLAG },
  }, (invocation, project, rule) => {
    verifyRestatement(invocation, "enable", rule);
    return enableRule(invocation.app, project, rule);
  }),
  "rules disable": createChangeCommand(
    { description: "Stop delivering and enforcing a rule, and keep it", verbs: ["Disabled"] },
    ({ app }, project, rule) => disableRule(app, project, rule),
  ),
  "rules remove": createChangeCommand(
    { description: "Remove a rule", verbs: ["Removed", "Would remove"], flags: CHANGE_FLAGS, includesDeleted: true },
    ({ app, hasFlag }, project, rule) => deleteRule(app, project, rule, { dryRun: hasFlag("dry-run") }),
  ),
  "rules share": createChangeCommand({
    description: "Move a rule to the instruction file, for the team",
    verbs: ["Shared", "Would share"],
    flags: { ...FILE_FLAG, ...CHANGE_FLAGS },
  }, (invocation, project, rule) => {
    if (!rule.enabled && !rule.file) throw new Error(`Cannot share ${rule.id}: it is disabled; enable it first`);
    const file = rule.file && !invocation.getFlag("file") ? rule.file : getInstructionFile(invocation, project);
    return editRule(invocation.app, project, rule, { file, scope: "project" }, {
      dryRun: invocation.hasFlag("dry-run"),
    });
  }),
  "rules accept": acceptCommand,
  "rules reject": rejectCommand,
  "rules export": {
    description: "Print the rules as JSON for `rules import`",
    flags: { json: "Print JSON, which is the default" },
    run: ({ app }) => printJson(exportRules(listRules(app, findProject(app), printWarning))),
  },
  "rules import": {
    description: "Add the rules in a JSON or YAML file as personal rules\nA FILE of - is stdin.",
    operands: "FILE",
    flags: { ...SCOPE_FLAGS, ...CHANGE_FLAGS },
    async run(invocation) {
      const { app, operands: [source = ""], hasFlag } = invocation;
      const path = resolve(app.cwd, source);
      if (source !== "-" && statIfExists(path)?.isDirectory !== false) {
        throw new Error(`Cannot read ${path}: expected a file`);
      }
      const text = source === "-" ? await readInput() : decodeUtf8(Deno.readFileSync(path), source);
      const options = { scope: parseScope(invocation), dryRun: hasFlag("dry-run") };
      const { changes, skipped } = await importRules(app, findProject(app), { text, source }, options);
      await reportChanges(invocation, ["Imported", "Would import"], changes, { skipped });
      if (hasFlag("json")) return;
      for (const text of skipped) print(`Skipped, because it is already a rule: ${text}`);
      if (!changes.length && !skipped.length) print("The file has no rules.");
    },
  },
};
