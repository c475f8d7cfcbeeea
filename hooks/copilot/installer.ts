import { join } from "@std/path";
import type { Installer } from "../../core/agent/installer.ts";
import { createManagedJsonEntries } from "../../core/install/managed_file.ts";
import type { Project } from "../../core/projects/discovery.ts";
import type { InstallScope } from "../../core/projects/receipts.ts";
import type { Host } from "../../core/system/host.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { createCheckHookFile } from "../common/check_hooks.ts";
import { CHECK_SUBCOMMAND, formatGuardedCommand, formatPowerShellCommand, setHandlers } from "../common/hook_config.ts";
import { createShellCallPayload } from "../common/hook_inspection.ts";
import { createSkillFiles, createSkillFormatter, listSkills } from "../skills/stubs.ts";
import { getCopilotHome } from "./paths.ts";

/** PostToolUse delivers the rules and the handover after a compaction within a turn. */
const EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "SubagentStart", "Stop", "PreCompact", "SessionEnd"];
const LIVE_EVENTS = [...EVENTS, "PreToolUse", "PostToolUseFailure"];
/** Every hook blocks the agent, so the timeout is short. */
const TIMEOUT_SECONDS = 5;

/** Creates a handler that exits with 0 in both shells, because Copilot CLI denies a call whose PreToolUse hook fails. */
function createHandler(program: string, subcommand: string): JsonObject {
  const args = `${subcommand} --agent copilot`;
  return {
    type: "command",
    command: formatGuardedCommand(program, args),
    powershell: formatPowerShellCommand(program, args),
    timeout: TIMEOUT_SECONDS,
  };
}

function getConfigDirectory(host: Host, project?: Project): string {
  return project ? join(project.checkout, ".github") : getCopilotHome(host);
}

export function getHookFilePath(host: Host, scope: InstallScope, project: Project): string {
  const directory = getConfigDirectory(host, scope === "user" ? undefined : project);
  return join(directory, "hooks", scope === "local" ? "debrief.local.json" : "debrief.json");
}

export const installer: Installer = {
  command: "copilot",
  getHomeDir: getCopilotHome,

  listManagedFiles(host, target) {
    const { scope, project, program, liveTools, skill } = target;
    const handlers = (liveTools ? LIVE_EVENTS : EVENTS).map((event) => [event, createHandler(program, "hook")]);
    return [
      createManagedJsonEntries(getHookFilePath(host, scope, project), target, (editor, requested, remove) => {
        if (requested) editor.set(["version"], 1);
        setHandlers(host, editor, requested ? Object.fromEntries(handlers) : {}, remove);
        if (!editor.get(["hooks"])) remove(["version"]);
      }),
      ...createSkillFiles(
        getConfigDirectory(host, scope === "user" ? undefined : project),
        listSkills(skill),
        createSkillFormatter("copilot", program),
      ),
    ];
  },

  checkHooks: {
    getPath: (host, project) => join(getConfigDirectory(host, project), "hooks", "debrief-checks.local.json"),
    // A project's hooks need the project's trust.
    canUseProjectFile: (scope) => scope !== "user",
    createFile(host, path, program, { commands, paths }) {
      const matcher = [...commands.length ? ["Bash"] : [], ...paths.length ? ["Write", "Edit"] : []].join("|");
      return createCheckHookFile(host, path, [{ matcher, handler: createHandler(program, CHECK_SUBCOMMAND) }]);
    },
    createProbePayload: (command) => createShellCallPayload("Bash", command),
    nextStep: "Restart a running session.",
  },

  listNextSteps: ({ scope }) =>
    scope === "user" ? [] : [
      "start copilot here and always trust the directory",
    ],
};
