import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { getProjectDir } from "../core/projects/registry.ts";
import { openRules } from "../core/rules/rule_store.ts";
import { createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession, parseHookResponse } from "./support/session.ts";
import { codexRows, formatRows } from "./support/transcript_rows.ts";

const AGENT_FLAGS = ["--claude", "--codex", "--pi", "--yes"];
const LOCAL_FILES = [
  "project/.claude/settings.local.json",
  "project/.codex/hooks.json",
  "project/.pi/extensions/debrief-checks.ts",
];
const USER_FILES = [".claude/settings.json", ".codex/hooks.json", ".pi/agent/extensions/debrief-checks.ts"];

const addRule = async (sandbox, ...flags) => (await sandbox.runJson(["rules", "add", "Use pnpm.", ...flags])).id;
const addNpmRule = (sandbox, ...flags) => addRule(sandbox, "--deny-command", "npm install", ...flags);
const readHookFiles = (sandbox) =>
  [...LOCAL_FILES, ...USER_FILES].map((path) => sandbox.read(join(sandbox.home, path)));
const listCheckHookFiles = (sandbox) =>
  [...LOCAL_FILES, ...USER_FILES].filter((path) => sandbox.read(join(sandbox.home, path))?.includes("tool_check"));

/** Returns the hook's stdout for a call of `tool`. */
function checkCall(sandbox, tool, input, { cwd = sandbox.project, fields = {}, env = {} } = {}) {
  const payload = {
    hook_event_name: "PreToolUse",
    session_id: "s1",
    cwd,
    tool_name: tool,
    tool_input: input,
    ...fields,
  };
  return sandbox.runSuccessfully(["hook", "tool_check"], { stdin: JSON.stringify(payload), env });
}

for (
  const [initFlags, ruleFlags, expectedFiles] of [
    [[], ["--all-projects"], LOCAL_FILES],
    [["--user"], [], [LOCAL_FILES[0], USER_FILES[1], USER_FILES[2]]],
    [["--user"], ["--all-projects"], USER_FILES],
    [["--shared"], [], [LOCAL_FILES[0], LOCAL_FILES[2], USER_FILES[1]]],
  ]
) {
  Deno.test(`${["rules add", ...ruleFlags, "after init", ...initFlags].join(" ")} installs personal hooks until the rule is disabled`, async () => {
    await using sandbox = createSandbox();
    await sandbox.runSuccessfully(["init", ...AGENT_FLAGS, ...initFlags]);
    sandbox.git("add", ".");
    sandbox.git("commit", "--quiet", "--allow-empty", "--message=start");
    const originalTexts = readHookFiles(sandbox);
    const id = await addNpmRule(sandbox, ...ruleFlags);
    assertEquals([listCheckHookFiles(sandbox), sandbox.git("status", "--porcelain")], [expectedFiles, ""]);
    await sandbox.runSuccessfully(["rules", "disable", id]);
    assertEquals(readHookFiles(sandbox), originalTexts);
  });
}

Deno.test("init and uninstall add and remove the hooks of existing checks", async () => {
  await using sandbox = createSandbox();
  assertStringIncludes(
    await sandbox.runSuccessfully(["rules", "add", "No npm.", "--deny-command=npm"]),
    "debrief init",
  );
  await sandbox.runSuccessfully(["init", ...AGENT_FLAGS]);
  assertEquals(listCheckHookFiles(sandbox), LOCAL_FILES);
  await sandbox.runSuccessfully(["uninstall"]);
  assertEquals([...Deno.readDirSync(sandbox.project)].map(({ name }) => name), [".git"]);
});

Deno.test("a plugin install gets its check hooks in the user's settings if git tracks the local ones", async () => {
  await using sandbox = createSandbox();
  sandbox.write(".claude/settings.local.json", {});
  sandbox.git("add", "--force", ".");
  await sandbox.runSuccessfully(["plugin", "install"]);
  await addNpmRule(sandbox);
  assertEquals(listCheckHookFiles(sandbox), [USER_FILES[0]]);
  await sandbox.runSuccessfully(["plugin", "uninstall"]);
  assertEquals(listCheckHookFiles(sandbox), []);
});

