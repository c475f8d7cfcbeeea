import { assert, assertAlmostEquals, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const SECRET = "ghp_" + "a1B2c3D4e5F6".repeat(3);

Deno.test("sessions sorts, limits and filters", async () => {
  await using sandbox = createSandbox();
  const older = createClaudeSession(sandbox, { id: "older", start: Date.UTC(2026, 10, 30) });
  older.appendUserRow(`use ${SECRET}\nfor the login`, { gitBranch: "fix/login" });
  older.appendUserRow("now the footer");
  older.appendReply("Done.", { output_tokens: 90_000 });
  const newer = createClaudeSession(sandbox, { id: "newer", start: Date.UTC(2026, 11, 31) });
  newer.appendUserRow("add a menu");
  newer.appendRow({ type: "ai-title", aiTitle: "メニュー \x1b[2J".repeat(12) });
  const otherDir = join(sandbox.home, "other");
  createClaudeSession(sandbox, { id: "other", cwd: otherDir, start: Date.UTC(2026, 5) }).appendUserRow("hello");

  const listIds = async (flags: string[], cwd?: string) =>
    (await sandbox.runJson(["sessions", ...flags], { cwd })).sessions.map(({ id }) => id).join();
  assertEquals(await listIds([]), "newer,older");
  assertEquals(await listIds(["--sort=cost", "--limit=1"]), "older");
  assertEquals(await listIds(["--since=2026-12", "--until=2026-12"]), "newer");
  assertEquals(await listIds(["--agent=codex"]), "");
  assertEquals(await listIds(["--project", otherDir]), "other");
  assertEquals(await listIds([], sandbox.rootDir), "newer,older,other");

  const [{ title, branch, prompts, cost_usd }] = (await sandbox.runJson(["sessions", "--branch=fix/*"])).sessions;
  assertEquals([title, branch, prompts, cost_usd], ["use [redacted] for the login", "fix/login", 1, 0]);
  assertMatch(await sandbox.runSuccessfully(["sessions"], { env: { COLUMNS: "60" } }), /^(.{1,60}\n){5}$/);
  assertMatch(
    await sandbox.runSuccessfully(["sessions"], { env: { COLUMNS: "80" } }),
    /^ID +Started +Branch +Agent +Prompts +Corrections +Cost\n[^]*\n {2}use \[redacted\] for the login\n$/,
  );
  for (const flag of ["--sort=size", "--limit=0", "--agent=vi", "--since=2026-13"]) {
    assertEquals((await sandbox.run(["sessions", flag])).code, 2, flag);
  }
});

Deno.test("sessions finds the titles at either end of the transcripts of a long list", async () => {
  await using sandbox = createSandbox();
  for (let index = 0; index < 100; index++) createClaudeSession(sandbox).appendUserRow("short");
  for (const id of ["early", "late", "untitled"]) {
    const session = createClaudeSession(sandbox, { id });
    session.appendUserRow("first prompt");
    if (id !== "untitled") session.appendRow({ type: "ai-title", aiTitle: "Generated" });
    for (let index = 0; index < 20; index++) session.appendToolCall("Read", { output: "x".repeat(9000) });
    session.appendUserRow("second prompt");
    if (id === "late") session.appendRow({ type: "custom-title", customTitle: "Renamed" });
  }
  const titles = new Map((await sandbox.runJson(["sessions"])).sessions.map(({ id, title }) => [id, title]));
  assertEquals(["early", "late", "untitled"].map((id) => titles.get(id)), ["Generated", "Renamed", "first prompt"]);
});

Deno.test("show splits a session's cost into parts that add up, with or without its transcript", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox, { stepMs: 6 * 60_000 });
  session.appendUserRow(`deploy with ${SECRET}`);
  session.appendEdit(join(sandbox.project, "src", "a.ts"));
  session.appendToolCall("Bash", { input: { command: "npm test -- a" }, failed: true, output: "Exit code 1" });
  session.appendToolCall("Bash", { input: { command: "git commit -am Fix" }, output: "[main 1a2b3c4] Fix" });
  const usage = { input_tokens: 7, output_tokens: 900, cache_creation_input_tokens: 30_000 };
  const message = { id: "msg-subagent", model: "claude-haiku-4-5", content: [], usage };
  const row = session.appendRow({
    type: "assistant",
    isSidechain: true,
    agentId: "a1",
    attributionAgent: "Explore",
    message,
  });
  session.appendUserRow("continue");
  session.appendReply("Done.", { cache_creation_input_tokens: 80_000, cache_read_input_tokens: 0 });

  const runShow = () => sandbox.runJson(["show", session.id.slice(0, 3)], { cwd: sandbox.rootDir });
  const detail = await runShow();
  const getCosts = ({ turns, cost_by_model, cost_by_subagent, cost_by_token_type }) => [
    ...[turns, cost_by_model, cost_by_subagent].map((parts) => parts.map(({ cost_usd }) => cost_usd)),
    Object.values(cost_by_token_type),
  ];
  const { totals } = await sandbox.runJson(["report"]);
  for (const costs of getCosts(detail)) {
    assert(costs.length > 1);
    assertAlmostEquals(costs.reduce((sum, cost) => sum + cost), totals.cost_usd);
  }
  const [{ prompt, tool_calls, failures, files, commits }] = detail.turns;
  assertEquals([prompt, tool_calls, failures, files[0].path, commits], [
    "deploy with [redacted]",
    3,
    [{ tool: "Bash", error: "exit_code", command: "npm test -- a" }],
    join("src", "a.ts"),
    [{ hash: "1a2b3c4", subject: "Fix" }],
  ]);
  assertEquals(detail.cache_rebuilds.map(({ tokens, cost_usd, cause }) => [tokens, cost_usd.toFixed(2), cause]), [
    [80_000, "0.30", "idle"],
  ]);
  assertMatch(
    await sandbox.runSuccessfully(["show", session.id]),
    /#2 .*1 cache rebuild[^]*Explore a1[^]*idle for 24m/,
  );

  sandbox.write(session.path.replace(".jsonl", "/subagents/agent-a1.jsonl"), JSON.stringify(row) + "\n");
  Deno.removeSync(session.path);
  const stored = await runShow();
  assertEquals([stored.title, stored.turns[0].prompt, stored.has_transcript], [null, null, false]);
  assertEquals([getCosts(stored), stored.cache_rebuilds], [getCosts(detail), detail.cache_rebuilds]);
  assertStringIncludes(await sandbox.runSuccessfully(["show", session.id]), "The transcript is deleted");
});

