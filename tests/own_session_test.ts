// Interactive commands read their own session, and not the history.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { listLedgerKeys } from "../core/history/ledger.ts";
import { refreshRecentHistory } from "../core/services/recent_history.ts";
import { removePath } from "../core/system/fs.ts";
import { DAY_MS, HOUR_MS } from "../core/util/time.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, type SimulatedSession } from "./support/session.ts";

function createPastSession(sandbox: Sandbox, ageMs: number) {
  const start = Date.now() - ageMs;
  const session = createClaudeSession(sandbox, { start });
  session.appendUserRow("add a cart");
  session.appendReply();
  Deno.utimeSync(session.path, new Date(), new Date(start + 60_000));
  return session;
}

function createHistory(sandbox: Sandbox) {
  return [2, 3, 4].map((dayCount) => createPastSession(sandbox, dayCount * DAY_MS));
}

const listReadIds = (sandbox: Sandbox) =>
  listLedgerKeys(sandbox.createHost()).map((key) => key.replace("claude-", "")).sort();

const runStatusline = (sandbox: Sandbox, { id, path }: SimulatedSession) =>
  sandbox.runSuccessfully(["statusline"], { stdin: JSON.stringify({ session_id: id, transcript_path: path }) });

Deno.test("statusline reads no other session, with or without hook state or a transcript", async () => {
  await using sandbox = createSandbox();
  createHistory(sandbox);
  assertMatch(await runStatusline(sandbox, createClaudeSession(sandbox)), /no session yet/);
  const session = createPastSession(sandbox, HOUR_MS);
  assertMatch(await runStatusline(sandbox, session), /^1\b.* prompt/);
  await session.runHook("Stop");
  assertMatch(await runStatusline(sandbox, session), /^1\b.* prompt/);
  assertEquals(listReadIds(sandbox), [session.id]);
});

for (const selector of ["id", "prefix", "project"]) {
  Deno.test(`status reads only the session that it finds by ${selector}`, async () => {
    await using sandbox = createSandbox();
    createHistory(sandbox);
    const { id } = createPastSession(sandbox, HOUR_MS);
    const args = selector === "project" ? [] : ["--session", selector === "id" ? id : id.slice(0, 8)];
    const status = await sandbox.runJson(["status", ...args]);
    assertEquals([status.session_id, status.prompts, listReadIds(sandbox)], [id, 1, [id]]);
  });
}

for (const shape of ["its own first row", "its parent's first row", "a deleted parent"]) {
  Deno.test(`status excludes the copies of a fork with ${shape}`, async () => {
    await using sandbox = createSandbox();
    createHistory(sandbox);
    const parent = createPastSession(sandbox, 2 * HOUR_MS);
    const copiedRows = sandbox.read(parent.path)?.replaceAll(`"sessionId":"${parent.id}"`, '"sessionId":"z-fork"');
    if (shape === "a deleted parent") {
      await sandbox.runSuccessfully(["report"]);
      removePath(parent.path);
    }
    const fork = createClaudeSession(sandbox, { id: "z-fork" });
    if (shape === "its own first row") fork.appendRow({ type: "queue-operation", cwd: undefined });
    sandbox.write(fork.path, `${sandbox.read(fork.path) ?? ""}${copiedRows}`);
    fork.appendUserRow("go another way");
    fork.appendReply();
    const status = await sandbox.runJson(["status", "--session", fork.id]);
    assertEquals([status.prompts, status.tokens.output], [1, 50]);
    assertEquals(listReadIds(sandbox).length, shape === "a deleted parent" ? 5 : 2);
    assertEquals((await sandbox.runJson(["report"])).totals.prompts, 5);
  });
}

Deno.test("refreshRecentHistory leaves what exceeds its timeout to the worker", async () => {
  await using sandbox = createSandbox();
  createHistory(sandbox);
  const app = { ...sandbox.createHost(), agents: AGENTS };
  const partial = await refreshRecentHistory(app, { timeoutMs: 0 });
  assertEquals([partial.isComplete, partial.sessions], [false, []]);
  await sandbox.runSuccessfully(["worker"]);
  assertEquals(listReadIds(sandbox).length, 3);
  const complete = await refreshRecentHistory(app, { timeoutMs: 60_000 });
  assert(complete.isComplete);
  assertEquals(complete.sessions.length, 3);
});
