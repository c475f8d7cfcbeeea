import { basename, dirname, join } from "@std/path";
import type { Installer, InstallTarget, ManagedFile } from "../../core/agent/installer.ts";
import { getSettingsPaths } from "../../core/config/settings.ts";
import { createManagedJsonEntries } from "../../core/install/managed_file.ts";
import { isPathTracked } from "../../core/projects/git_index.ts";
import type { PreviousInstall } from "../../core/projects/receipts.ts";
import { readText } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { readJsonc } from "../../core/system/json_file.ts";
import { hasValidChecksum } from "../../core/util/checksum.ts";
import { type JsonObject, toObject } from "../../core/util/json.ts";
import { createJsonEditor, type JsonEditor } from "../../core/util/json_editor.ts";
import { quoteShellArg } from "../../core/util/text.ts";
import { createCheckHook, createCheckHookFile, setCheckHooks } from "../common/check_hooks.ts";
import {
  CHECK_SUBCOMMAND,
  formatGuardedCommand,
  formatPowerShellCommand,
  formatShellCommand,
  isManagedHandler,
  setHandlers,
} from "../common/hook_config.ts";
import { createShellCallPayload } from "../common/hook_inspection.ts";
import { createSkillFiles, formatSkillFile, listSkills, type Skill } from "../skills/stubs.ts";
import { inspectPermission, listCustomRules, type SkillPermission, updatePermissions } from "./permissions.ts";

/** Only the start events and PreCompact block the agent. Timeouts are in seconds. */
const HOOKS = {
  SessionStart: { timeout: 10 },
  UserPromptSubmit: { timeout: 30, async: true },
  Stop: { timeout: 30, async: true },
  PreCompact: { timeout: 30 },
  SessionEnd: { timeout: 30, async: true },
  SubagentStart: { timeout: 10 },
};
const EDIT_TOOLS = ["Edit", "Write", "NotebookEdit"];
const TOOL_HOOK_OPTIONS = { timeout: 10, async: true };
const TOOL_HOOKS = {
  PreToolUse: TOOL_HOOK_OPTIONS,
  PostToolUse: TOOL_HOOK_OPTIONS,
  PostToolUseFailure: TOOL_HOOK_OPTIONS,
};

/**
 * Returns the invocation of a PreToolUse hook. Copilot CLI runs it too, in PowerShell on Windows, and denies the call
 * unless it exits with 0.
 */
export function buildPreToolUseInvocation(program: string, args: string): JsonObject {
  const isWindowsPath = /^([a-z]:|\/)\//i.test(program);
  if (isWindowsPath) return { command: formatPowerShellCommand(program, args), shell: "powershell" };
  // A shared command also reaches Windows, where PowerShell has no `true`.
  return { command: formatGuardedCommand(program, args) + (program === "debrief" ? "; exit 0" : "") };
}

/** Returns the handler for each event. An absolute `program` runs without a shell, unless its failure could deny a call. */
export function buildHookHandlers(program: string, { liveTools }: { liveTools: boolean }): Record<string, JsonObject> {
  const getInvocation = (event: string): JsonObject => {
    if (event === "PreToolUse") return buildPreToolUseInvocation(program, "hook");
    return program === "debrief"
      ? { command: formatGuardedCommand(program, "hook") }
      : { command: program, args: ["hook"] };
  };
  return Object.fromEntries(
    Object.entries({ ...HOOKS, ...liveTools && TOOL_HOOKS }).map((
      [event, options],
    ) => [event, { type: "command", ...getInvocation(event), ...options }]),
  );
}

/** Formats the SKILL.md of `skill`. Claude Code replaces the command after `!` with its output. */
export function formatClaudeSkill(skill: Skill, program: string): string {
  const quotedProgram = quoteShellArg(program);
  const allowedTools = skill.commands.map((command) => `Bash(${quotedProgram} ${command} *)`);
  return formatSkillFile(
    skill,
    { "allowed-tools": allowedTools },
    `!\`${skill.formatCommand(quotedProgram, "claude")}\`\n\n$ARGUMENTS`,
  );
}