Deno.test("a session id is resolved among recorded and unrecorded sessions", async () => {
  await using sandbox = createSandbox();
  await createClaudeSession(sandbox, { id: "abcdef-1-suffix" }).sendPrompt("recorded");
  for (const id of ["abcdef-2", "abcdef-22"]) createClaudeSession(sandbox, { id }).appendUserRow("unrecorded");
  const cwd = sandbox.rootDir;
  for (const [id, expected] of [["abcdef-1", "abcdef-1-suffix"], ["suffix", "abcdef-1-suffix"], ["abcdef-2"]]) {
    assertEquals((await sandbox.runJson(["status", "--session", id], { cwd })).session_id, expected ?? id);
  }
  for (const command of [["show"], ["status", "--session"]]) {
    assertMatch((await sandbox.run([...command, "abcdef"])).err, /expected 1 match, got 3; .*abcdef-22/);
    assertMatch((await sandbox.run([...command, "zz"])).err, /Cannot find session "zz"/);
  }
});

Deno.test("show keeps the order of rows with equal timestamps", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox, { stepMs: 0 });
  for (const prompt of ["add a menu", "No, that's wrong.", "add a footer"]) {
    session.appendUserRow(prompt);
    session.appendToolCall("Read");
  }
  const { turns } = await sandbox.runJson(["show", session.id]);
  assertEquals(turns.map(({ tool_calls, corrections }) => [tool_calls, corrections]), [[1, 0], [1, 1], [1, 0]]);
});

Deno.test("commands redact a secret in the path of a changed file", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow("save the token");
  session.appendEdit(join(sandbox.project, "keys", `${SECRET}.txt`));
  for (const command of [["show"], ["handover", "--session"], ["resume", "--print"]]) {
    assertStringIncludes(await sandbox.runSuccessfully([...command, session.id]), join("keys", "[redacted].txt"));
  }
  const { matches } = await sandbox.runJson(["search", "--file", "keys"]);
  assertEquals(matches.map(({ snippet }) => snippet), [join("keys", "[redacted].txt")]);
});

Deno.test("commands that read a session say that its transcript is deleted", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow("add a menu");
  await sandbox.runSuccessfully(["sessions"]);
  Deno.removeSync(session.path);
  for (
    const command of [["show"], ["handover", "--session"], ["resume", "--print"], ["reflect", "digest", "--session"]]
  ) {
    const { out, err } = await sandbox.run([...command, session.id]);
    assertStringIncludes(out + err, "transcript is deleted", command[0]);
  }
});
