import { assertAlmostEquals, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listFilesRecursively, TEMP_SUFFIX } from "../core/system/fs.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, type SessionOptions, USAGE } from "./support/session.ts";

const getTotals = async (sandbox: Sandbox, ...flags: string[]) => (await sandbox.runJson(["report", ...flags])).totals;
const getCounts = async (sandbox: Sandbox) => {
  const { sessions, prompts, tool_calls, tokens } = await getTotals(sandbox);
  return [sessions, prompts, tool_calls, tokens.output];
};

/** Creates a session with one prompt, three tool calls of which one fails, and four replies. */
function createWorkSession(sandbox: Sandbox, options?: SessionOptions) {
  const session = createClaudeSession(sandbox, options);
  session.appendUserRow("fix the header");
  session.appendToolCall("Write", {
    more: { toolUseResult: { type: "create", filePath: "/p/new.ts", content: "a\nb\n" } },
  });
  session.appendEdit("/p/old.ts", [" same", "-old", "+new", "+newer"]);
  session.appendToolCall("Bash", { failed: true, output: "Exit code 1" });
  session.appendReply();
  return session;
}

Deno.test("status shows the session's metrics", async () => {
  await using sandbox = createSandbox();
  const session = createWorkSession(sandbox, { stepMs: 60_000 });
  await session.runHook("Stop", { context_window: { context_window_size: 200_000 } });
  const status = await sandbox.runJson(["status"]);
  assertEquals(status.tokens, { input: 40, output: 200, cache_write: 800, cache_read: 12_000 });
  assertAlmostEquals(status.cost_usd, (40 * 3 + 200 * 15 + 800 * 3.75 + 12_000 * 0.3) / 1e6);
  const { session_id, prompts, tool_calls, tool_failures, files, lines_added, lines_removed, active_ms } = status;
  assertEquals([session_id, prompts, tool_calls, tool_failures, files, lines_added, lines_removed], [
    session.id,
    1,
    3,
    1,
    2,
    4,
    1,
  ]);
  assertEquals([active_ms, status.wall_ms > 3_000_000], [7 * 60_000, true]);
  assertMatch(
    await sandbox.runSuccessfully(["status"]),
    /13,040 tokens \| 3 tools \| 2 files[^]*1% used[^]*next reminder at 30[^]*Sync:/,
  );
});

Deno.test("statusline prints the session's metrics on one line", async () => {
  await using sandbox = createSandbox();
  const session = createWorkSession(sandbox);
  await session.runHook("Stop", { context_window: { context_window_size: 200_000 } });
  const stdin = JSON.stringify({ session_id: session.id });
  assertEquals(
    await sandbox.runSuccessfully(["statusline"], { stdin }),
    "1 prompt · 13.0k tokens · $0.01 · context 1% used\n",
  );
});

Deno.test("status selects the requested one of two open sessions", async () => {
  await using sandbox = createSandbox();
  const sessions = [createClaudeSession(sandbox), createClaudeSession(sandbox)];
  for (const session of sessions) await session.sendPrompt("hello");
  for (const { id } of sessions) {
    assertEquals((await sandbox.runJson(["status"], { env: { CLAUDE_CODE_SESSION_ID: id } })).session_id, id);
    assertEquals((await sandbox.runJson(["status", "--session", id.slice(-8)])).session_id, id);
  }
});

Deno.test("status --session finds a session without hook state", async () => {
  await using sandbox = createSandbox();
  const pastSession = createWorkSession(sandbox);
  assertEquals((await sandbox.runJson(["status", "--session", pastSession.id])).tool_calls, 3);
});

Deno.test("status --session exits with 1 for an unknown id", async () => {
  await using sandbox = createSandbox();
  createWorkSession(sandbox);
  assertEquals((await sandbox.run(["status", "--session", "nobody"])).code, 1);
});

