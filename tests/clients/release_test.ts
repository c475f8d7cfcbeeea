// Release tests that need external programs: the linters, PowerShell and Claude Code.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { parse } from "@std/yaml";
import { listDirectory, readText, removePath, statIfExists } from "../../core/system/fs.ts";
import { toArray, toObject } from "../../core/util/json.ts";
import { buildPreToolUseInvocation } from "../../hooks/claude/installer.ts";
import { formatPowerShellInstructions } from "../../hooks/skills/powershell.ts";
import { createSkillFormatter, listSkills } from "../../hooks/skills/stubs.ts";
import { installCondaPackage, ROOT } from "../../tools/provide.ts";
import {
  assertRefused,
  createReleaseFixture,
  type Installer,
  REQUIRED_TOOLS,
  restrictPath,
  serveDirectory,
  testInstaller,
} from "../../tools/release/fixture.ts";
import { buildPowerShellArgs } from "../../tools/release/installer.ts";
import {
  findCodeBlock,
  runInShell,
  verifyHookCommands,
  verifySubmission,
} from "../../tools/release/verify_commands.ts";
import { PLATFORM } from "../../tools/release/write.ts";
import { runCommand } from "../../tools/run.ts";
import { BINARY, countOccurrences, createSandbox, type Sandbox, waitUntil } from "../support/sandbox.ts";
import { claude } from "./claude.ts";
import { sendPrompts, withAgents } from "./harness.ts";

const action = toObject(parse(readText(join(ROOT, ".github", "actions", "install", "action.yml")) ?? ""));
const ACTION_SCRIPT = String(toObject(toArray(toObject(action.runs).steps)[0]).run);

Deno.test("workflows and shell scripts pass their linters", async () => {
  const shellcheck = join(installCondaPackage("shellcheck=0.11.0"), "shellcheck");
  const workflows = listDirectory(join(ROOT, ".github", "workflows")).map(({ name }) => `.github/workflows/${name}`);
  const actionlint = join(installCondaPackage("actionlint=1.7.12"), "actionlint");
  assertEquals(runCommand(actionlint, ["-shellcheck", shellcheck, ...workflows], { cwd: ROOT }), "");
  await using fixture = createReleaseFixture(ps1);
  const step = fixture.sandbox.write("step.bash", ACTION_SCRIPT);
  assertEquals(
    runCommand(shellcheck, ["install.sh", "task", ".ci/run", step], { cwd: ROOT }),
    "",
  );
});

/** Returns the environment in which the local PowerShell simulates 64-bit Windows. */
function getWindowsEnv() {
  return {
    PATH: `${installCondaPackage("powershell=7.6.6")}:/usr/bin:/bin`,
    PROCESSOR_ARCHITECTURE: "AMD64",
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
  };
}

const runPowerShell = (sandbox: Sandbox, args: string[], env = {}) =>
  sandbox.exec("pwsh", args, { env: { ...getWindowsEnv(), ...env } });
const ps1: Installer = {
  name: "install.ps1",
  platform: "windows-x86_64",
  binary: "debrief.exe",
  run: (sandbox, directory, args) => runPowerShell(sandbox, buildPowerShellArgs(directory, args)),
};
testInstaller(ps1);

Deno.test("install.ps1", async (test) => {
  await using fixture = createReleaseFixture(ps1);
  const { sandbox } = fixture;
  const path = "some/one/releases/latest/download";
  const directory = fixture.publish(path, "1.0.0", { origin: true });
  await test.step("rejects an unsupported architecture", async () => {
    assertRefused(
      await runPowerShell(sandbox, buildPowerShellArgs(directory, []), { PROCESSOR_ARCHITECTURE: "x86" }),
      /64-bit Windows/,
    );
  });

  await test.step("does nothing when truncated at any byte", async () => {
    const truncationScript = `$text = (Get-Content -Raw '${directory}/install.ps1').TrimEnd()
    1..($text.Length - 1) | % { try { iex $text.Substring(0, $_) } catch [Management.Automation.ParseException] {} }`;
    const { out, err } = await runPowerShell(sandbox, ["-NoProfile", "-Command", truncationScript]);
    assertEquals([out, err, statIfExists(join(sandbox.home, ".local", "bin"))], ["", "", undefined]);
  });

  await test.step("runs from a pipe", async () => {
    const piped = [
      "-NoProfile",
      "-Command",
      `try { irm ${fixture.url}/${path}/install.ps1 | iex } catch { "$_" }; 'alive'`,
    ];
    assertMatch(
      (await runPowerShell(sandbox, piped, { DEBRIEF_RELEASES: fixture.url })).out,
      /^install.ps1: Cannot download.*\nalive/,
    );
    assertStringIncludes((await runPowerShell(sandbox, piped)).out, `at ${sandbox.home}/.local/bin/debrief.exe`);
  });
});

for (
  const [system, platform, binary] of [["Linux", PLATFORM, "debrief"], ["Windows", ps1.platform, ps1.binary]] as const
) {
  Deno.test(`the action's script installs a release and adds it to PATH, as on ${system}`, async () => {
    await using fixture = createReleaseFixture({ ...ps1, platform, binary });
    const { sandbox } = fixture;
    fixture.publish("download/v1.0.0", "1.0.0");
    const env = {
      ...getWindowsEnv(),
      RUNNER_OS: system,
      RUNNER_TEMP: fixture.bin,
      GITHUB_ACTION_PATH: join(ROOT, ".github", "actions", "install"),
      GITHUB_PATH: join(sandbox.project, "path"),
      DEBRIEF_RELEASES: fixture.url,
    };
    for (
      const [VERSION, BASE_URL, expectedVersion] of [["1.0.0", "", "1.0.0"], [
        "latest",
        fixture.publish("a b", "2.0.0"),
        "2.0.0",
      ]] as const
    ) {
      sandbox.write("path", "");
      await sandbox.exec("bash", ["-ec", ACTION_SCRIPT], { env: { ...env, VERSION, BASE_URL } });
      assertStringIncludes(
        runCommand(join(sandbox.read("path")?.trim() ?? "", binary), []),
        `debrief ${expectedVersion} `,
      );
    }
  });
}

