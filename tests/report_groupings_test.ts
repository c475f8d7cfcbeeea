import { assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { buildReportNotes } from "../cli/view/report.ts";
import { buildReport, GROUPINGS, type ReportTotals } from "../core/history/report.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, MODEL, type SimulatedSession } from "./support/session.ts";

async function listRows(sandbox: Sandbox, fields: string[], ...flags: string[]) {
  const { rows } = await sandbox.runJson(["report", ...flags]);
  return rows.map((row: Record<string, unknown>) => fields.map((field) => row[field]));
}

const appendShellCall = (session: SimulatedSession, command: string, error?: string) =>
  session.appendToolCall("Bash", { input: { command }, failed: Boolean(error), output: error });

/** Appends a reply on `gitBranch` that costs `dollars`. */
function appendBranchReply(session: SimulatedSession, gitBranch: string, dollars: number) {
  const usage = { input_tokens: 0, output_tokens: dollars * 1e6 / 15 };
  session.appendRow({ type: "assistant", gitBranch, message: { id: crypto.randomUUID(), model: MODEL, usage } });
}

Deno.test("report --by branch attributes each request to its own branch", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  const listCosts = (...flags: string[]) => listRows(sandbox, ["key", "cost_usd"], "--by", "branch", ...flags);
  appendBranchReply(session, "main", 3);
  appendBranchReply(session, "fix/cart", 6);
  const subagent = createClaudeSession(sandbox, { id: "agent" });
  const message = { id: "subagent-reply", model: MODEL, usage: { output_tokens: 100_000 } };
  subagent.appendRow({ type: "assistant", isSidechain: true, sessionId: session.id, gitBranch: "worktree", message });
  await listCosts();
  appendBranchReply(session, "fix/cart", 6);
  appendBranchReply(session, "main", 3);
  const expected = [["fix/cart", 12], ["main", 6], ["worktree", 1.5]];
  assertEquals(await listCosts(), expected);
  assertEquals(await listCosts("--branch", "fix/*"), [["fix/cart", 12]]);

  sandbox.write(join(sandbox.store, "index.json"), "");
  for (const { path } of [session, subagent]) Deno.removeSync(path);
  assertEquals(await listCosts(), expected);
});

Deno.test("report --by command and --by error outlive the transcript and store no argument", async () => {
  await using sandbox = createSandbox();
  const sessions = [createClaudeSession(sandbox), createClaudeSession(sandbox)];
  for (const session of sessions) {
    appendShellCall(session, "cd zebra && git status; npm run lint -- zebra.ts", "Exit code 1");
    appendShellCall(session, "git status");
    session.appendToolCall("Read", { failed: true, output: "File does not exist: zebra" });
  }
  await sandbox.runSuccessfully(["report"]);
  for (const path of [join(sandbox.store, "index.json"), ...sessions.map(({ path }) => path)]) Deno.removeSync(path);

  const fields = ["key", "tool_calls", "tool_failures", "sessions"];
  assertEquals(await listRows(sandbox, fields, "--by", "command"), [["npm run lint", 2, 2, 2], [
    "git status",
    4,
    0,
    2,
  ]]);
  assertEquals(await listRows(sandbox, ["key"], "--by", "command", "--sort", "calls", "--limit", "1"), [[
    "git status",
  ]]);
  assertEquals(await listRows(sandbox, [...fields, "top_source"], "--by", "error"), [
    ["exit_code", 2, 2, 2, "npm run lint"],
    ["not_found", 2, 2, 2, "Read"],
  ]);
  assertNotMatch(listFilesRecursively(sandbox.store, ".json").map(sandbox.read).join(), /zebra/);
  assertEquals((await sandbox.run(["report", "--sort", "size"])).code, 2);
});

Deno.test("report adds branches and commands to a ledger from an earlier release", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox, { id: "old" });
  appendBranchReply(session, "fix/cart", 3);
  appendShellCall(session, "make test");
  await sandbox.runSuccessfully(["report"]);
  const path = join(sandbox.store, "ledgers", "claude-old.json");
  const { branchRuns: _, ...ledger } = JSON.parse(sandbox.read(path) ?? "");
  ledger.facts = ledger.facts.map((fact: unknown[]) => fact[0] === "call" ? fact.slice(0, 5) : fact);
  ledger.cursors[session.path].parserState = {};
  sandbox.write(path, ledger);
  assertEquals(await listRows(sandbox, ["key", "tool_calls"], "--by", "branch"), [["fix/cart", 0], ["main", 1]]);
  assertEquals(await listRows(sandbox, ["key"], "--by", "command"), [["make test"]]);
});

Deno.test("report labels an approximate or unknown change in cost", () => {
  const totals = { ...buildReport([], "day").totals, sessions: 1, cost_usd: 3, known_cost_usd: 3 };
  const formatNotes = (current: Partial<ReportTotals>) =>
    buildReportNotes({
      ...buildReport([], "day"),
      totals: { ...totals, ...current },
      previous: { since: "2026-01-01", until: "2026-01-01", totals },
    }).join();
  assertMatch(formatNotes({ cost_usd: 2, cost_is_estimate: true }), /cost about -33% \(was \$3\.00\)/);
  assertMatch(formatNotes({ cost_usd: null }), /cost change unknown \(was \$3\.00\)/);
});

Deno.test("report fits each table into 40 columns", async () => {
  await using sandbox = createSandbox({ name: "a-project-with-a-name-that-is-longer-than-the-storefront" });
  const session = createClaudeSession(sandbox);
  appendBranchReply(session, "fix/a-branch-with-a-name-that-is-longer-than-the-terminal", 1200);
  appendShellCall(session, "npm run a-task-with-a-long-name", "Exit code 1");
  for (const by of GROUPINGS) {
    const text = await sandbox.runSuccessfully(["report", "--by", by, "--since", "7d"], { env: { COLUMNS: "40" } });
    const lines = text.split("\n").filter((line) => line.includes("  "));
    assertEquals(lines.filter((line) => line.length > 40), [], by);
    if (by === "project") assertMatch(text, /^….*storefront /m);
  }
});

Deno.test("report, sessions and search name the filters of an empty result", async () => {
  await using sandbox = createSandbox();
  appendBranchReply(createClaudeSession(sandbox), "main", 3);
  const flags = ["--all-projects", "--until", "2025-02", "--branch", "m*", "--agent", "claude"];
  for (const args of [["report"], ["sessions"], ["search", "cart"]]) {
    const text = await sandbox.runSuccessfully([...args, ...flags]);
    assertMatch(text, /^No \w+ found until 2025-02-28 on branch m\* for agent claude\.\n$/);
  }
});

Deno.test("report --since shows the change against the previous period", async () => {
  await using sandbox = createSandbox();
  for (const [day, dollars] of [["2026-09-15", 30], ["2026-10-15", 6], ["2026-11-15", 9]] as const) {
    appendBranchReply(createClaudeSession(sandbox, { start: Date.parse(day) }), "main", dollars);
  }
  const args = ["report", "--by", "branch", "--since", "2026-11", "--until", "2026-11"];
  const { previous, rows } = await sandbox.runJson(args);
  assertEquals([previous.since, previous.totals.cost_usd, rows[0].previous.cost_usd], ["2026-10-01", 6, 6]);
  assertMatch(await sandbox.runSuccessfully(args), /main .* \$9\.00 +\+50%\n[^]*cost \+50% \(was \$6\.00\)/);
});
