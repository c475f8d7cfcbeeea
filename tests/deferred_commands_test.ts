import { assertEquals } from "@std/assert";
import { ingestTranscriptsAsync } from "../core/history/ingest.ts";
import { readLedger } from "../core/history/ledger.ts";
import { getSessionKey } from "../core/sessions/state.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const EXPECTED_COUNTS = { "git status": 2, "npm run lint": 1 };

function createShellSession(sandbox: Sandbox, output = "") {
  const session = createClaudeSession(sandbox);
  for (const command of ["git status; npm run lint", "git status"]) {
    session.appendToolCall("Bash", { input: { command }, output });
  }
  return session;
}

async function ingestWithoutNames(sandbox: Sandbox, path: string) {
  const app = { ...sandbox.createHost(), agents: AGENTS };
  await ingestTranscriptsAsync(app, [{ agent: "claude", path }], undefined, { defersCommands: true });
}

async function countCommands(sandbox: Sandbox) {
  const { rows } = await sandbox.runJson(["report", "--by", "command"]);
  return Object.fromEntries(rows.map((row: Record<string, unknown>) => [row.key, row.tool_calls]));
}

Deno.test("report leaves the command names of a large backlog to the worker", async () => {
  await using sandbox = createSandbox();
  const { path } = createShellSession(sandbox, "x".repeat(25 << 20));
  assertEquals((await sandbox.runJson(["report"])).totals.tool_calls, 2);
  await sandbox.runSuccessfully(["worker"]);
  Deno.removeSync(path);
  assertEquals(await countCommands(sandbox), EXPECTED_COUNTS);
});

Deno.test("report --by command names deferred commands without the worker", async () => {
  await using sandbox = createSandbox();
  await ingestWithoutNames(sandbox, createShellSession(sandbox).path);
  assertEquals(await countCommands(sandbox), EXPECTED_COUNTS);
});

Deno.test("only a command that displays command names waits for them", async () => {
  await using sandbox = createSandbox();
  const { id, path } = createShellSession(sandbox);
  await ingestWithoutNames(sandbox, path);
  const isDeferred = () => readLedger(sandbox.createHost(), getSessionKey("claude", id)).hasDeferredCommands;
  for (const args of [["sessions"], ["search", "lint"], ["show", id], ["corrections"], ["projects"], ["rules"]]) {
    await sandbox.runSuccessfully(args);
    assertEquals(isDeferred(), true, args[0]);
  }
  await sandbox.runSuccessfully(["dashboard", "--no-open"]);
  assertEquals(isDeferred(), undefined);
});

Deno.test("report --by command counts deferred calls of a deleted transcript as (other)", async () => {
  await using sandbox = createSandbox();
  const { path } = createShellSession(sandbox);
  await ingestWithoutNames(sandbox, path);
  Deno.removeSync(path);
  assertEquals(await countCommands(sandbox), { "(other)": 2 });
});
