import { join } from "@std/path";
import type { Installer, ManagedFile } from "../../core/agent/installer.ts";
import { createManagedJsonEntries } from "../../core/install/managed_file.ts";
import { createCheckHook, createCheckHookFile, setCheckHooks } from "../common/check_hooks.ts";
import {
  CHECK_SUBCOMMAND,
  formatGuardedCommand,
  formatPowerShellCommand,
  formatShellCommand,
  setHandlers,
} from "../common/hook_config.ts";
import { createShellCallPayload } from "../common/hook_inspection.ts";
import { createSkillFiles, createSkillFormatter, listSkills } from "../skills/stubs.ts";
import { getCodexHome } from "./paths.ts";

// Codex approves a hook by its definition and its index in the file. Any change here revokes every user's approval.
// The approval covers `commandWindows` on Windows, where Codex runs it in PowerShell, and `command` elsewhere.
const HOOKS = {
  SessionStart: { timeout: 10 },
  UserPromptSubmit: { timeout: 30, async: true },
  Stop: { timeout: 30, async: true },
  PreCompact: { timeout: 30 },
  SessionEnd: { timeout: 3 },
  SubagentStart: { timeout: 10 },
};
const TOOL_HOOK_OPTIONS = { timeout: 10, async: true };
const SANDBOX_NOTE =
  "Debrief writes to its own directory outside the workspace. If the sandbox stops a command, ask for approval.";

/** Makes an install remove the byte order mark of `file`, because Codex loads no hook from a file that has one. */
function withoutByteOrderMark(file: ManagedFile): ManagedFile {
  return { ...file, install: (text, previous) => file.install(text?.replace(/^\uFEFF/, ""), previous) };
}

export const installer: Installer = {
  command: "codex",
  getHomeDir: getCodexHome,

  listManagedFiles(host, target) {
    const { scope, project, program, liveTools } = target;
    // A linked worktree gets the main checkout's hooks, but only if it has a `.codex` of its own.
    const checkoutDir = scope === "user" ? getCodexHome(host) : join(project.checkout, ".codex");
    const hooksDir = scope === "local" ? join(project.root, ".codex") : checkoutDir;
    const args = "hook --agent codex";
    const commands = {
      command: formatShellCommand(program, args),
      commandWindows: formatPowerShellCommand(program, args),
    };
    const handlers = Object.entries({
      ...HOOKS,
      ...liveTools && { PreToolUse: TOOL_HOOK_OPTIONS, PostToolUse: TOOL_HOOK_OPTIONS },
    })
      .map(([event, options]) => [event, { type: "command", ...commands, ...options }]);
    return [
      withoutByteOrderMark(
        createManagedJsonEntries(join(hooksDir, "hooks.json"), target, (editor, requested, remove, previous) => {
          if (!requested && previous) setCheckHooks(host, editor, [], remove, { preserveIndexes: true });
          setHandlers(host, editor, requested ? Object.fromEntries(handlers) : {}, remove, { preserveIndexes: true });
        }),
      ),
      ...[...new Set([hooksDir, checkoutDir])].flatMap((skillsParent) =>
        createSkillFiles(skillsParent, listSkills(target.skill), createSkillFormatter("codex", program, SANDBOX_NOTE))
      ),
    ];
  },

  checkHooks: {
    getPath: (host, project) => join(project ? join(project.root, ".codex") : getCodexHome(host), "hooks.json"),
    createProbePayload: (command) => createShellCallPayload("Bash", command),
    // A shared install has its hooks in the same file.
    canUseProjectFile: (scope) => scope === "local",
    // The definition does not depend on the checks, so that one approval covers all of them.
    createFile(host, path, program) {
      const args = `${CHECK_SUBCOMMAND} --agent codex`;
      const hook = createCheckHook("^(Bash|apply_patch)$", {
        command: formatGuardedCommand(program, args),
        commandWindows: formatPowerShellCommand(program, args),
      });
      return withoutByteOrderMark(createCheckHookFile(host, path, [hook], { preserveIndexes: true }));
    },
    nextStep: "Codex skips a new hook until you approve it: restart codex, and approve the hook on its review screen.",
  },

  listNextSteps: ({ scope }) => [
    scope === "user" ? "start codex and approve the hooks" : "start codex, trust this directory, approve the hooks",
    "Its sandbox makes the skills ask for approval, unless Debrief's store is in sandbox_workspace_write.writable_roots.",
    ...scope === "local" ? ["In a linked worktree, run `debrief init` there too; `--user` covers them all."] : [],
  ],
};
