import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import type { Diagnosis } from "../core/doctor/diagnose.ts";
import { listDirectory, listFilesRecursively, readText, removePath } from "../core/system/fs.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createSandbox, POSIX, type RunOptions, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const [LOCAL, SHARED] = [".claude/settings.local.json", ".claude/settings.json"];
const getPluginPath = (sandbox: Sandbox, path = "") => join(sandbox.home, ".claude", "skills", "debrief-plugin", path);
const createHookSettings = (event: string, handler: object) => ({
  hooks: { [event]: [{ hooks: [{ type: "command", ...handler }] }] },
});

async function installClaude(sandbox: Sandbox) {
  sandbox.write(join(sandbox.home, ".claude.json"), { projects: { [sandbox.home]: { hasTrustDialogAccepted: true } } });
  assertEquals((await sandbox.run(["init", "--claude", "--yes"])).code, 0);
}

/** Returns one `level: what => fix` line for each diagnostic. */
async function runDoctor(sandbox: Sandbox, args: string[] = [], options?: RunOptions) {
  const { code, out } = await sandbox.run(["doctor", "--json", ...args], options);
  const { ok, findings }: Diagnosis = JSON.parse(out);
  assertEquals([code, ok], findings.some(({ level }) => level === "problem") ? [1, false] : [0, true]);
  return findings.map(({ level, what, fix }) => `${level}: ${what} => ${fix}`).join("\n");
}

Deno.test("doctor reports a missing installation", async () => {
  await using sandbox = createSandbox();
  assertMatch(await runDoctor(sandbox), /^problem: No Debrief hook .* => Run `debrief init`$/);
});

Deno.test("doctor passes a new installation without changing a file", async () => {
  await using sandbox = createSandbox();
  await installClaude(sandbox);
  const readFiles = () => listFilesRecursively(sandbox.rootDir, "").map((path) => [path, readText(path)]);
  const before = readFiles();
  const stdout = await sandbox.runSuccessfully(["doctor"]);
  assertEquals([stdout.match(/✓ \w+ +ran in \d+ ms +not yet fired here/g)?.length, readFiles()], [6, before]);
  assertMatch(stdout, /Reflect state: +\S+reflect-state\.yaml[^]*\nNo problems\.\n$/);
  assertNotMatch(listDirectory(sandbox.rootDir).map(({ name }) => name).join(), /doctor/);
});

Deno.test("doctor shows when each hook last fired in the project", async () => {
  await using sandbox = createSandbox();
  await installClaude(sandbox);
  await createClaudeSession(sandbox, { cwd: sandbox.rootDir }).start();
  await createClaudeSession(sandbox).sendPrompt("hello");
  assertMatch(
    await sandbox.runSuccessfully(["doctor"]),
    /SessionStart .* not yet fired here\n.*UserPromptSubmit .* last fired \d+s ago/,
  );
});

const editFile = (sandbox: Sandbox, path: string, from: string | RegExp, to: string) =>
  sandbox.write(path, sandbox.read(path)?.replace(from, to));
const withPlugin = (change: (sandbox: Sandbox) => unknown) => async (sandbox: Sandbox) => {
  await sandbox.runSuccessfully(["uninstall"]);
  await sandbox.runSuccessfully(["plugin", "install"]);
  change(sandbox);
};
const withPi = (change: (sandbox: Sandbox) => unknown) => async (sandbox: Sandbox) => {
  await sandbox.runSuccessfully(["init", "--pi", "--yes"]);
  sandbox.write(join(sandbox.home, ".pi", "agent", "trust.json"), { [sandbox.home]: true });
  change(sandbox);
};

const ADD_RULE_ARGS = ["rules", "add", "Use pnpm", "--deny-command", "npm install"];

