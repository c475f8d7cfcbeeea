import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { basename, dirname, join } from "@std/path";
import semver from "semver";
import { removePath } from "../../core/system/fs.ts";
import { BINARY, createSandbox, waitUntil } from "../../tests/support/sandbox.ts";
import { createClaudeSession } from "../../tests/support/session.ts";
import { runCommand } from "../run.ts";
import { buildInstallCommand } from "./installer.ts";
import { verifyAgentShims } from "./verify_agent_shims.ts";
import { AGENT_SHELLS, verifyHookCommands, verifySkillCommands } from "./verify_commands.ts";

/** The oldest glibc that docs/install.md promises to support. */
const MIN_GLIBC_VERSION = "2.27";

const isWindows = Deno.build.os === "windows";

/** Installs `release` into a temporary directory and runs its hooks as the agents would. Throws on any failure. */
export async function verifyInstallation(release: string): Promise<void> {
  const rootDir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "debrief bin " }));
  try {
    const binary = join(rootDir, "user's bin", basename(BINARY));
    runCommand(...buildInstallCommand(release, ["--bin-dir", dirname(binary)]));
    if (Deno.build.os === "linux") verifyGlibcVersion(binary);
    if (isWindows) await verifyRenameRetry(binary);
    for (const shell of AGENT_SHELLS) {
      await verifyHookCommands(binary, shell);
      await verifySkillCommands(binary, shell);
    }
    await verifyAgentShims(binary);
    await verifyPackageUpgrade(binary, rootDir);
  } finally {
    await removeWhenUnused(rootDir);
  }
}

/** Removes `directory`. On Windows a worker that is still exiting holds its binary. */
async function removeWhenUnused(directory: string): Promise<void> {
  await waitUntil(
    `the removal of ${directory}`,
    () => Deno.remove(directory, { recursive: true }).then(() => true, () => false),
  );
}

function verifyGlibcVersion(binary: string): void {
  const content = new TextDecoder("latin1").decode(Deno.readFileSync(binary));
  const versions = content.match(/(?<=\0GLIBC_)[\d.]+(?=\0)/g) ?? [];
  // Where the build cannot compile, the binary is a script.
  assert(versions.length || content.startsWith("#!"), `Expected glibc symbol versions in ${binary}`);
  assertEquals(versions.filter((version) => semver.gt(semver.coerce(version), semver.coerce(MIN_GLIBC_VERSION))), []);
}

/** Verifies that a file is replaced although another process, like antivirus software, briefly has it open. */
async function verifyRenameRetry(binary: string): Promise<void> {
  await using sandbox = createSandbox({ binary });
  const path = sandbox.write(".codex/hooks.json", {});
  // The file stays open until 100 ms after its replacement has been written.
  const script = `$file = [IO.File]::Open($env:TARGET, 'Open', 'Read', 'ReadWrite'); 'open'
    foreach ($attempt in 1..3000) { if (Test-Path ($env:TARGET + '.*')) { break }; Start-Sleep -Milliseconds 10 }
    Start-Sleep -Milliseconds 100; $file.Close()`;
  const holder = new Deno.Command("pwsh", {
    args: ["-NoProfile", "-Command", script],
    env: { TARGET: path },
    stdout: "piped",
  }).spawn();
  await holder.stdout.getReader().read();
  await sandbox.runSuccessfully(["init", "--codex", "--yes"]);
  assertEquals((await holder.status).code, 0);
  assertStringIncludes(sandbox.read(path) ?? "", "SessionStart");
}

/** Verifies that installed hooks survive an upgrade in the layout of Scoop or Homebrew, which is created in `prefix`. */
async function verifyPackageUpgrade(binary: string, prefix: string): Promise<void> {
  const getVersionDir = (version: string): string => join(prefix, isWindows ? "apps" : "Cellar", "debrief", version);
  const link = isWindows ? getVersionDir("current") : join(prefix, "opt", "debrief");
  function installVersion(version: string): string {
    const path = join(getVersionDir(version), isWindows ? "debrief.exe" : "bin/debrief");
    for (const directory of [dirname(path), dirname(link)]) Deno.mkdirSync(directory, { recursive: true });
    Deno.linkSync(binary, path);
    removePath(link);
    Deno.symlinkSync(getVersionDir(version), link, { type: "junction" });
    return path;
  }

  await using sandbox = createSandbox({ binary });
  sandbox.writeUserSettings({ feedback: { min_messages: 2 } });
  const { code, err } = await sandbox.exec(installVersion("1.0.0"), ["init", "--claude", "--yes"]);
  assertEquals(code, 0, err);
  const session = createClaudeSession(sandbox, { installed: true });
  await session.start();
  assertEquals(await session.sendPrompt("one"), "");
  await sandbox.waitForWorker();
  installVersion("2.0.0");
  await removeWhenUnused(getVersionDir("1.0.0"));
  assertStringIncludes(await session.sendPrompt("two"), "has reached 2 prompts");
  await session.end();
  assertEquals((await sandbox.runJson(["report"])).totals.prompts, 2);
  assertNotMatch(sandbox.readLog(), /Failure/);
}