Deno.test("PowerShell runs the generated commands", async (test) => {
  await using sandbox = createSandbox();
  const shell = { program: join(installCondaPackage("powershell=7.6.6"), "pwsh"), isPowerShell: true };
  const binary = join(sandbox.rootDir, "zoë's ‘$own’ [bin]", "debrief");
  Deno.mkdirSync(dirname(binary));
  Deno.copyFileSync(BINARY, binary);

  await test.step("of the installed hooks", () => verifyHookCommands(binary, shell));

  await test.step("of Claude Code's PreToolUse hooks, with exit code 0 if the binary is missing", async () => {
    for (const program of ["debrief", "C:/Program Files/debrief.exe"]) {
      const { command } = buildPreToolUseInvocation(program, "hook");
      assertEquals((await runPowerShell(sandbox, ["-NoProfile", "-Command", String(command)])).code, 0);
    }
  });

  await test.step("of a skill", async () => {
    const skillFile = createSkillFormatter("codex", binary, "", "windows")(listSkills("debrief")[1]);
    assertStringIncludes(await runInShell(sandbox, shell, findCodeBlock(skillFile, shell)), "# Reflect");
    await verifySubmission(sandbox, shell, formatPowerShellInstructions(binary, "reflect propose"));
  });
});

/** Runs `./task install` in a clone of the working tree, deletes the clone, and keeps the release that it packaged. */
async function installFromClone(sandbox: Sandbox, release: string) {
  const [origin, clone] = [join(sandbox.rootDir, "origin.git"), join(sandbox.rootDir, "my clone")];
  sandbox.git("init", "--quiet", "--bare", origin);
  for (const args of [["add", "--all"], ["commit", "--quiet", "--message", "Copy"]]) {
    sandbox.git("-C", ROOT, `--git-dir=${origin}`, `--work-tree=${ROOT}`, ...args);
  }
  sandbox.git("clone", "--quiet", `file://${origin}`, clone);
  // The clone reuses this checkout's tools, and so downloads nothing.
  Deno.symlinkSync(join(ROOT, ".tools"), join(clone, ".tools"));
  const env = { PATH: `${dirname(Deno.execPath())}:/usr/bin:/bin`, DENO_DIR: Deno.env.get("DENO_DIR") ?? "" };
  const { code, err } = await sandbox.exec("sh", ["my clone/task", "install", "--bin-dir", "cloned bin"], {
    cwd: sandbox.rootDir,
    env,
  });
  assertEquals(code, 0, err);
  Deno.renameSync(join(clone, "dist", "release"), release);
  removePath(clone);
  return join(sandbox.rootDir, "cloned bin", "debrief");
}

Deno.test("claude: a reminder arrives after a source install, and across a curl | sh upgrade", () =>
  withAgents([claude], async (sandbox, model) => {
    const release = join(sandbox.rootDir, "release");
    const cloned = await installFromClone(sandbox, release);
    await using server = serveDirectory(release);
    sandbox.env.PATH = `${sandbox.rootDir}/bin:${
      restrictPath(sandbox, [...REQUIRED_TOOLS, "bash", "git", "curl", "shasum"])
    }`;
    sandbox.writeUserSettings({ feedback: { min_messages: 4 } });

    const downloadRelease = async () => {
      const { code, err } = await sandbox.exec("sh", [
        "-c",
        `curl -fsSL $0/install.sh | sh -s -- --base-url $0`,
        server.url,
      ]);
      assertEquals([code, err], [0, ""]);
    };
    const runSession = async (binary: string, betweenPrompts?: () => Promise<void>) => {
      assertEquals((await sandbox.exec(binary, ["init", "--claude", "--yes"])).code, 0);
      assertStringIncludes(sandbox.read(".claude/settings.local.json") ?? "", binary);
      const session = await claude.open(sandbox);
      await sendPrompts(sandbox, claude, session, "one", "two");
      await betweenPrompts?.();
      await sendPrompts(sandbox, claude, session, "three", "four", "five");
      await session.close();
      assertEquals(countOccurrences(model.getLastTurnBody(), "has reached 4 prompts"), 1);
      await waitUntil("the session's end", () => sandbox.readLog().includes(`[SessionEnd] session=${session.id()}`));
      assertNotMatch(sandbox.readLog(), /Failure/);
    };
    await runSession(cloned);

    await downloadRelease();
    const downloaded = join(sandbox.home, ".local", "bin", "debrief");
    const { ino } = Deno.statSync(downloaded);
    await runSession(downloaded, async () => {
      // A hook that is still reading its payload keeps the old file busy, and then starts its worker from the new one.
      const pendingHook = sandbox.spawn(downloaded, ["hook"]);
      const input = pendingHook.stdin.getWriter();
      const writeInput = (text: string) => input.write(new TextEncoder().encode(text));
      const keepAliveTimer = setInterval(() => writeInput(" "), 100);
      await downloadRelease().finally(() => clearInterval(keepAliveTimer));
      await writeInput(JSON.stringify({ hook_event_name: "SessionEnd", session_id: "waiting", cwd: sandbox.project }));
      await Promise.all([input.close(), pendingHook.output()]);
      assertStringIncludes(sandbox.readLog(), "[SessionEnd] session=waiting");
    });
    assert(Deno.statSync(downloaded).ino !== ino);
  }));
