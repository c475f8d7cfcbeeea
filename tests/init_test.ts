import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { isSymlink, listFilesRecursively } from "../core/system/fs.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const LOCAL_SETTINGS = ".claude/settings.local.json";
const ALL_AGENTS = ["--claude", "--pi", "--codex", "--yes"];
const CUSTOM_SETTINGS = `{
\t"permissions": {"allow": [], "deny": ["Bash(rm *)"]},
\t"hooks": {
\t\t"Stop": [ { "hooks": [ {"type": "command", "command": "debrief hook && say done"} ] } ]
\t},
\t"n": 1.50
}`;

const snapshotFiles = (sandbox: Sandbox, directory = sandbox.project) =>
  Object.fromEntries(listFilesRecursively(directory, "").map((path) => [path, sandbox.read(path)]));
const readSettings = (sandbox: Sandbox, path = LOCAL_SETTINGS) => JSON.parse(sandbox.read(path) ?? "");

Deno.test("init --verbose prints the privacy notice and the files that it writes", async () => {
  await using sandbox = createSandbox();
  const output = await sandbox.runSuccessfully(["init", "--verbose"]);
  for (const expected of ["never sent", "settings.local.json", join("skills", "debrief", "SKILL.md")]) {
    assertStringIncludes(output, expected);
  }
});

Deno.test("init writes hooks and permissions to a settings file that git ignores", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init"]);
  const { hooks, permissions, statusLine } = readSettings(sandbox);
  assertEquals(Object.keys(hooks), [
    "SessionStart",
    "UserPromptSubmit",
    "Stop",
    "PreCompact",
    "SessionEnd",
    "SubagentStart",
  ]);
  const command = sandbox.binary.replaceAll("\\", "/");
  assertEquals(hooks.UserPromptSubmit, [{
    hooks: [{ type: "command", command, args: ["hook"], timeout: 30, async: true }],
  }]);
  assert(permissions.allow.includes("Skill(debrief)"));
  assertEquals([statusLine, sandbox.git("status", "--porcelain")], [undefined, ""]);
});

for (const flags of [[], ["--shared"], ["--user"], ["--live-tools", "--statusline"]]) {
  Deno.test(`${["init", ...flags].join(" ")} over existing settings`, async (t) => {
    await using sandbox = createSandbox();
    for (const path of [LOCAL_SETTINGS, ".claude/settings.json", join(sandbox.home, ".claude", "settings.json")]) {
      sandbox.write(path, CUSTOM_SETTINGS);
    }
    const snapshotOutsideStore = () =>
      Object.entries(snapshotFiles(sandbox, sandbox.home)).filter(([path]) => !path.startsWith(sandbox.store)).sort();
    const before = snapshotOutsideStore();
    await sandbox.runSuccessfully(["init", ...ALL_AGENTS, ...flags]);
    const installed = snapshotFiles(sandbox, sandbox.home);
    await t.step("is idempotent", async () => {
      assertStringIncludes(
        await sandbox.runSuccessfully(["init", ...ALL_AGENTS, ...flags.filter((flag) => /shared|user/.test(flag))]),
        "nothing changed",
      );
      assertEquals(snapshotFiles(sandbox, sandbox.home), installed);
    });
    await t.step("is reverted by uninstall", async () => {
      await sandbox.runSuccessfully(["uninstall", ...flags.filter((flag) => flag === "--user")]);
      assertEquals(snapshotOutsideStore(), before);
    });
  });
}

Deno.test("init rejects settings that the agent would ignore, naming the line and column", async () => {
  await using sandbox = createSandbox();
  for (
    const [text, cause] of [
      ['{\n  // mine\n  "a": 1\n}', /a comment at line 2, column 3/],
      ['{\n  "a": 1,\n}', /a trailing comma at line 3, column 1/],
      ['{"hooks": []}', /hooks to be an object at line 1, column 11/],
    ] as const
  ) {
    sandbox.write(LOCAL_SETTINGS, text);
    const before = snapshotFiles(sandbox);
    const { code, err } = await sandbox.run(["init", ...ALL_AGENTS]);
    assertEquals(code, 1);
    assertMatch(err, cause);
    assertEquals(snapshotFiles(sandbox), before);
  }
});