Deno.test("a session start restores missing check hooks", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  const originalText = sandbox.read(".claude/settings.local.json");
  await addNpmRule(sandbox);
  sandbox.write(".claude/settings.local.json", originalText);
  await createClaudeSession(sandbox).start();
  await sandbox.waitForWorker();
  assertEquals(listCheckHookFiles(sandbox), [LOCAL_FILES[0]]);
});

Deno.test("every PreToolUse command exits with 0 without the binary, as Copilot CLI requires", POSIX, async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", "--claude", "--yes", "--live-tools"]);
  await addNpmRule(sandbox);
  const { PreToolUse } = JSON.parse(sandbox.read(".claude/settings.local.json")).hooks;
  assert(PreToolUse.length > 1);
  for (const { hooks: [{ command }] } of PreToolUse) {
    const { code, out } = await sandbox.exec("/bin/sh", [
      "-c",
      command.replace(sandbox.binary, join(sandbox.home, "debrief")),
    ]);
    assertEquals([code, out], [0, ""]);
  }
});

Deno.test("hook tool_check allows the call on any error", async () => {
  await using sandbox = createSandbox();
  await addNpmRule(sandbox, "--require", "task lint", "--before", "git commit");
  const input = { command: "npm install" };
  assertMatch(await checkCall(sandbox, "Bash", input), /"deny".*Use pnpm/);
  const outputs = [
    await checkCall(sandbox, "Bash", { command: "npm install 'unclosed" }),
    await checkCall(sandbox, "Bash", { command: 5 }),
    await checkCall(sandbox, "Bash", { command: "git commit" }, { fields: { transcript_path: sandbox.home } }),
    await checkCall(sandbox, "Bash", input, { fields: { timestamp: "2027-01-01" }, env: { COPILOT_CLI: "1" } }),
    await sandbox.runSuccessfully(["hook", "tool_check"], { stdin: "{" }),
  ];
  sandbox.write(join(getProjectDir(sandbox.createHost(), sandbox.project), "rules.json"), "{ damaged");
  assertEquals([...outputs, await checkCall(sandbox, "Bash", input)], Array(6).fill(""));
});

Deno.test("hook tool_check matches a path relative to its own worktree", POSIX, async () => {
  await using sandbox = createSandbox();
  const worktree = sandbox.createWorktree();
  Deno.symlinkSync(sandbox.project, join(sandbox.home, "link"));
  Deno.symlinkSync(sandbox.rootDir, join(sandbox.project, "vendor"));
  await addRule(sandbox, "--deny-path", "generated/**", "--deny-path", "vendor/**");
  const cases = [
    ["Write", "project/vendor/a.ts", sandbox.project, true],
    ["Write", "side/generated/a.ts", worktree, true],
    ["Edit", "side/generated/a.ts", sandbox.project, true],
    ["Write", "link/src/../generated/new/a.ts", sandbox.project, true],
    ["Write", "project/src/generated/a.ts", sandbox.project, false],
    ["Write", "generated/a.ts", sandbox.project, false],
    ["Read", "project/generated/a.ts", sandbox.project, false],
  ];
  for (const [tool, path, cwd, isDenied] of cases) {
    assertEquals(
      Boolean(await checkCall(sandbox, tool, { file_path: `${sandbox.home}/${path}` }, { cwd })),
      isDenied,
      path,
    );
  }
});

