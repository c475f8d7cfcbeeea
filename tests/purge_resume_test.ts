// Nothing that `purge` erased returns from the transcripts, and sync continues from what the server has.
import { assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listFilesRecursively, readText } from "../core/system/fs.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, type SimulatedSession } from "./support/session.ts";
import { createConnectedSandbox, createSyncedSession, enableSyncForAll } from "./support/sync.ts";

const readStore = (sandbox: Sandbox) => listFilesRecursively(sandbox.store, "").map(readText).join("\n");
const purgeOnFullDisk = (sandbox: Sandbox) =>
  sandbox.exec("sh", ["-c", `trap '' XFSZ; ulimit -f 0; exec "$0" purge --yes`, sandbox.binary]);

async function simulateTwoTurns(session: SimulatedSession) {
  await session.sendPrompt("Add a page", "The zebra page is done.");
  session.appendEdit("zebra.ts");
  await session.sendPrompt("No, that's wrong. Never commit to zebra.");
  await session.end();
  return session;
}

/** Asserts that a new correction in `session` is kept, and that no purged text is. */
async function assertOnlyNewQuote(sandbox: Sandbox, session: SimulatedSession, cwd = sandbox.project) {
  await session.sendPrompt("No, that's wrong. Leave the giraffe alone.");
  const outputs = [await session.compact(), await sandbox.runJson(["reflect", "digest"], { cwd })];
  for (const output of outputs) assertStringIncludes(JSON.stringify(output), "giraffe");
  assertNotMatch(JSON.stringify(outputs) + readStore(sandbox), /zebra/);
  assertEquals((await sandbox.runJson(["report"], { cwd })).totals.prompts, 1);
}

Deno.test("purge keeps old quotes out of a resumed session", async () => {
  await using sandbox = createSandbox();
  const session = await simulateTwoTurns(createClaudeSession(sandbox));
  await sandbox.runSuccessfully(["purge", "--yes"]);
  await session.start("resume");
  await assertOnlyNewQuote(sandbox, session);
});

Deno.test("a session that 0.1.0 purged restores no quote when it is resumed", async () => {
  await using sandbox = createSandbox();
  const session = await simulateTwoTurns(createClaudeSession(sandbox));
  await sandbox.runSuccessfully(["purge", "--yes"]);
  Deno.removeSync(join(sandbox.store, "purged"), { recursive: true });
  const ledgerPath = join(sandbox.store, "ledgers", `claude-${session.id}.json`);
  sandbox.write(ledgerPath, sandbox.read(ledgerPath).replace('"purged":true', '"purged":false'));
  await session.start("resume");
  await assertOnlyNewQuote(sandbox, session);
});

Deno.test("a new session whose ledger has no facts yet is not treated as purged", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow("[Debrief resume] History:\n- “Rename the zebra table.”\n[End of Debrief resume]");
  await sandbox.runSuccessfully(["report"]);
  await session.runHook("Stop");
  assertStringIncludes(await sandbox.runSuccessfully(["resume", session.id, "--print"]), "zebra");
});

Deno.test("the dashboard omits the agent's title of a purged and resumed session", async () => {
  await using sandbox = createSandbox();
  const session = await simulateTwoTurns(createClaudeSession(sandbox));
  session.appendRow({ type: "ai-title", aiTitle: "Add the zebra page" });
  await sandbox.runSuccessfully(["purge", "--yes"]);
  await session.sendPrompt("Continue");
  await sandbox.runSuccessfully(["dashboard", "--no-open"]);
  assertNotMatch(readStore(sandbox), /zebra/);
  assertEquals((await sandbox.runJson(["sessions"])).sessions.map(({ title }) => title), ["Continue"]);
});