Deno.test("init and uninstall preserve the encoding, mode and symlink of a settings file", POSIX, async () => {
  await using sandbox = createSandbox();
  const text = `\uFEFF${CUSTOM_SETTINGS.replaceAll("\n", "\r\n")}`;
  const target = sandbox.write(join(sandbox.home, "dotfiles", "claude.json"), text);
  Deno.chmodSync(target, 0o640);
  Deno.mkdirSync(join(sandbox.project, ".claude"));
  Deno.symlinkSync(target, join(sandbox.project, LOCAL_SETTINGS));
  await sandbox.runSuccessfully(["init", "--yes"]);
  assertMatch(sandbox.read(target) ?? "", /^\uFEFF[^]*\r\n\t\t"SessionStart"/);
  assertNotMatch(sandbox.read(target) ?? "", /[^\r]\n/);
  assertEquals([isSymlink(join(sandbox.project, LOCAL_SETTINGS)), Number(Deno.statSync(target).mode) & 0o777], [
    true,
    0o640,
  ]);
  await sandbox.runSuccessfully(["uninstall"]);
  assertEquals(sandbox.read(target), text);
});

Deno.test("init rejects a tracked symlink that leaves the project", POSIX, async () => {
  await using sandbox = createSandbox();
  const outside = sandbox.writeUserSettings({});
  Deno.symlinkSync(join(sandbox.home, ".claude"), join(sandbox.project, ".claude"));
  sandbox.git("add", ".claude");
  const { code, err } = await sandbox.run(["init", "--shared", "--yes"]);
  assertEquals([code, listFilesRecursively(join(sandbox.home, ".claude"), ""), sandbox.read(outside)], [
    1,
    [outside],
    "{}\n",
  ]);
  assertStringIncludes(err, "leads outside the project");
});

Deno.test("init and uninstall with custom content", async (t) => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ statusLine: { type: "command", command: "mine" } });
  const customSkill = sandbox.write(".claude/skills/reflect/SKILL.md", "My own skill");
  const output = await sandbox.runSuccessfully(["init", "--yes", "--statusline"]);
  const settings = readSettings(sandbox);
  await t.step("init skips a custom skill", () => assertMatch(output, /left .*reflect/));
  await t.step("init keeps a custom status line", () => {
    assertMatch(output, /Your .*status line/);
    assertEquals(settings.statusLine, undefined);
  });

  settings.hooks.Stop[0].hooks.push({ type: "command", command: "mine" });
  sandbox.write(LOCAL_SETTINGS, settings);
  const edited = sandbox.write(
    ".claude/skills/debrief/SKILL.md",
    `${sandbox.read(".claude/skills/debrief/SKILL.md")}Be brief.`,
  );
  await createClaudeSession(sandbox).sendPrompt("hello");
  await sandbox.runSuccessfully(["uninstall"]);
  await t.step("uninstall keeps a custom hook", () => {
    assertEquals(readSettings(sandbox), { hooks: { Stop: [{ hooks: [{ type: "command", command: "mine" }] }] } });
  });
  await t.step("uninstall keeps custom and edited skills", () => {
    assertEquals([sandbox.read(customSkill), sandbox.read(edited)?.endsWith("Be brief.")], ["My own skill", true]);
  });
  await t.step("uninstall keeps the history", async () => {
    assertEquals((await sandbox.runJson(["report"])).totals.prompts, 1);
  });
});

