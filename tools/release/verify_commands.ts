// Runs the commands that `init` and `rules add` write, in the shell in which each agent runs them.
import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { DELIMITER, dirname, join } from "@std/path";
import { getJobsDir } from "../../core/store/job_queue.ts";
import { acquireLock } from "../../core/store/lock.ts";
import { listDirectory } from "../../core/system/fs.ts";
import { readJsonc } from "../../core/system/json_file.ts";
import { toObject } from "../../core/util/json.ts";
import { withTimeout } from "../../core/util/time.ts";
import { listHandlers } from "../../hooks/common/hook_config.ts";
import { createSandbox, type Sandbox, waitUntil } from "../../tests/support/sandbox.ts";
import { createClaudeSession } from "../../tests/support/session.ts";

export interface Shell {
  program: string;
  isPowerShell: boolean;
}

/** On Windows, Codex uses PowerShell 7 if it is installed, and otherwise Windows PowerShell. */
export const AGENT_SHELLS: Shell[] = Deno.build.os === "windows"
  ? ["pwsh", "powershell"].map((program) => ({ program, isPowerShell: true }))
  : [{ program: "sh", isPowerShell: false }];

/** It has non-ASCII characters, which a shell may transcode. */
const RULE = "Use pnpm in the café’s 仓库, never npm.";
const DENIED_CALL = { tool_name: "Bash", tool_input: { command: "npm install" } };

/** The files that contain an agent's hooks, relative to the project, and the field of a handler that PowerShell runs. */
const HOOK_SOURCES = {
  claude: { paths: [".claude/settings.local.json"], powerShellField: "command" },
  codex: { paths: [".codex/hooks.json", "../.codex/hooks.json"], powerShellField: "commandWindows" },
  copilot: {
    paths: ["debrief", "debrief.local", "debrief-checks.local"].map((name) => `.github/hooks/${name}.json`),
    powerShellField: "powershell",
  },
};

/** Runs `command` in `shell`, asserts exit code 0 and an empty stderr, and returns stdout once it is closed. */
export async function runInShell(sandbox: Sandbox, shell: Shell, command: string, stdin?: string): Promise<string> {
  const args = [...shell.isPowerShell ? ["-NoProfile", "-Command"] : ["-c"], command];
  // Without PATHEXT, PowerShell on Windows runs no `.exe` file as a program.
  const env = { PATHEXT: ".EXE;.CMD", POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  const output = await withTimeout(60_000, sandbox.exec(shell.program, args, { stdin, env }));
  assert(output, `The stdout of \`${command}\` did not close within 60 s`);
  assertEquals([output.code, output.err], [0, ""], `\`${command}\` failed in ${shell.program}: ${output.err}`);
  return output.out;
}

function runHook(
  sandbox: Sandbox,
  shell: Shell,
  agent: keyof typeof HOOK_SOURCES,
  event: string,
  fields = {},
): Promise<string> {
  const { paths, powerShellField } = HOOK_SOURCES[agent];
  const handlers = paths.flatMap((path) => listHandlers(toObject(readJsonc(join(sandbox.project, path))).hooks));
  const command = handlers.find((entry) => entry.event === event)
    ?.handler[shell.isPowerShell ? powerShellField : "command"];
  assert(typeof command === "string", `Expected a ${event} hook of ${agent} for ${shell.program}`);
  const payload = { hook_event_name: event, session_id: agent, cwd: sandbox.project, ...fields };
  return runInShell(sandbox, shell, command, JSON.stringify(payload));
}

/** Verifies the hooks of a local and of a shared install of `binary`. */
export async function verifyHookCommands(binary: string, shell: Shell): Promise<void> {
  // Claude Code has one command for each hook, which is written for the shell of this system.
  const isNativeShell = shell.isPowerShell === (Deno.build.os === "windows");
  for (const isShared of [false, true]) {
    await using sandbox = createSandbox({ binary });
    await sandbox.runSuccessfully([
      "init",
      "--claude",
      "--codex",
      "--copilot",
      "--yes",
      ...isShared ? ["--shared"] : [],
    ]);
    if (isShared) {
      // A teammate may not have Debrief.
      assertEquals(await runHook(sandbox, shell, "codex", "SessionStart"), "");
      sandbox.env.PATH = dirname(binary) + DELIMITER + sandbox.env.PATH;
    }
    await sandbox.runSuccessfully(["rules", "add", RULE, "--deny-command", "npm install"]);
    for (const agent of ["codex", "copilot"] as const) {
      assertStringIncludes(await runHook(sandbox, shell, agent, "SessionStart", { source: "startup" }), RULE);
      assertStringIncludes(await runHook(sandbox, shell, agent, "SubagentStart", { agent_id: "subagent" }), RULE);
    }
    for (const agent of ["codex", "copilot", ...isNativeShell ? ["claude"] as const : []] as const) {
      const response = await runHook(sandbox, shell, agent, "PreToolUse", DENIED_CALL);
      assertEquals([response.includes('"deny"'), response.includes(RULE)], [true, true], `${agent}: ${response}`);
    }
    await verifyWorkerOutlivesHook(sandbox, () => runHook(sandbox, shell, "codex", "SessionEnd", { reason: "other" }));
    assertNotMatch(sandbox.readLog(), /Failure/);
  }
}

/** Verifies that the stdout of a SessionEnd hook closes while its worker is blocked, and that the worker then runs. */
async function verifyWorkerOutlivesHook(sandbox: Sandbox, runSessionEnd: () => Promise<unknown>): Promise<void> {
  const host = sandbox.createHost();
  const countJobs = (): number => listDirectory(getJobsDir(host)).length;
  await sandbox.waitForWorker();
  const releaseLock = acquireLock(host, "worker");
  try {
    await runSessionEnd();
    assert(countJobs(), "Expected the SessionEnd hook to enqueue a job");
  } finally {
    releaseLock();
  }
  await waitUntil("the hook's worker to empty the queue", () => !countJobs());
}

/** Returns the first code block for `shell` in `markdown`. */
export function findCodeBlock(markdown: string, shell: Shell): string {
  const [, code] = (shell.isPowerShell ? /```powershell\r?\n([^]*?)```/ : /```sh\n([^]*?)```/).exec(markdown) ?? [];
  assert(code, `Expected a code block for ${shell.program} in: ${markdown}`);
  return code;
}

/** Verifies that the `reflect propose` command in `instructions` submits YAML unchanged. */
export async function verifySubmission(sandbox: Sandbox, shell: Shell, instructions: string): Promise<void> {
  await createClaudeSession(sandbox).sendPrompt("Use pnpm.");
  const yaml = `proposals:\n  - rule: "${RULE}"`;
  const command = findCodeBlock(instructions, shell).replace(/^(YAML|proposals:[^]*?(?=\nEOF))$/m, yaml);
  assertStringIncludes(await runInShell(sandbox, shell, command), RULE);
}

/** Verifies the command in an installed skill, and the submission in the instructions that it prints. */
export async function verifySkillCommands(binary: string, shell: Shell): Promise<void> {
  await using sandbox = createSandbox({ binary });
  await sandbox.runSuccessfully(["init", "--codex", "--yes"]);
  const command = findCodeBlock(sandbox.read(".codex/skills/reflect/SKILL.md") ?? "", shell);
  await verifySubmission(sandbox, shell, await runInShell(sandbox, shell, command));
}