/** Returns whether the skill `name` runs the text of `skillFile` after the install, and not a repository's or the user's. */
function isManagedSkill(host: Host, { scope, project }: InstallTarget, name: string, skillFile: ManagedFile): boolean {
  // A personal skill takes precedence over a project skill of the same name.
  const personalText = readText(join(host.claudeConfigDir, "skills", name, "SKILL.md"));
  if (personalText !== undefined && !hasValidChecksum(personalText)) return false;
  const text = readText(skillFile.path);
  const installedText = skillFile.install(text);
  if (installedText === undefined) return false;
  // Anyone can compute a valid checksum, and a local install does not overwrite a tracked file.
  return text === undefined || installedText === text || scope !== "local" ||
    !isPathTracked(skillFile.path, project.root);
}

export const installer: Installer = {
  command: "claude",
  getHomeDir: (host) => host.claudeConfigDir,
  listNextSteps: () => [],

  listManagedFiles(host, target) {
    const { scope, project, program } = target;
    const root = scope === "shared" ? project.checkout : project.root;
    const directory = scope === "user" ? host.claudeConfigDir : join(root, ".claude");
    const skills = createSkillFiles(directory, listSkills(target.skill), (skill) => formatClaudeSkill(skill, program));
    const inspectPermissions = (editor: JsonEditor, previous?: PreviousInstall): SkillPermission[] =>
      skills.map((skillFile) => {
        const name = basename(dirname(skillFile.path));
        return inspectPermission(
          host,
          editor,
          { name, isSkillManaged: isManagedSkill(host, target, name, skillFile) },
          previous,
        );
      });
    const path = getSettingsPaths(host, root)[scope];
    const settings = createManagedJsonEntries(path, target, (editor, requested, remove, previous) => {
      const permissions = inspectPermissions(editor, previous);
      if (!requested && previous) setCheckHooks(host, editor, [], remove);
      setHandlers(host, editor, requested ? buildHookHandlers(program, requested) : {}, remove);
      updatePermissions(editor, permissions, { isInstalling: Boolean(requested), remove });
      const statusLine = editor.get(["statusLine"]);
      if (statusLine && !isManagedHandler(host, statusLine, "statusline")) return;
      if (!requested?.statusline) return remove(["statusLine"]);
      const command = formatShellCommand(program, "statusline");
      editor.set(["statusLine"], { ...toObject(statusLine), type: "command", command });
    });
    settings.listCustomEntries = (text, previous) =>
      listCustomRules(inspectPermissions(createJsonEditor(text, path), previous));
    return [settings, ...skills];
  },

  checkHooks: {
    getPath: (host, project) => getSettingsPaths(host, project?.root ?? host.home)[project ? "local" : "user"],
    createProbePayload: (command) => createShellCallPayload("Bash", command),
    canUseProjectFile: () => true,
    createFile(host, path, program, { commands, paths }) {
      // `//**/` matches in every worktree, and after the agent has changed its directory.
      const filters = [
        ...commands.map((pattern) => ["Bash", pattern] as const),
        ...paths.flatMap((glob) => EDIT_TOOLS.map((tool) => [tool, `//**/${glob}`] as const)),
      ];
      const invocation = buildPreToolUseInvocation(program, CHECK_SUBCOMMAND);
      const hooks = filters.map(([tool, pattern]) =>
        createCheckHook(tool, { ...invocation, if: `${tool}(${pattern})` })
      );
      return createCheckHookFile(host, path, hooks);
    },
  },

  canAddStatusline: (host, { root }) =>
    Object.values(getSettingsPaths(host, root)).every((path) => {
      const { statusLine } = toObject(readJsonc(path));
      return !statusLine || isManagedHandler(host, statusLine, "statusline");
    }),
};