for (const directory of ["project", "other"]) {
  Deno.test(`purge keeps copied rows out of a fork in the directory "${directory}"`, async () => {
    await using sandbox = createSandbox();
    const original = await simulateTwoTurns(createClaudeSession(sandbox));
    await sandbox.runSuccessfully(["purge", "--yes"]);
    const cwd = join(sandbox.home, directory);
    sandbox.git("init", "--quiet", cwd);
    const fork = createClaudeSession(sandbox, { cwd, start: Date.now() });
    for (const line of Deno.readTextFileSync(original.path).trim().split("\n")) {
      fork.appendRow({ ...JSON.parse(line), sessionId: fork.id, cwd });
    }
    await assertOnlyNewQuote(sandbox, fork, cwd);
  });
}

Deno.test("purge keeps old quotes out although no byte can be written", POSIX, async () => {
  await using sandbox = createSandbox();
  const { id } = await simulateTwoTurns(createClaudeSession(sandbox));
  const { code, err } = await purgeOnFullDisk(sandbox);
  assertEquals(code, 0, err);
  assertNotMatch(readStore(sandbox), /zebra/);
  await assertOnlyNewQuote(sandbox, createClaudeSession(sandbox, { id, start: Date.now(), count: 100 }));
});

Deno.test("purge erases corrupt and quarantined files of the project's sessions", async () => {
  await using sandbox = createSandbox();
  const { id } = await simulateTwoTurns(createClaudeSession(sandbox));
  for (const name of [`sessions/claude-${id}.json`, `sessions/claude-${id}.json.damaged`]) {
    sandbox.write(join(sandbox.store, name), '\0\0"quote":"zebra"');
  }
  sandbox.write(join(sandbox.store, "installs.json"), "{");
  const temporaryFile = sandbox.write(".claude/reflections/reflection-2027-01-01-0123abcd.md.7.debrief-draft", "zebra");
  await sandbox.runSuccessfully(["purge", "--yes"]);
  assertNotMatch(readStore(sandbox) + sandbox.read(temporaryFile), /zebra/);
  await sandbox.runSuccessfully(["purge", "--all", "--yes"]);
});

for (const createBackend of [createOtlpBackend, createCodemieBackend]) {
  const { name } = createBackend();

  Deno.test(`sync to ${name} continues a session's totals across purges`, async () => {
    await using connection = await enableSyncForAll<ReturnType<typeof createBackend>>(createBackend());
    const session = await simulateTwoTurns(createSyncedSession(connection.sandbox));
    for (const [index, flags] of [[], ["--all"], ["--reread"]].entries()) {
      await connection.sandbox.runSuccessfully(["purge", "--yes", ...flags]);
      assertNotMatch(readStore(connection.sandbox), /zebra/);
      await session.start("resume");
      await session.sendPrompt("Continue");
      await session.end();
      const { sessions, prompts, tokens } = connection.backend.totals();
      assertEquals([sessions, prompts, tokens.output], [1, 3 + index, 200 + 50 * index]);
    }
    if ("once" in connection.backend) assertEquals(connection.backend.metrics, connection.backend.once());
  });

  Deno.test(`sync to ${name} sends nothing for a session purged on a full disk`, POSIX, async () => {
    await using connection = await createConnectedSandbox<ReturnType<typeof createBackend>>(createBackend());
    const { id } = await simulateTwoTurns(createSyncedSession(connection.sandbox));
    assertEquals((await purgeOnFullDisk(connection.sandbox)).code, 0);
    const requestCount = connection.server.requests.length;
    const session = createSyncedSession(connection.sandbox, { id, count: 100 });
    await session.sendPrompt("Continue");
    await session.end();
    assertEquals(connection.server.requests.length, requestCount);
  });
}

Deno.test("sync sends no purged turn that was still queued", async () => {
  await using connection = await enableSyncForAll(createCodemieBackend());
  const session = createSyncedSession(connection.sandbox);
  await connection.server.down(() => simulateTwoTurns(session));
  await connection.sandbox.runSuccessfully(["purge", "--yes"]);
  await session.sendPrompt("Continue");
  await connection.sync("--past");
  assertEquals(connection.backend.entries(session.id).map(({ message }) => message), ["Continue", "Done."]);
});