Deno.test("init --shared after a local install", async (t) => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", ...ALL_AGENTS]);
  await sandbox.runSuccessfully(["init", ...ALL_AGENTS, "--shared"]);
  const files = sandbox.git("status", "--porcelain", "--untracked-files=all").trim().split("\n").map((line) =>
    line.slice(3)
  );
  await t.step(
    "replaces the local install",
    () => assertEquals([files.length, sandbox.read(LOCAL_SETTINGS)], [12, undefined]),
  );
  await t.step("writes no absolute path", () => {
    for (const file of files) assertNotMatch(sandbox.read(file) ?? "", /dist[/\\]debrief/);
  });
  await t.step("is not modified by a later local install", async () => {
    sandbox.git("add", ".");
    sandbox.git("commit", "--quiet", "--message=share");
    await sandbox.runSuccessfully(["init", ...ALL_AGENTS]);
    assertEquals(sandbox.git("status", "--porcelain"), "");
  });
});

Deno.test("init does not modify a tracked hooks file in a local install", async () => {
  await using sandbox = createSandbox();
  sandbox.write(".codex/hooks.json", CUSTOM_SETTINGS);
  sandbox.git("add", ".");
  const { code, err } = await sandbox.run(["init", "--codex"]);
  assertEquals([code, sandbox.read(".codex/hooks.json")], [1, CUSTOM_SETTINGS]);
  assertStringIncludes(err, "--user");
});

Deno.test("init in a linked worktree installs into the main checkout", async () => {
  await using sandbox = createSandbox();
  const worktree = sandbox.createWorktree();
  await sandbox.runSuccessfully(["init", "--yes"], { cwd: worktree });
  assertEquals([Object.keys(readSettings(sandbox).hooks).length, sandbox.git("status", "--porcelain")], [6, ""]);
});

Deno.test("init installs only for the detected agents", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({});
  sandbox.write(join(sandbox.home, ".pi", "agent", "settings.json"), {});
  const output = await sandbox.runSuccessfully(["init"]);
  assertMatch(output, /Claude Code:[^]*Pi:[^]*trust/);
  assertNotMatch(output, /Codex/);
});

Deno.test("init ends with a summary of past sessions", async () => {
  await using sandbox = createSandbox();
  const past = createClaudeSession(sandbox);
  past.appendUserRow("add a flag");
  past.appendReply("Added.", { output_tokens: 100_000 });
  past.appendUserRow("No, that's wrong. Revert it.");
  const output = await sandbox.runSuccessfully(["init"]);
  assertMatch(output, /Claude Code:[^]*1 session, cost \$1\.50, ≥?1 unreviewed correction/);
});

Deno.test("init prints at most 20 lines for all agents and a history with repeated corrections", async () => {
  await using sandbox = createSandbox();
  for (const id of ["first", "second"]) {
    const past = createClaudeSession(sandbox, { id });
    past.appendUserRow("add a dependency");
    past.appendReply("Installed it with npm.");
    past.appendUserRow("No, don't use npm. Always use pnpm in this repository.");
  }
  const flags = AGENTS.map(({ name }) => `--${name}`);
  const output = await sandbox.runSuccessfully(["init", ...flags], { env: { COLUMNS: "80" } });
  const lines = output.trimEnd().split("\n");
  assert(lines.length <= 20, output);
  assertEquals(lines.filter((line) => line.length > 80), []);
  assertMatch(output, /Most repeated corrections:\n .* 2 sessions +“No, don't use npm.*\n.*`debrief rules add TEXT`/);
});

Deno.test("init removes the byte order mark from Codex's hooks file", async () => {
  await using sandbox = createSandbox();
  sandbox.write(".codex/hooks.json", '\uFEFF{"hooks": {}}');
  await sandbox.runSuccessfully(["init", "--codex"]);
  assert(readSettings(sandbox, ".codex/hooks.json").hooks.Stop);
});

Deno.test("init summarizes all projects if the current one has no session", POSIX, async () => {
  await using sandbox = createSandbox();
  createClaudeSession(sandbox).appendUserRow("Add a cart");
  const cwd = join(sandbox.home, "other");
  sandbox.git("init", "--quiet", cwd);
  const output = await sandbox.runSuccessfully(["init", "--claude", "--yes"], { cwd });
  assertMatch(output, /^All projects: 1 session, .*\n.*`debrief corrections --all-projects`/m);
});
