import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const CUELESS_CORRECTION = "the dropdown covers the button";
const CONCESSION = "You're right, sorry. Let me fix it.";

const runJson = async (sandbox: Sandbox, ...args: string[]) =>
  JSON.parse(await sandbox.runSuccessfully([...args, "--json"]));
const countCorrections = async (sandbox: Sandbox) => (await runJson(sandbox, "report")).totals.corrections;

function createAnsweredSession(sandbox: Sandbox) {
  const session = createClaudeSession(sandbox);
  session.appendUserRow("add a menu");
  session.appendReply("Here is the menu.");
  return session;
}

Deno.test("hooks, report and reflect scan agree on a correction whose reply is in a later read", async () => {
  await using sandbox = createSandbox();
  const session = createAnsweredSession(sandbox);
  session.appendUserRow(CUELESS_CORRECTION);
  await session.runHook("Stop");
  assertEquals(await countCorrections(sandbox), 0);
  session.appendReply(CONCESSION);
  await session.runHook("Stop");

  assertEquals(await countCorrections(sandbox), 1);
  const { signals } = await runJson(sandbox, "reflect", "scan", session.path);
  const { quotes } = JSON.parse(sandbox.read(join(sandbox.store, "sessions", `claude-${session.id}.json`)) ?? "");
  for (const list of [signals, quotes]) {
    assertEquals(list.map(({ id, quote }) => [id, quote]), [[`${session.id}-3`, CUELESS_CORRECTION]]);
  }
});

Deno.test("PreCompact hook quotes a correction that has no reply", async () => {
  await using sandbox = createSandbox();
  const session = createAnsweredSession(sandbox);
  session.appendUserRow("the menu is still broken");
  assertStringIncludes((await session.compact()).model, "the menu is still broken");
});

Deno.test("report recounts the corrections in a ledger from an older classifier", async () => {
  await using sandbox = createSandbox();
  const session = createAnsweredSession(sandbox);
  session.appendUserRow(CUELESS_CORRECTION);
  session.appendReply(CONCESSION);
  const expected = (await runJson(sandbox, "report")).totals;
  assertEquals(expected.corrections, 1);

  const ledgerPath = join(sandbox.store, "ledgers", `claude-${session.id}.json`);
  const ledger = JSON.parse(sandbox.read(ledgerPath) ?? "");
  assert(ledger.cursors[session.path].parserState.revision-- > 0);
  ledger.facts = ledger.facts.filter(([kind]) => kind !== "correction");
  sandbox.write(ledgerPath, ledger);
  Deno.removeSync(join(sandbox.store, "index.json"));
  assertEquals((await runJson(sandbox, "report")).totals, expected);
});