Deno.test("report counts a message once across rows, progress rows and nested subagent files", async () => {
  await using sandbox = createSandbox();
  const session = createWorkSession(sandbox);
  const createReplyRow = (id: string, output_tokens: number) => ({
    type: "assistant",
    message: {
      id,
      model: "claude-haiku-4-5",
      usage: { ...USAGE, output_tokens },
      content: [{ type: "tool_use", id: `t${id}`, name: "Read" }],
    },
  });
  for (const id of ["a", "b"]) {
    session.appendRow({ type: "progress", data: { type: "agent_progress", message: createReplyRow(id, 1) } });
  }
  const writeSubagentTranscript = (path: string, ...rows: object[]) =>
    sandbox.write(
      path,
      rows.map((row) =>
        JSON.stringify({
          ...row,
          isSidechain: true,
          sessionId: session.id,
          cwd: sandbox.project,
          timestamp: new Date().toISOString(),
        })
      ).join("\n"),
    );
  writeSubagentTranscript(
    join(session.path.slice(0, -6), "subagents", "deep", "er", "agent-1.jsonl"),
    createReplyRow("a", 1),
    createReplyRow("a", 70),
  );
  writeSubagentTranscript(join(session.path, "..", "agent-2.jsonl"), createReplyRow("c", 5), {
    type: "user",
    message: { content: "a task" },
  });
  assertEquals(await getCounts(sandbox), [1, 1, 6, 200 + 70 + 1 + 5]);
});

for (const firstRead of ["original", "fork"]) {
  Deno.test(`report attributes copied messages to the original when the ${firstRead} is read first`, async () => {
    await using sandbox = createSandbox();
    const original = createWorkSession(sandbox, { start: Date.now() - 7_200_000 });
    const rows = sandbox.read(original.path) ?? "";
    if (firstRead === "fork") Deno.removeSync(original.path);
    else await getTotals(sandbox);
    const fork = createClaudeSession(sandbox);
    fork.appendRow({ type: "queue-operation", cwd: undefined });
    sandbox.write(
      fork.path,
      sandbox.read(fork.path) + rows.replaceAll(`"sessionId":"${original.id}"`, `"sessionId":"${fork.id}"`),
    );
    await fork.sendPrompt("go another way");
    await getTotals(sandbox);
    sandbox.write(original.path, rows);
    const report = await sandbox.runJson(["report", "--by", "session"]);
    assertEquals(
      report.rows.map((
        row: { key: string; prompts: number; tokens: { output: number } },
      ) => [row.key, row.prompts, row.tokens.output]),
      [
        [original.id, 1, 200],
        [fork.id, 1, 50],
      ],
    );
    assertEquals((await sandbox.runJson(["status", "--session", fork.id])).tokens.output, 50);
  });
}

Deno.test("report keeps its totals when a transcript or the index is truncated, replaced, moved or deleted", async () => {
  await using sandbox = createSandbox();
  const session = createWorkSession(sandbox);
  const text = sandbox.read(session.path) ?? "";
  const movedPath = join(session.path, "..", "..", "elsewhere", `${session.id}.jsonl`);
  for (
    const change of [
      () => {},
      () => sandbox.write(session.path, text.slice(0, 700)),
      () => sandbox.write(session.path, `\uFEFF${text.replaceAll("\n", "\r\n")}`),
      () => (sandbox.write(movedPath, text), Deno.removeSync(session.path)),
      () => Deno.removeSync(movedPath),
      () => sandbox.write(join(sandbox.store, "index.json"), "{broken"),
    ]
  ) {
    change();
    assertEquals(await getCounts(sandbox), [1, 1, 3, 200]);
  }
});

Deno.test("report keeps a transcript path that only an index of release 0.1.0 records", async () => {
  await using sandbox = createSandbox();
  const session = createWorkSession(sandbox);
  const path = join(sandbox.rootDir, `${session.id}.jsonl`);
  Deno.renameSync(session.path, path);
  sandbox.write(join(sandbox.store, "index.json"), {
    edition: "0.1.0",
    sessions: [],
    stamps: [[path, "claude", 1, 1, ""]],
  });
  assertEquals(await getCounts(sandbox), [1, 1, 3, 200]);
});

