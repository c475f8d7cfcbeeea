import type { AppContext } from "../../core/agent/registry.ts";
import { findProject } from "../../core/projects/discovery.ts";
import { listStoredData } from "../../core/purge/purge.ts";
import { removeMarkers, removeUnusedRegistry } from "../../core/purge/registry.ts";
import { removeNativeRules } from "../../core/rules/native_rules.ts";
import { updateRuleHooks } from "../../core/services/rule_hooks.ts";
import {
  listAgentRemovals,
  listAllStoredRules,
  listCopyRemovals,
  listRetainedFiles,
} from "../../core/services/uninstall_agents.ts";
import { claude } from "../../hooks/claude/adapter.ts";
import { listMarketplaceCopies } from "../../hooks/claude/packaging/inspector.ts";
import { type Commands, getExclusiveFlag } from "../command.ts";
import { print, printDiagnostic } from "../io.ts";
import { formatColumns } from "../view/columns.ts";
import { formatFileChanges } from "../view/install.ts";
import { formatPurgeItems } from "../view/purge.ts";
import { AGENT_FLAGS, getRequestedAgents } from "./install_options.ts";

export const commands: Commands = {
  uninstall: {
    description: "Remove Debrief's hooks, skills and templates from this project, and keep your data",
    flags: {
      ...AGENT_FLAGS,
      user: "Remove the install for all your projects",
      shared: "Remove only the team's install in this project",
      all: "Remove every install in any project and the plugin, and list what remains",
    },
    async run(invocation) {
      const { app } = invocation;
      const scope = getExclusiveFlag(invocation, ["user", "shared", "all"]);
      const agents = getRequestedAgents(invocation) ?? app.agents;
      const removals = listAgentRemovals({ ...app, agents }, scope);
      // The plugin and its templates belong to Claude Code.
      if (agents.some(({ name }) => name === claude.name)) removals.push(...listCopyRemovals(app, scope));

      let [changeCount, failureCount] = [0, 0];
      for (const { title, remove } of removals) {
        try {
          const changes = await remove();
          if (changes.length) print(`${title}:\n${await formatFileChanges(app, changes)}`);
          changeCount += changes.length;
        } catch (error) {
          printDiagnostic(error);
          failureCount++;
        }
      }
      removeNativeRules({ ...app, agents }, scope === "user" || scope === "all" ? undefined : findProject(app).root);
      for (const note of await updateRuleHooks(app)) print(note);
      const { git } = findProject(app);
      if (scope === "all" || git && scope !== "user") removeMarkers(app, scope === "all" ? undefined : git);
      removeUnusedRegistry(app);
      if (!changeCount && !failureCount) print(`Debrief is not installed${scope === "all" ? "" : " here"}.`);
      if (scope === "all") await printRemainingData(app);
      else print("Your history, rules and feedback are kept. `debrief purge` erases them.");
      return failureCount ? 1 : 0;
    },
  },
};

/** Prints the plugins, data, rules and files that remain after `uninstall --all`, and how to remove each. */
async function printRemainingData(app: AppContext): Promise<void> {
  const data = listStoredData(app, {});
  const rules = listAllStoredRules(app, printDiagnostic)
    .map(({ root, text, file }) => [
      `  ${root || "all projects"}`,
      file ? `${text} (shared in ${file}, where it stays active)` : text,
    ]);
  const sections = [
    ...listMarketplaceCopies(app).map(({ id }) =>
      `Claude Code installed ${id} itself: \`claude plugin uninstall ${id}\` removes it.`
    ),
    data.length
      ? `This data remains, until \`debrief purge --all\`:\n${await formatPurgeItems(data)}`
      : "No data remains.",
    rules.length &&
    `Agents no longer receive your personal rules. Copy those that you want to keep:\n${await formatColumns(rules)}`,
    `Delete manually: ${listRetainedFiles(app).join(", ")}`,
  ];
  for (const section of sections) if (section) print(`\n${section}`);
}