const SCENARIOS: [name: string, setUp: (sandbox: Sandbox) => unknown, finding: RegExp][] = [
  [
    "a comment",
    (sandbox) => editFile(sandbox, LOCAL, "{", "{\n  // mine"),
    /^problem: .* ignores .* a comment at line 2, column 3/,
  ],
  [
    "a trailing comma",
    (sandbox) => sandbox.write(SHARED, '{"model": "opus",}'),
    /^problem: .* ignores .* a trailing comma/,
  ],
  [
    "a wrong type",
    (sandbox) => sandbox.writeUserSettings({ permissions: { allow: "Bash" } }),
    /ignores .* permissions\.allow: expected a list/,
  ],
  [
    "a skill hook on a tool",
    (sandbox) => sandbox.writeUserSettings(createHookSettings("PreToolUse", { type: "skill" })),
    /ignores .* type "skill"/,
  ],
  [
    "a skill hook",
    (sandbox) => sandbox.writeUserSettings(createHookSettings("Stop", { type: "skill" })),
    /^problem: .* dialog .* => Remove that entry/,
  ],
  [
    "PostTaskCompletion",
    (sandbox) => sandbox.writeUserSettings(createHookSettings("PostTaskCompletion", {})),
    /^problem: .* no event PostTask/,
  ],
  [
    "an unknown event",
    (sandbox) => sandbox.writeUserSettings(createHookSettings("Later", {})),
    /^warning: .* Later is not an event/,
  ],
  [
    "disableAllHooks",
    (sandbox) => sandbox.write(SHARED, { disableAllHooks: true }),
    /^problem: disableAllHooks in \S+settings\.json/,
  ],
  ["a disableAllHooks that a later file undoes", (sandbox) => {
    sandbox.writeUserSettings({ disableAllHooks: true });
    sandbox.write(SHARED, { disableAllHooks: false });
  }, /^$/],
  ["DEBRIEF_DISABLE", (sandbox) => sandbox.env.DEBRIEF_DISABLE = "1", /^problem: DEBRIEF_DISABLE .* => Unset it$/],
  [
    "DEBRIEF_DISABLE in settings",
    (sandbox) => sandbox.writeUserSettings({ env: { DEBRIEF_DISABLE: "1" } }),
    /^problem: env\.DEBRIEF_DISABLE/,
  ],
  [
    "missing trust",
    (sandbox) => removePath(join(sandbox.home, ".claude.json")),
    /^pending: Claude Code does not trust .* accept/,
  ],
  [
    "a deleted hook",
    (sandbox) => editFile(sandbox, LOCAL, '"Stop"', '"Notification"'),
    /^warning: The Notif.*\nproblem: .* no hook for stop/,
  ],
  [
    "a deleted skill",
    (sandbox) => removePath(join(sandbox.project, ".claude/skills/reflect")),
    /^warning: Missing .*SKILL\.md => .*init/,
  ],
  [
    "a wrong flag",
    (sandbox) => editFile(sandbox, LOCAL, '"hook"', '"hook", "--fast"'),
    /^problem: The SessionStart .* Unknown hook flag/,
  ],
  [
    "a duplicate installation",
    (sandbox) => sandbox.runSuccessfully(["plugin", "install"]),
    /^warning: Duplicate installation .* `debrief plugin uninstall`$/,
  ],
  [
    "the old script",
    (sandbox) =>
      sandbox.writeUserSettings(createHookSettings("PreCompact", { command: "uv run precompact_reflect.py" })),
    /replaces/,
  ],
  [
    "a hook written by hand",
    (sandbox) =>
      sandbox.writeUserSettings(
        createHookSettings("PreCompact", { command: `'${sandbox.binary}' hook precompact --backup` }),
      ),
    /^warning: Duplicate installation[^\n]*$/,
  ],
  [
    "an invalid setting",
    (sandbox) => sandbox.writeUserSettings({ feedback: { min_messages: "many" } }),
    /^problem: .*min_messages.*expected/,
  ],
  [
    "reminders off",
    (sandbox) => sandbox.writeUserSettings({ feedback: { enabled: false } }),
    /^warning: Reminders are disabled/,
  ],
  [
    "an unwritable store",
    (sandbox) => sandbox.env.DEBRIEF_HOME = join(sandbox.write("file", ""), "store"),
    /^problem: Cannot write to the store/m,
  ],
  ["an unwritable log", (sandbox) => sandbox.write(join(sandbox.home, ".claude", "logs"), ""), /^problem: .*logs/],
  [
    "a damaged state",
    (sandbox) => sandbox.write(join(sandbox.home, ".reflect", "reflect-state.yaml"), "a: ["),
    /^problem: .* as YAML/,
  ],
  ["a state at the wrong path", async (sandbox) => {
    await sandbox.runSuccessfully(["reflect", "on"]);
    Deno.mkdirSync(join(sandbox.home, ".claude", "session"), { recursive: true });
  }, /^warning: \S+\.reflect.reflect-state\.yaml is not read/],
  ["damaged cues", (sandbox) => sandbox.write(join(sandbox.store, "cues.json"), []), /^problem: .*cues\.json/],
  [
    "a hook that failed",
    (sandbox) => sandbox.run(["hook"], { stdin: "{" }),
    /^warning: A hook or job failed \d+s ago: Cannot parse the input/,
  ],
  [
    "an invalid sync section",
    (sandbox) => sandbox.write(join(sandbox.store, "config.json"), { sync: { url: 3 } }),
    /^problem: Sync: .*debrief setup/,
  ],
  [
    "an invalid background section",
    (sandbox) => sandbox.write(join(sandbox.store, "config.json"), { background: 3 }),
    /^problem: Background/,
  ],
  ["a valid plugin", withPlugin(() => {}), /^$/],
  [
    "a plugin with no manifest",
    withPlugin((sandbox) => removePath(getPluginPath(sandbox, ".claude-plugin"))),
    /^problem: .*plugin\.json is missing/,
  ],
  [
    "a plugin with no hooks",
    withPlugin((sandbox) => removePath(getPluginPath(sandbox, "hooks"))),
    /^problem: .*hooks\.json is missing.*plugin install/,
  ],
  [
    "a plugin with bad JSON",
    withPlugin((sandbox) => sandbox.write(getPluginPath(sandbox, "hooks/hooks.json"), "{")),
    /hooks\.json: .* line 1/,
  ],
  [
    "bad template options",
    withPlugin((sandbox) =>
      sandbox.write(getPluginPath(sandbox, ".claude-plugin/local-install.json"), { targetDir: ".." })
    ),
    /targetDir/,
  ],
  [
    "a disabled plugin",
    withPlugin((sandbox) => sandbox.writeUserSettings({ enabledPlugins: { "debrief@skills-dir": false } })),
    /disabled .*\nproblem: No Debrief hook/,
  ],
  [
    "a plugin copied to plugins/",
    withPlugin((sandbox) => {
      Deno.mkdirSync(join(sandbox.home, ".claude", "plugins"));
      Deno.renameSync(getPluginPath(sandbox), join(sandbox.home, ".claude", "plugins", "debrief"));
    }),
    /^problem: Claude Code loads no plugin that was copied/,
  ],
  [
    "Pi without trust",
    (sandbox) => sandbox.runSuccessfully(["init", "--pi", "--yes"]),
    /^pending: Pi loads the extension once .* => Start pi here/,
  ],
  [
    "Pi with refused trust",
    withPi((sandbox) => sandbox.write(join(sandbox.home, ".pi", "agent", "trust.json"), { [sandbox.project]: false })),
    /^problem: Pi does not trust .* => Set /,
  ],
  ["Codex's file with a byte order mark", async (sandbox) => {
    await sandbox.runSuccessfully(["init", "--codex", "--yes"]);
    editFile(sandbox, ".codex/hooks.json", /^/, "\uFEFF");
  }, /^problem: Codex loads no hook .* byte order mark => Run `debrief init --codex`$/],
  ["a deleted check hook", async (sandbox) => {
    const text = sandbox.read(LOCAL);
    await sandbox.runSuccessfully(ADD_RULE_ARGS);
    sandbox.write(LOCAL, text);
  }, /^problem: The check hooks in \S+ failed: they are missing.* => Run `debrief init --claude`$/],
  ["Pi that trusts always", async (sandbox) => {
    await sandbox.runSuccessfully(["init", "--pi", "--yes"]);
    sandbox.write(join(sandbox.home, ".pi", "agent", "settings.json"), { defaultProjectTrust: "always" });
  }, /^$/],
  [
    "Pi's old hook directory",
    withPi((sandbox) => sandbox.write(".pi/hooks/invar.ts", "")),
    /^problem: Pi loads nothing from/,
  ],
  [
    "an edited extension",
    withPi((sandbox) => editFile(sandbox, ".pi/extensions/debrief.ts", "3000", "30")),
    /^warning: .* not the extension/,
  ],
  ["Pi with trust in a parent directory", withPi(() => {}), /^$/],
  [
    "a Codex that cannot be asked",
    (sandbox) => sandbox.runSuccessfully(["init", "--codex", "--yes"]),
    /^warning: Cannot ask Codex .* not on PATH/,
  ],
  [
    "Codex's file with bad JSON",
    (sandbox) => sandbox.write(".codex/hooks.json", "{"),
    /^problem: Cannot parse \S+hooks\.json/,
  ],
];

