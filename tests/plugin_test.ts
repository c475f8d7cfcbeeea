import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join, relative } from "@std/path";
import { listFilesRecursively, readText, statIfExists } from "../core/system/fs.ts";
import { ROOT } from "../tools/provide.ts";
import { GENERATED, PLUGIN_DIR } from "../tools/write_plugin.ts";
import { createSandbox, POSIX, type Sandbox, waitUntil } from "./support/sandbox.ts";

const BRIEF = ".debrief/claude-templates/task-brief.md";
const getManualPluginPath = (sandbox: Sandbox, path = "") =>
  join(sandbox.home, ".claude", "skills", "debrief-plugin", path);
const getLauncherPluginPath = (sandbox: Sandbox, path = "") => join(sandbox.store, "claude-plugin", path);

/** Installs `script` as `claude` on PATH. By default it prints its arguments. */
function installFakeAgent(sandbox: Sandbox, script = `printf '%s\\n' "$@"`) {
  Deno.chmodSync(sandbox.write(join(sandbox.rootDir, "bin", "claude"), `#!/bin/sh\n${script}\n`), 0o755);
  sandbox.env.PATH = `${join(sandbox.rootDir, "bin")}:${sandbox.env.PATH}`;
}

Deno.test("`./task plugin` generates the committed plugin files", () => {
  const paths = [...listFilesRecursively(join(ROOT, PLUGIN_DIR), ""), join(ROOT, ".claude-plugin", "marketplace.json")];
  const actual = paths.map((path) => [relative(ROOT, path).replaceAll("\\", "/"), readText(path)]);
  assertEquals(Object.fromEntries(actual), GENERATED);
});

Deno.test("plugin install keeps --live-tools when repeated", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["plugin", "install", "--live-tools"]);
  assertStringIncludes(await sandbox.runSuccessfully(["plugin", "install"]), "nothing changed");
});

Deno.test("plugin install writes the same hooks and skills as init", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", "--claude", "--yes", "--live-tools"]);
  await sandbox.runSuccessfully(["plugin", "install", "--live-tools"]);
  const readHooks = (path: string) => JSON.parse(sandbox.read(path) ?? "").hooks;
  assertEquals(readHooks(getManualPluginPath(sandbox, "hooks/hooks.json")), readHooks(".claude/settings.local.json"));
  for (const skill of ["debrief", "reflect", "debrief-status"].map((name) => `skills/${name}/SKILL.md`)) {
    assert(
      sandbox.read(`.claude/${skill}`)?.startsWith(sandbox.read(getManualPluginPath(sandbox, skill)) ?? "missing"),
      skill,
    );
  }
});

Deno.test("plugin install over an existing plugin", POSIX, async (t) => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { skill: "invar-reflect" } });
  await sandbox.runSuccessfully(["plugin", "install"]);
  assert(statIfExists(getManualPluginPath(sandbox, "skills/invar-reflect/SKILL.md")));
  sandbox.writeUserSettings({});
  sandbox.write(getManualPluginPath(sandbox, "README.md"), "Mine");
  const moved = join(sandbox.rootDir, "debrief");
  Deno.copyFileSync(sandbox.binary, moved);
  const { out } = await sandbox.exec(moved, ["plugin", "install"]);
  await t.step("skips an edited file", () => assertMatch(out, /left +\S+README\.md/));
  await t.step("updates the path of a moved binary", () => {
    assertStringIncludes(sandbox.read(getManualPluginPath(sandbox, "hooks/hooks.json")) ?? "", JSON.stringify(moved));
  });
  await t.step("removes an obsolete skill", () => {
    assertEquals(statIfExists(getManualPluginPath(sandbox, "skills/invar-reflect")), undefined);
  });
  await t.step("does not make plugin uninstall delete the edited file", async () => {
    await sandbox.runSuccessfully(["plugin", "uninstall"]);
    assertEquals(listFilesRecursively(getManualPluginPath(sandbox), ""), [getManualPluginPath(sandbox, "README.md")]);
  });
});

Deno.test("debrief claude", POSIX, async (t) => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox, `printf '%s\\n' "$@"; cat; echo oops >&2; exit 7`);
  const args = ["two words", "", "--help", "$HOME", "--", "-p"];
  const launchClaude = () => sandbox.run(["claude", ...args], { stdin: "typed" });
  const expected = {
    code: 7,
    out: ["--plugin-dir", getLauncherPluginPath(sandbox), ...args, "typed"].join("\n"),
    err: "oops\n",
  };
  await t.step("forwards arguments, stdio and the exit code", async () => assertEquals(await launchClaude(), expected));
  await t.step("copies templates that git ignores", () => {
    assertStringIncludes(sandbox.read(BRIEF) ?? "", "# Task brief");
    assertEquals(sandbox.git("status", "--porcelain"), "");
  });
  await t.step("rewrites no file on the second launch", async () => {
    const listInodes = () => listFilesRecursively(sandbox.home, "").map((path) => [path, statIfExists(path)?.ino]);
    const before = listInodes();
    assertEquals(await launchClaude(), expected);
    assertEquals(listInodes(), before);
  });
  await t.step(
    "creates an owner-only store",
    () => assertEquals((statIfExists(sandbox.store)?.mode ?? 0) & 0o777, 0o700),
  );
});

