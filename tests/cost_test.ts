import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createOtlpBackend } from "./support/otlp.ts";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession, MODEL, type SimulatedSession, USAGE } from "./support/session.ts";
import { createConnectedSandbox, createSyncedSession, getConfigPath } from "./support/sync.ts";

const NEW_MODEL = "claude-opus-9";

/** Appends the running total that Claude Code writes on exit, after `replyCount` replies of `NEW_MODEL`. */
function appendCostState(session: SimulatedSession, replyCount: number, costUSD: number, hasUnknownModelCost = false) {
  const usage = {
    inputTokens: USAGE.input_tokens * replyCount,
    outputTokens: USAGE.output_tokens * replyCount,
    cacheCreationInputTokens: USAGE.cache_creation_input_tokens * replyCount,
    cacheReadInputTokens: USAGE.cache_read_input_tokens * replyCount,
    costUSD,
  };
  const modelUsage = { [NEW_MODEL]: usage };
  session.appendRow({ type: "cost-state", totalCostUSD: costUSD, modelUsage, hasUnknownModelCost });
}

Deno.test("report estimates a new model's cost, without what a fork inherited", async () => {
  await using sandbox = createSandbox();
  const start = Date.now() - 3_600_000;
  const parent = createClaudeSession(sandbox, { id: "a-parent", start });
  const rows = [parent.appendUserRow("add a cart"), parent.appendReply("Done.", {}, NEW_MODEL)];
  appendCostState(parent, 1, 1);
  const fork = createClaudeSession(sandbox, { id: "b-fork", start: start + 60_000 });
  for (const row of rows) fork.appendRow({ ...row, sessionId: fork.id });
  fork.appendReply("Done.", {}, NEW_MODEL);
  appendCostState(fork, 2, 1.5);
  const unpriced = createClaudeSession(sandbox, { id: "c-unpriced", start: start + 120_000 });
  unpriced.appendReply("Done.", {}, NEW_MODEL);
  appendCostState(unpriced, 1, 7, true);

  const { rows: sessions } = await sandbox.runJson(["report", "--by", "session"]);
  assertEquals(
    sessions.map((row: Record<string, unknown>) => [row.cost_usd, row.cost_is_estimate]),
    [[1, true], [0.5, true], [null, false]],
  );
  assertMatch(await sandbox.runSuccessfully(["report"]), /~\$1\.50 \+ unknown\n~ marks an estimate/);
  assertMatch(await sandbox.runSuccessfully(["status", "--session", fork.id]), /Cost: +~\$0\.50/);
});

Deno.test("every output marks a lower bound until the reply has its final output count", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  const appendStreamedRow = (output_tokens: number, stop_reason: string | null) =>
    session.appendRow({
      type: "assistant",
      message: { id: "msg", model: MODEL, content: [], stop_reason, usage: { input_tokens: 100_000, output_tokens } },
    });
  appendStreamedRow(2, null);
  await session.runHook("Stop");
  const readOutputs = async () => {
    await sandbox.runSuccessfully(["report", "--html", "report.html"]);
    return [
      await sandbox.runSuccessfully(["report"]),
      await sandbox.runSuccessfully(["status"]),
      await sandbox.runSuccessfully(["statusline"], { stdin: JSON.stringify({ session_id: session.id }) }),
      sandbox.read("report.html") ?? "",
    ];
  };
  for (const output of await readOutputs()) assertMatch(output, /≥\d[^]*≥\$0\.30/);
  assertMatch(await sandbox.runSuccessfully(["report", "--csv"]), /,output_is_lower_bound\n.*,true\n/);
  assertStringIncludes(await sandbox.runSuccessfully(["init", "--claude", "--yes"]), "cost ≥$0.30");

  appendStreamedRow(500, "end_turn");
  for (const output of await readOutputs()) assertNotMatch(output, /≥/);
  const { totals } = await sandbox.runJson(["report"]);
  assertEquals([totals.tokens.output, totals.output_is_lower_bound], [500, false]);
});

Deno.test("sync returns the OTLP count of unpriced replies to 0 when a price is added", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, backend } = fixture;
  const session = createSyncedSession(sandbox);
  session.appendReply("Done.", {}, NEW_MODEL);
  await session.end();
  assertEquals(backend.totals().cost_usd, null);
  const config = JSON.parse(sandbox.read(getConfigPath(sandbox)) ?? "");
  for (const [output, expected] of [[20_000, 1], [0, 0]]) {
    const prices = { [NEW_MODEL]: { input: 0, output, cache_write: 0, cache_read: 0 } };
    sandbox.write(getConfigPath(sandbox), { ...config, prices });
    await fixture.sync("--past");
    assertEquals(backend.totals().cost_usd, expected);
  }
  assertEquals(
    [...backend.series.values()].flatMap(({ name, isMonotonic }) => isMonotonic === false ? name : []),
    ["debrief.cost", "debrief.unpriced_replies", "debrief.estimated_replies", "debrief.partial_replies"],
  );
});

Deno.test("report prices a version 1 ledger in fast mode without its transcript", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox, { id: "old" });
  session.appendReply();
  await sandbox.runSuccessfully(["report"]);
  Deno.removeSync(session.path);
  const path = join(sandbox.store, "ledgers", "claude-old.json");
  const { conversation, firstRowAt, fileCreatedAt, branchRuns: _, ...ledger } = JSON.parse(sandbox.read(path) ?? "");
  const facts = [["reply", 1, firstRowAt, "claude-opus-5-6-fast", 10_000, 1000, 0, 0, 0, 0]];
  sandbox.write(path, { ...ledger, version: 1, talk: conversation, opened: firstRowAt, born: fileCreatedAt, facts });
  const { rows: [row] } = await sandbox.runJson(["report", "--by", "branch"]);
  assertEquals([row.key, row.cost_usd], ["main", 0.12]);
});