Deno.test("report stores no prompt text or file name", async () => {
  await using sandbox = createSandbox();
  createWorkSession(sandbox);
  assertEquals(await getCounts(sandbox), [1, 1, 3, 200]);
  assertNotMatch(listFilesRecursively(sandbox.store, "").map(sandbox.read).join(), /header|new\.ts/);
});

Deno.test("report counts a partial last line once it is complete", async () => {
  await using sandbox = createSandbox();
  const session = createWorkSession(sandbox);
  session.appendRow({ type: "from-the-future", message: { usage: USAGE } });
  const text = `not json\n${sandbox.read(session.path)}`;
  session.appendReply();
  const fullText = `not json\n${sandbox.read(session.path)}`;
  sandbox.write(session.path, fullText.slice(0, text.length + 150));
  assertEquals(await getCounts(sandbox), [1, 1, 3, 200]);
  sandbox.write(session.path, fullText);
  assertEquals(await getCounts(sandbox), [1, 1, 3, 250]);
});

Deno.test("report names a file with invalid lines once", async () => {
  await using sandbox = createSandbox();
  const { path } = createWorkSession(sandbox);
  sandbox.write(path, `not json\n${sandbox.read(path)}`);
  assertStringIncludes(await sandbox.runSuccessfully(["report"]), `Skipped 1 invalid line in ${path}`);
  assertEquals((await sandbox.runSuccessfully(["report"])).includes("Skipped"), false);
  assertStringIncludes(await sandbox.runSuccessfully(["status"]), `1 invalid line in ${path}`);
});

Deno.test("report computes periods in local time", async () => {
  await using sandbox = createSandbox();
  createWorkSession(sandbox, { start: Date.parse("2026-11-01T23:30:00Z") });
  createWorkSession(sandbox, { start: Date.parse("2026-11-03T12:00:00Z") });
  const getRowKeys = async (TZ: string, ...flags: string[]) =>
    (await sandbox.runJson(["report", ...flags], { env: { TZ } })).rows.map(({ key }: { key: string }) => key);
  assertEquals(await getRowKeys("UTC"), ["2026-11-01", "2026-11-03"]);
  assertEquals(await getRowKeys("UTC", "--by", "week"), ["2026-10-26", "2026-11-02"]);
  assertEquals(await getRowKeys("UTC", "--by", "month"), ["2026-11"]);
  assertEquals(await getRowKeys("UTC", "--since", "2026-11-02"), ["2026-11-03"]);
  assertEquals(await getRowKeys("UTC", "--until", "20261102"), ["2026-11-01"]);
  if (Deno.build.os !== "windows") assertEquals(await getRowKeys("Asia/Kolkata"), ["2026-11-02", "2026-11-03"]);
});

Deno.test("report attributes the session of a removed worktree to its project", async () => {
  await using sandbox = createSandbox();
  const worktree = sandbox.createWorktree();
  await createClaudeSession(sandbox, { cwd: worktree }).sendPrompt("hello");
  sandbox.git("worktree", "remove", worktree);
  createWorkSession(sandbox, { cwd: join(sandbox.home, "other") });
  assertEquals([(await getTotals(sandbox)).sessions, (await getTotals(sandbox, "--all-projects")).sessions], [1, 2]);
  assertMatch(await sandbox.runSuccessfully(["report", "--by", "project"]), /other .*\n.*project .*\nTotal/);
});

Deno.test("report shows the cost of an unlisted model as unknown", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendReply("Hello.", {}, "model-of-tomorrow");
  assertEquals((await getTotals(sandbox)).cost_usd, null);
  assertMatch(await sandbox.runSuccessfully(["report"]), /unknown\nNo price is known for model-of-tomorrow/);
  assertMatch(await sandbox.runSuccessfully(["report", "--csv"]), /,unknown,false,false\n$/);
});

