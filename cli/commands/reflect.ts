import { resolve } from "@std/path";
import { getAutoReflectPath, readAutoReflect, setAutoReflect } from "../../core/config/auto_reflect.ts";
import { loadSettings } from "../../core/config/settings.ts";
import { refreshHistory } from "../../core/history/refresh.ts";
import { redactSignals } from "../../core/privacy/redact_signals.ts";
import { findProject } from "../../core/projects/discovery.ts";
import { countCorrections, countPendingItems, describePendingItems } from "../../core/rules/inbox.ts";
import { submitProposals } from "../../core/rules/proposals.ts";
import { deleteRule, findLatestRule, getRule } from "../../core/rules/rule_changes.ts";
import { findCitedTurns } from "../../core/services/session_turns.ts";
import { collectSignals } from "../../core/services/collect_signals.ts";
import { migrateStoredText } from "../../core/services/redaction_upgrade.ts";
import { listProjectRules, measureRules } from "../../core/services/rule_report.ts";
import { scanSignals } from "../../core/services/scan_signals.ts";
import { loadCues } from "../../core/signals/custom_cues.ts";
import { detectAgent } from "../../core/transcripts/detection.ts";
import { deduplicateBy } from "../../core/util/arrays.ts";
import { formatCount } from "../../core/util/text.ts";
import { type Command, type Commands, JSON_FLAG } from "../command.ts";
import { print, printJson, printWarning, readInput } from "../io.ts";
import { formatAutoReflect, formatSignals } from "../view/reflect.ts";
import { formatProposals, formatRuleReports, toReportJson } from "../view/rules.ts";
import { commands as digestCommands } from "./digest.ts";
import { CHANGE_FLAGS, reportChanges } from "./rules/changes.ts";
import { acceptCommand, listTestedProposals, rejectCommand } from "./rules/proposals.ts";

const createToggleCommand = (state: "on" | "off", description: string): Command => ({
  description,
  async run({ app }) {
    await setAutoReflect(app, state === "on");
    print(`Auto-reflect is ${state} (${getAutoReflectPath(app)}).`);
  },
});

export const commands: Commands = {
  "reflect status": {
    description: "Show active rules with their violations, pending reviews, and the auto-reflect state",
    flags: JSON_FLAG,
    async run({ app, hasFlag }) {
      const project = findProject(app);
      await migrateStoredText(app);
      const [auto_reflect, state_file] = [await readAutoReflect(app), getAutoReflectPath(app)];
      const inbox = await collectSignals(app, await refreshHistory(app), project.root, { shouldSave: true });
      const correction_count = countCorrections(inbox);
      const awaiting = countPendingItems(inbox);
      const reports = await measureRules(app, listProjectRules(app, project, printWarning));
      if (hasFlag("json")) {
        const rules = reports.map((report) => ({ ...toReportJson(report), repeats: report.rule.repeats.length }));
        return printJson({ auto_reflect, state_file, awaiting, correction_count, rules });
      }
      print(formatAutoReflect(auto_reflect, loadSettings(app, project.root).settings["reflect.mode"]));
      print(`To review: ${describePendingItems(inbox) || "nothing"}\n`);
      print(formatRuleReports(reports, project.root));
    },
  },
  "reflect on": createToggleCommand("on", "Write a reflection file at each compaction"),
  "reflect off": createToggleCommand("off", "Only remind at a compaction"),
  "reflect scan": {
    description: "List the rules, corrections and praise in transcripts\nStores nothing.",
    operands: "FILE...",
    flags: JSON_FLAG,
    async run({ app, operands, hasFlag }) {
      const cues = loadCues(app);
      const detected = operands.map((file) => resolve(app.cwd, file)).flatMap((path) =>
        scanSignals(detectAgent(app.agents, path).transcripts, path, cues)
      );
      const signals = await redactSignals(deduplicateBy(detected, ({ id }) => id));
      if (hasFlag("json")) printJson({ signals });
      else print(await formatSignals(signals));
    },
  },
  ...digestCommands,
  "reflect propose": {
    description: "Submit rule proposals as YAML on stdin\n`debrief skill reflect` shows the format.",
    flags: JSON_FLAG,
    async run({ app, hasFlag }) {
      const project = findProject(app);
      await migrateStoredText(app, project.root);
      const input = await readInput();
      const { parseSubmission } = await import("../../core/util/submission.ts");
      const submission = parseSubmission(input, "the proposals");
      const turnEvidence = await findCitedTurns(app, project.root, input);
      const result = await submitProposals(app, project, submission, { turnEvidence });
      const proposals = await listTestedProposals(app, project.root);
      if (hasFlag("json")) {
        return printJson({
          ...result,
          added: result.added.flatMap(({ id }) => proposals.find((tested) => tested.id === id) ?? []),
        });
      }
      for (const skipped of result.skipped) print(`Skipped: ${skipped}`);
      if (result.repeats) print(`Counted ${formatCount(result.repeats, "repeat")} of active rules.`);
      if (result.dismissed) print(`Marked ${formatCount(result.dismissed, "turn")} as reviewed.`);
      print(formatProposals(proposals));
    },
  },
  "reflect review": {
    description: "Show each pending proposal with its evidence, and the backtest of its checks",
    flags: JSON_FLAG,
    async run({ app, hasFlag }) {
      const { root } = findProject(app);
      await migrateStoredText(app, root);
      const proposals = await listTestedProposals(app, root);
      if (hasFlag("json")) printJson({ proposals });
      else print(formatProposals(proposals));
    },
  },
  "reflect apply": acceptCommand,
  "reflect reject": rejectCommand,
  "reflect undo": {
    description: "Remove a rule (default: the most recently applied)",
    operands: "[RULE]",
    flags: CHANGE_FLAGS,
    async run(invocation) {
      const { app, operands: [id], hasFlag } = invocation;
      const project = findProject(app);
      const rule = id ? getRule(app, project, id) : findLatestRule(app, project);
      if (!rule) throw new Error("No rule that you applied is active; `debrief rules` lists the rules");
      const change = deleteRule(app, project, rule, { dryRun: hasFlag("dry-run") });
      await reportChanges(invocation, ["Removed", "Would remove"], change);
    },
  },
};