Deno.test("rules test counts a fork's copied calls once, and redacts its examples", async () => {
  await using sandbox = createSandbox();
  const parent = createClaudeSession(sandbox);
  for (const command of ["API_TOKEN=hunter2hunter2 npm install", "pnpm install", "npm i"]) {
    parent.appendToolCall("Bash", { input: { command } });
  }
  const fork = createClaudeSession(sandbox, { start: Date.now() - 60_000 });
  fork.appendRow({ type: "queue-operation", cwd: undefined });
  sandbox.write(
    fork.path,
    sandbox.read(fork.path) +
      sandbox.read(parent.path).replaceAll(`"sessionId":"${parent.id}"`, `"sessionId":"${fork.id}"`),
  );
  fork.appendToolCall("Bash", { input: { command: "ls" } });
  createClaudeSession(sandbox, { cwd: sandbox.rootDir }).appendToolCall("Bash", { input: { command: "npm install" } });

  const { match_count, session_count, examples } = await sandbox.runJson([
    "rules",
    "test",
    "--deny-command=npm install",
  ]);
  assertEquals([match_count, session_count], [2, 1]);
  assertEquals(examples.map(({ session_id, text }) => [session_id, text]), [
    [parent.id, "npm i"],
    [parent.id, "API_TOKEN=[redacted] npm install"],
  ]);
});

Deno.test("rules counts the violations of a --require check before and after its approval", async () => {
  await using sandbox = createSandbox();
  const runCommands = (session, ...commands) => {
    for (const command of commands) {
      if (command.startsWith("/")) session.appendToolCall("Edit", { input: { file_path: command } });
      else session.appendToolCall("Bash", { input: { command }, failed: command.includes("--failing") });
    }
  };
  const [lint, commit, projectFile] = ["task lint", "git commit", join(sandbox.project, "a.ts")];
  runCommands(
    createClaudeSession(sandbox),
    commit,
    lint,
    join(sandbox.rootDir, "message.txt"),
    commit,
    projectFile,
    commit,
  );
  await addRule(sandbox, "--require", lint, "--before", commit);
  runCommands(createClaudeSession(sandbox, { start: Date.now() }), `${lint} --failing`, commit, lint, commit);
  const { before, after, blocked } = (await sandbox.runJson(["rules"])).rules[0].violations;
  assertEquals([before, after, blocked], [2, 1, 0]);
});

Deno.test("hook fits the rules within each agent's limit, in its own unit", async () => {
  await using sandbox = createSandbox();
  openRules(sandbox.createHost(), sandbox.project, "all").update(({ rules }) => {
    for (let index = 0; index < 80; index++) {
      rules.push({ id: `p-${index}`, text: `${"规则".repeat(25)}${index}`, applied: index });
    }
  });
  const stdin = JSON.stringify({ hook_event_name: "SubagentStart", session_id: "s1", agent_id: "child" });
  const getContext = async (agent) =>
    parseHookResponse(await sandbox.runSuccessfully(["hook", "--agent", agent], { stdin })).model;
  const codexContext = await getContext("codex");
  assert(new TextEncoder().encode(codexContext).length < 10_000);
  assertMatch(codexContext, /79\n[^]*more rules did not fit/);
  assertEquals((await getContext("claude")).match(/^- /gm).length, 80);
  assertNotMatch(sandbox.readLog(), /Failure/);
});

Deno.test("hook fits a Chinese handover and the rules within Codex's limit in bytes", async () => {
  await using sandbox = createSandbox();
  await addRule(sandbox);
  const path = join(sandbox.home, ".codex/sessions/rollout-s1.jsonl");
  const turns = Array.from(
    { length: 30 },
    (_, index) => codexRows.createTurn(`t${index}`, `${"表格".repeat(99)}${index}`, 1),
  );
  sandbox.write(path, formatRows([codexRows.createHeader("s1", { cwd: sandbox.project }), ...turns.flat()]));
  const payload = { hook_event_name: "SessionStart", source: "compact", session_id: "s1", transcript_path: path };
  const stdout = await sandbox.runSuccessfully(["hook", "--agent", "codex"], { stdin: JSON.stringify(payload) });
  const { model } = parseHookResponse(stdout);
  assertMatch(model, /Use pnpm[^]*格0”[^]*格29”\n\(21 lower-ranked messages omitted/);
  assert(new TextEncoder().encode(model).length < 10_000);
});