for (const name of ["INT", "TERM", "HUP", "QUIT"] as const) {
  Deno.test(`debrief claude forwards SIG${name} to the agent`, POSIX, async () => {
    await using sandbox = createSandbox();
    installFakeAgent(
      sandbox,
      `trap 'echo got it; exit 9' ${name}; echo >ready; for i in $(seq 600); do sleep 0.1; done`,
    );
    const child = sandbox.spawn(sandbox.binary, ["claude"]);
    await waitUntil("the agent", () => sandbox.read("ready"));
    child.kill(`SIG${name}`);
    await child.stdin.close();
    const { code, stdout } = await child.output();
    assertEquals([code, new TextDecoder().decode(stdout)], [9, "got it\n"]);
  });
}

Deno.test("debrief claude fails if claude is not on PATH", POSIX, async () => {
  await using sandbox = createSandbox();
  const missing = await sandbox.run(["claude"], { env: { PATH: sandbox.rootDir } });
  assertEquals([missing.code, missing.err], [1, "debrief: Cannot start Claude Code: `claude` is not on PATH\n"]);
});

Deno.test("debrief claude exits with 128 plus the signal that killed the agent", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox, "kill -TERM $$");
  assertEquals((await sandbox.run(["claude"])).code, 143);
});

Deno.test("debrief claude installs nothing if --plugin-dir is a development copy", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  for (const args of [["--plugin-dir", join(ROOT, PLUGIN_DIR)], [`--plugin-dir=${join(ROOT, PLUGIN_DIR)}`]]) {
    assertEquals(await sandbox.runSuccessfully(["claude", ...args]), args.join("\n") + "\n");
  }
  assertEquals(statIfExists(sandbox.store), undefined);
});

Deno.test("debrief claude adds its plugin if --plugin-dir is another plugin", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  assertStringIncludes(
    await sandbox.runSuccessfully(["claude", "--plugin-dir", "other"]),
    getLauncherPluginPath(sandbox),
  );
});

Deno.test("debrief claude copies no template in print mode", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  await sandbox.runSuccessfully(["claude", "-p", "hello"]);
  assertEquals(statIfExists(join(sandbox.project, ".debrief")), undefined);
});

Deno.test("debrief claude copies no template into the home directory", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  await sandbox.runSuccessfully(["claude"], { cwd: sandbox.home });
  assertEquals(statIfExists(join(sandbox.store, "claude-templates")), undefined);
});

Deno.test("debrief claude does not update a tracked template", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  await sandbox.runSuccessfully(["templates", "install", "--shared"]);
  sandbox.git("add", ".");
  sandbox.git("commit", "-m", "Share the templates");
  sandbox.write(getLauncherPluginPath(sandbox, "claude-templates/task-brief.md"), "A new brief");
  await sandbox.runSuccessfully(["claude"]);
  assertEquals(sandbox.git("status", "--porcelain"), "");
  await sandbox.runSuccessfully(["templates", "install"]);
  assertEquals(sandbox.read(BRIEF), "A new brief");
});

Deno.test("debrief claude starts with a warning if the templates cannot be written", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  Deno.mkdirSync(join(sandbox.rootDir, "outside"));
  Deno.symlinkSync(join(sandbox.rootDir, "outside"), join(sandbox.project, ".debrief"));
  const result = await sandbox.run(["claude"]);
  assertMatch(result.err, /^debrief: Refusing .* Starting without the templates\n$/);
  assertEquals([result.out, listFilesRecursively(join(sandbox.rootDir, "outside"), "")], [
    `--plugin-dir\n${getLauncherPluginPath(sandbox)}\n`,
    [],
  ]);
});

Deno.test("debrief claude starts with a warning if the plugin cannot be written", POSIX, async () => {
  await using sandbox = createSandbox();
  installFakeAgent(sandbox);
  const result = await sandbox.run(["claude", "hi"], { env: { DEBRIEF_HOME: sandbox.write("a-file", "") } });
  assertMatch(result.err, /Starting without the plugin/);
  assertEquals([result.code, result.out], [0, "hi\n"]);
});