Deno.test("report separates the agent's overhead from the totals", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendReply();
  session.appendRow({ type: "cost-state", modelUsage: { any: { inputTokens: 25, outputTokens: 50 } } });
  const { totals, overhead } = await sandbox.runJson(["report"]);
  assertEquals(totals.tokens.input, 10);
  assertEquals(overhead, { input: 15, output: 0, cache_write: 0, cache_read: 0 });
});

Deno.test("report escapes names in terminal, CSV and HTML output", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendToolCall('=cmd|"x",<script>\x1b[2J\n', { failed: true });
  session.appendUserRow("No, that's wrong. Revert it.", { gitBranch: "<img src=x>" });
  assertEquals((await sandbox.runSuccessfully(["report", "--by", "tool"])).includes("\x1b"), false);
  assertEquals(
    (await sandbox.runSuccessfully(["report", "--by", "tool", "--csv"])).split("\n")[1],
    `"'=cmd|""x"",<script> [2J",1,1,1`,
  );
  await sandbox.runSuccessfully(["report", "--html", "page.html"]);
  const page = sandbox.read("page.html") ?? "";
  assertMatch(page, /Spend by day[^]*Failing tools[^]*&lt;script>[^]*most friction[^]*&lt;img src=x>/);
  assertNotMatch(page, /<script|<img|<link|https?:/);
});

Deno.test("report gives the same totals with parallel ingestion", async () => {
  await using sandbox = createSandbox();
  for (let index = 0; index < 6; index++) {
    createWorkSession(sandbox).appendToolCall("Read", { output: "x".repeat(43 << 20) });
  }
  assertEquals(await getCounts(sandbox), [6, 6, 24, 1500]);
  assertEquals(listFilesRecursively(sandbox.store, TEMP_SUFFIX).filter((path) => path.includes("index")), []);
});

Deno.test("replay lists the triggers of a transcript without writing to the store", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox, { stepMs: 120_000 });
  const corrections = { 5: "No, that's wrong. Revert it.", 6: "I told you not to use npm." };
  for (let index = 1; index <= 61; index++) {
    session.appendUserRow(corrections[index] ?? `step ${index}`);
    session.appendReply();
  }
  const { triggers } = await sandbox.runJson(["replay", session.path]);
  assertEquals(triggers.map(({ reason, prompt }: { reason: string; prompt: number }) => `${reason} ${prompt}`), [
    "friction 6",
    "messages 30",
    "messages 60",
    "session_end 61",
  ]);
  assertEquals(listFilesRecursively(sandbox.store, ""), []);
});

Deno.test("replay exits with 1 for a missing or invalid transcript", async () => {
  await using sandbox = createSandbox();
  for (const path of ["nothing.jsonl", sandbox.write("notes.txt", "Dear diary\n")]) {
    assertEquals((await sandbox.run(["replay", path])).code, 1);
  }
});

Deno.test("report prices fast-mode replies by a price override only if it is valid", async () => {
  await using sandbox = createSandbox();
  createClaudeSession(sandbox).appendReply("Done.", { speed: "fast" }, "claude-opus-4-6");
  const getCosts =
    async () => [(await sandbox.runJson(["report"])).totals.cost_usd, (await sandbox.runJson(["status"])).cost_usd];
  assertEquals(await getCosts(), [0.0243, 0.0243]);

  const writePrices = (rates: object) =>
    sandbox.write(join(sandbox.store, "config.json"), { prices: { "claude-opus-4-6-fast": rates } });
  writePrices({ input: "60", output: 300, cache_write: 75, cache_read: 6 });
  assertEquals(await getCosts(), [0.0486, 0.0486]);
  writePrices({ input: 30, output: 150 });
  assertEquals(await getCosts(), [0.0243, 0.0243]);
  assertMatch(await sandbox.runSuccessfully(["config"]), /Problem: .*claude-opus-4-6-fast.cache_write: missing/);
});
