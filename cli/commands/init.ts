import type { AgentAdapter } from "../../core/agent/adapter.ts";
import type { AppContext } from "../../core/agent/registry.ts";
import { loadSettings } from "../../core/config/settings.ts";
import { findLocalProject, findProject, isHomeDirectory } from "../../core/projects/discovery.ts";
import type { InstallScope } from "../../core/projects/receipts.ts";
import { summarizeHistory } from "../../core/services/history_summary.ts";
import {
  applyInstall,
  detectInstalledAgents,
  type PendingInstall,
  prepareInstall,
} from "../../core/services/install_agents.ts";
import { updateRuleHooks } from "../../core/services/rule_hooks.ts";
import { setProjectSetting } from "../../core/services/set_setting.ts";
import { findOnPath } from "../../core/system/executable.ts";
import { getErrorMessage } from "../../core/util/text.ts";
import { type Commands, getExclusiveFlag, type Invocation, UsageError } from "../command.ts";
import { askConfirmation, print } from "../io.ts";
import { getTerminalWidth } from "../terminal.ts";
import { formatHistorySummary } from "../view/history_summary.ts";
import { formatFileChanges } from "../view/install.ts";
import { wrapText } from "../view/wrap.ts";
import { AGENT_FLAGS, getRequestedAgents } from "./install_options.ts";

const SCOPE_DESCRIPTIONS = {
  local: "for you, in this project",
  shared: "for the team, in files to commit",
  user: "for you, in all projects",
};

export const commands: Commands = {
  init: {
    description:
      "Install the hooks and skills in this project, for you only\nWithout an agent flag, installs for each agent detected on this machine.",
    flags: {
      ...AGENT_FLAGS,
      user: "Install for all your projects",
      shared: "Install for the team, in files to commit; the hooks do nothing without Debrief",
      "live-tools": "Also log each tool call as it happens",
      statusline: "Also show the session in the status line, unless you have your own",
      yes: "Skip all prompts",
      verbose: "List each changed file, and the notes for each agent",
    },
    run: runInit,
  },
};

async function runInit(invocation: Invocation): Promise<void> {
  const { app, hasFlag } = invocation;
  const scope: InstallScope = getExclusiveFlag(invocation, ["user", "shared"]) ?? "local";
  const project = findLocalProject(app);
  if (scope !== "user" && isHomeDirectory(app, project)) {
    throw new UsageError("Cannot install: expected a project, got the home directory; use --user for all projects");
  }
  const agents = getRequestedAgents(invocation) ?? await detectInstalledAgents(app);
  const liveTools = hasFlag("live-tools");
  const installs = await Promise.all(agents.map((agent) => prepareInstall(app, agent, { scope, liveTools })));

  const { settings, sources, problems } = loadSettings(app, project.root);
  const shouldPrompt = !hasFlag("yes") && !installs.some(({ previous }) => previous);
  print(`Feedback on your tools is saved in ${settings["feedback.dir"]}, and is never sent.`);
  const isFeedbackDeclined = shouldPrompt && !sources["feedback.enabled"] &&
    !askConfirmation("Enable reminders and automatic feedback?", { defaultAnswer: true });

  const hints = installs.flatMap((install) => {
    const canAdd = !problems.length && Boolean(install.installer.canAddStatusline?.(app, project));
    return chooseStatusline(install, { canAdd, isRequested: hasFlag("statusline"), shouldPrompt }) ?? [];
  });

  print(`\nInstalling ${SCOPE_DESCRIPTIONS[scope]}:`);
  const nameWidth = Math.max(...agents.map(({ displayName }) => displayName.length));
  for (const install of installs) await installAgent(invocation, install, nameWidth);
  for (const hint of hints) print(hint);
  // The step printed for a new install covers its check hooks too.
  const quietAgents = installs.flatMap(({ agent, previous }) => previous || hasFlag("verbose") ? [] : agent);
  for (const note of await updateRuleHooks(app, quietAgents)) print(note);
  if (isFeedbackDeclined) {
    setProjectSetting(app, project, scope === "user" ? "user" : "local", "feedback.enabled", "false");
    print("To enable reminders later, run `debrief config set feedback.enabled true`.");
  }
  if (scope === "shared" && !findOnPath(app, "debrief").length) {
    print("Shared hooks run `debrief` from PATH, and it is not on yours.");
  }
  for (const problem of problems) print(`Problem: ${problem}`);
  await printHistorySummary(app, agents, scope === "user" ? undefined : findProject(app).root);
}

/** Decides whether the install includes the status line. Returns a hint for the user, if there is one. */
function chooseStatusline(
  { agent, installer, target, previous }: PendingInstall,
  { canAdd, isRequested, shouldPrompt }: { canAdd: boolean; isRequested: boolean; shouldPrompt: boolean },
): string | undefined {
  if (target.statusline || !installer.canAddStatusline) return undefined;
  if (!canAdd) return isRequested ? "Your own status line is unchanged." : undefined;
  target.statusline = isRequested ||
    shouldPrompt && askConfirmation(`Show the session in ${agent.displayName}'s status line?`);
  if (target.statusline || previous || shouldPrompt) return undefined;
  return "To show tokens and cost in the status line, run `debrief init --statusline`.";
}

/** The install has succeeded by now, so an error in the history is only printed. */
async function printHistorySummary(app: AppContext, [agent]: AgentAdapter[], root?: string): Promise<void> {
  const reflectCommand = agent?.formatSkillCommand("reflect", {}) ?? "/reflect";
  const text = await summarizeHistory(app, root)
    .then((summary) => formatHistorySummary(summary, { reflectCommand, width: getTerminalWidth(app.env) }))
    .catch(getErrorMessage);
  print(`\n${text}`);
}

/** Applies `install`, and prints one line for it. Skipped files are always listed, and the others with `--verbose`. */
async function installAgent({ app, hasFlag }: Invocation, install: PendingInstall, nameWidth: number): Promise<void> {
  const { agent, installer, target } = install;
  const changes = applyInstall(app, install);
  const [step, ...notes] = installer.listNextSteps(target);
  const hasChanged = changes.some(({ action }) => action !== "left");
  const state = hasChanged ? ["installed", step].filter(Boolean).join("; ") : "already installed; nothing changed";
  print(`  ${`${agent.displayName}:`.padEnd(nameWidth + 1)} ${state}`);
  const listedChanges = changes.filter(({ action }) => hasFlag("verbose") || action === "left");
  if (listedChanges.length) print((await formatFileChanges(app, listedChanges)).replace(/^/gm, "  "));
  for (const note of hasFlag("verbose") ? notes : []) print(wrapText(`    ${note}`, getTerminalWidth(app.env), "    "));
}