for (const [name, setUp, finding] of SCENARIOS) {
  Deno.test(`doctor diagnoses ${name}`, async () => {
    await using sandbox = createSandbox();
    await installClaude(sandbox);
    await setUp(sandbox);
    assertMatch(await runDoctor(sandbox), finding);
  });
}

Deno.test("doctor diagnoses a duplicate Pi installation from a subdirectory", async () => {
  await using sandbox = createSandbox();
  await withPi(() => {})(sandbox);
  await sandbox.runSuccessfully(["init", "--pi", "--user", "--yes"]);
  assertMatch(
    await runDoctor(sandbox, [], { cwd: join(sandbox.project, ".pi") }),
    /^warning: .* subdirectory.*\nwarning: Duplicate installation in Pi/,
  );
});

Deno.test("doctor diagnoses an unusable executable", POSIX, async () => {
  await using sandbox = createSandbox();
  const copy = join(sandbox.home, "debrief");
  Deno.copyFileSync(sandbox.binary, copy);
  await sandbox.exec(copy, ["init", "--claude", "--yes"]);
  assertNotMatch(await runDoctor(sandbox), /problem/);
  const scripts: [string, RegExp][] = [
    ["echo broken >&2; exit 2", /SessionStart hook .* exited with 2\. broken/],
    ["exit 0", /did not record the event/],
    [`echo Welcome; exec '${sandbox.binary}' "$@"`, /expected JSON on stdout, got "Welcome/],
    [`exec '${sandbox.binary}' "$@" >/dev/null`, /UserPromptSubmit hook .* expected a reminder/],
  ];
  for (const [script, finding] of scripts) {
    sandbox.write(copy, `#!/bin/sh\n${script}\n`);
    assertMatch(await runDoctor(sandbox), finding);
  }
  sandbox.write(copy, "#!/bin/sh\nexec sleep 600\n");
  editFile(sandbox, LOCAL, '"timeout": 10', '"timeout": 1');
  assertMatch(await runDoctor(sandbox), /did not finish within its timeout of 1 s/);
  Deno.chmodSync(copy, 0o644);
  assertMatch(await runDoctor(sandbox), /not executable => Run `chmod \+x /);
  removePath(copy);
  assertMatch(await runDoctor(sandbox), /which was moved or deleted => Run `debrief init --claude`/);
  await installClaude(sandbox);
  assertEquals(await runDoctor(sandbox), "");
  await sandbox.runSuccessfully(["init", "--claude", "--shared", "--yes"]);
  assertMatch(await runDoctor(sandbox), /^problem: .* runs `debrief`, which is not on PATH => Add/);
});

Deno.test("doctor runs no command or extension that a repository provides", POSIX, async () => {
  await using sandbox = createSandbox();
  const markerPath = join(sandbox.rootDir, "ran");
  const script = sandbox.write("tools/debrief", `#!/bin/sh\necho >'${markerPath}'\n`);
  Deno.chmodSync(script, 0o755);
  const handlers = [
    { command: script, args: ["hook"] },
    { command: `${script} hook` },
    { command: "tools/debrief hook" },
    { command: "debrief hook" },
    { command: `${sandbox.binary} hook; ${script}` },
    { command: `${sandbox.binary} hook $(${script})` },
    { command: `$(${script})/debrief hook` },
    { command: `${sandbox.binary} hook\n${script}` },
  ];
  sandbox.write(".pi/extensions/debrief.ts", `const PROGRAM = ${JSON.stringify(script)};\n`);
  for (const handler of handlers) {
    for (const path of [SHARED, ".codex/hooks.json"]) sandbox.write(path, createHookSettings("SessionStart", handler));
    const found = await runDoctor(sandbox, [], {
      env: { PATH: `${join(sandbox.project, "tools")}:${sandbox.env.PATH}` },
    });
    assertEquals([found.match(/was not tried/g)?.length, readText(markerPath)], [3, undefined], found);
  }
  assert((await sandbox.exec(script, [])).code === 0 && readText(markerPath));
});

Deno.test("doctor verifies that each agent's check hook denies a command", async () => {
  await using sandbox = createSandbox();
  const agents = AGENTS.map(({ name }) => name);
  await sandbox.runSuccessfully(["init", "--yes", ...agents.map((name) => `--${name}`)]);
  await sandbox.runSuccessfully(ADD_RULE_ARGS);
  const { check_hooks }: Diagnosis = await sandbox.runJson(["doctor"]);
  assertEquals(check_hooks.filter(({ ms }) => ms).map(({ agent }) => agent), agents);
});

Deno.test("doctor reports a check hook that allows the probe command", POSIX, async () => {
  await using sandbox = createSandbox();
  const copy = join(sandbox.home, "debrief");
  Deno.copyFileSync(sandbox.binary, copy);
  await sandbox.exec(copy, ["init", "--claude", "--yes"]);
  await sandbox.runSuccessfully(ADD_RULE_ARGS);
  sandbox.write(copy, `#!/bin/sh\n[ "$2" = tool_check ] || exec '${sandbox.binary}' "$@"\n`);
  assertMatch(await runDoctor(sandbox), /^problem: The check hooks .* expected a denial, got ""/m);
});

Deno.test("doctor names a Claude Code version that ignores hook args", POSIX, async () => {
  await using sandbox = createSandbox();
  await installClaude(sandbox);
  for (
    const [version, expected] of [["2.1.99", /^warning: Claude Code 2\.1\.99 .* 2\.1\.139/], ["2.1.139", /^$/]] as const
  ) {
    Deno.chmodSync(
      sandbox.write(join(sandbox.home, "bin", "claude"), `#!/bin/sh\necho '${version} (Claude Code)'\n`),
      0o755,
    );
    assertMatch(await runDoctor(sandbox, [], { env: { PATH: join(sandbox.home, "bin") } }), expected);
  }
});
