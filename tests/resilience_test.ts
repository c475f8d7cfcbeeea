// An unreadable path, a corrupt file or an unwritable store fails alone.
import { assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { applyRetention } from "../core/jobs/retention.ts";
import { getProjectDir } from "../core/projects/registry.ts";
import { listFilesRecursively, readText } from "../core/system/fs.ts";
import { appendChecksum } from "../core/util/checksum.ts";
import { DAY_MS } from "../core/util/time.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { countOccurrences, createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, parseHookResponse } from "./support/session.ts";
import { createConnectedSandbox, writePastSessions } from "./support/sync.ts";

const readStore = (sandbox: Sandbox) => listFilesRecursively(sandbox.store, "").map(readText).join("\n");

/** Runs Debrief after `chmod -R MODE PATH`, without the capabilities by which root bypasses file modes. */
async function runWithMode(sandbox: Sandbox, mode: string, path: string, args: string[], stdin?: string) {
  await sandbox.exec("chmod", ["-R", mode, path]);
  try {
    if (Deno.uid() !== 0) return await sandbox.run(args, { stdin });
    return await sandbox.exec("setpriv", ["--bounding-set=-all", "--inh-caps=-all", sandbox.binary, ...args], {
      stdin,
    });
  } finally {
    await sandbox.exec("chmod", ["-R", "u+rwX", path]);
  }
}

const runOnFullDisk = (sandbox: Sandbox, args: string[], stdin?: string) =>
  sandbox.exec("sh", ["-c", `trap '' XFSZ; ulimit -f 0; exec "$0" "$@"`, sandbox.binary, ...args], { stdin });

async function simulateCorrection(sandbox: Sandbox, ageDays = 0) {
  const session = createClaudeSession(sandbox, { start: Date.now() - ageDays * DAY_MS - 60_000 });
  await session.sendPrompt("Add a page");
  await session.sendPrompt("No, that's wrong. Never commit to zebra.");
  return session;
}

const STORE_FAILURES: Record<string, typeof runOnFullDisk> = {
  "a read-only store": (sandbox, args, stdin) => runWithMode(sandbox, "a-w", sandbox.store, args, stdin),
  "a full disk": runOnFullDisk,
  "unreadable session states": (sandbox, args, stdin) =>
    runWithMode(sandbox, "0", join(sandbox.store, "sessions"), args, stdin),
  "unreadable locks": (sandbox, args, stdin) => runWithMode(sandbox, "0", join(sandbox.store, "locks"), args, stdin),
  "unreadable transcripts": (sandbox, args, stdin) =>
    runWithMode(sandbox, "0", join(sandbox.home, ".claude"), args, stdin),
};

for (const [failure, run] of Object.entries(STORE_FAILURES)) {
  Deno.test(`SessionStart hook delivers rules with ${failure}`, POSIX, async () => {
    await using sandbox = createSandbox();
    const { id, path } = await simulateCorrection(sandbox);
    const { added } = await sandbox.runJson(["reflect", "propose"], { stdin: "proposals:\n  - rule: Use pnpm.\n" });
    await sandbox.runSuccessfully(["reflect", "apply", added[0].id]);
    for (const source of ["startup", "compact"]) {
      const payload = { hook_event_name: "SessionStart", session_id: id, transcript_path: path, source };
      const { code, out } = await run(sandbox, ["hook"], JSON.stringify({ ...payload, cwd: sandbox.project }));
      assertEquals(code, 0);
      assertStringIncludes(parseHookResponse(out).model, "Use pnpm.");
    }
  });

  Deno.test(`status counts prompts with ${failure}`, POSIX, async () => {
    await using sandbox = createSandbox();
    await simulateCorrection(sandbox);
    await sandbox.runSuccessfully(["report"]);
    const { code, out, err } = await run(sandbox, ["status", "--json"]);
    assertEquals(code, 0, err);
    assertEquals(JSON.parse(out).prompts, 2);
  });
}

Deno.test("purge names an unreadable transcript directory and erases the rest", POSIX, async () => {
  await using sandbox = createSandbox();
  await simulateCorrection(sandbox);
  const directory = join(sandbox.home, ".claude", "projects", "locked");
  Deno.mkdirSync(directory);
  const { code, err } = await runWithMode(sandbox, "0", directory, ["purge", "--yes"]);
  assertEquals(code, 0, err);
  assertStringIncludes(err, directory);
  assertNotMatch(readStore(sandbox), /zebra/);
});

Deno.test("purge exits with 1 and names a file that it cannot delete", POSIX, async () => {
  await using sandbox = createSandbox();
  const { id } = await simulateCorrection(sandbox);
  const { code, err } = await runWithMode(sandbox, "a-w", join(sandbox.store, "sessions"), ["purge", "--yes"]);
  assertEquals([code, sandbox.read(join(getProjectDir(sandbox.createHost(), sandbox.project), "inbox.json"))], [
    1,
    undefined,
  ]);
  assertStringIncludes(err, `claude-${id}.json`);
});

Deno.test("sync sends no increment that it cannot mark as sent", POSIX, async () => {
  await using connection = await createConnectedSandbox(createCodemieBackend());
  writePastSessions(connection.sandbox, 1);
  await connection.server.down(() => connection.sync("--past"));
  assertEquals((await runOnFullDisk(connection.sandbox, ["sync"])).code, 1);
  await connection.sync();
  assertEquals([connection.backend.totals().prompts, connection.backend.metrics], [1, connection.backend.once()]);
});

for (const name of ["allowances.json", "index.json", "sessions/claude-ID.json", "PROJECT/inbox.json", "PROJECT/root"]) {
  Deno.test(`retention deletes expired quotes with ${name} truncated`, async () => {
    await using sandbox = createSandbox();
    const { id } = await simulateCorrection(sandbox, 100);
    const path = join(sandbox.store, name.replace("ID", id))
      .replace(join(sandbox.store, "PROJECT"), getProjectDir(sandbox.createHost(), sandbox.project));
    sandbox.write(path, sandbox.read(path)?.slice(0, -5) ?? '{"version"');
    assertStringIncludes(readStore(sandbox), "zebra");
    await createClaudeSession(sandbox).start();
    await sandbox.waitForWorker();
    assertNotMatch(readStore(sandbox), /zebra/);
  });
}

Deno.test("retention keeps a quarantined file until its quotes expire", async () => {
  await using sandbox = createSandbox();
  const { id } = await simulateCorrection(sandbox);
  const path = join(sandbox.store, "sessions", `claude-${id}.json`);
  sandbox.write(path, sandbox.read(path)?.slice(0, -5));
  const ledgerPath = sandbox.write(join(sandbox.store, "ledgers", "claude-old.json.damaged"), "{");
  await applyRetention(sandbox.createHost());
  assertStringIncludes(sandbox.read(`${path}.damaged`) ?? "", "zebra");
  await applyRetention(sandbox.createHost(() => Date.now() + 91 * DAY_MS));
  assertEquals([sandbox.read(`${path}.damaged`), sandbox.read(ledgerPath)], [undefined, "{"]);
});

Deno.test("retention deletes expired reflections beside an unreadable one", POSIX, async () => {
  await using sandbox = createSandbox();
  const { id } = await simulateCorrection(sandbox);
  const [unreadablePath = ""] = ["00000001.md", "00000002.md", "00000003.md.7.debrief-draft"].map((suffix) =>
    sandbox.write(`.claude/reflections/reflection-2020-01-01-${suffix}`, appendChecksum("zebra"))
  );
  await sandbox.waitForWorker();
  sandbox.write(join(sandbox.store, "jobs", `sweep@claude-${id}`), "");
  await runWithMode(sandbox, "0", unreadablePath, ["worker"]);
  assertEquals(listFilesRecursively(join(sandbox.project, ".claude", "reflections"), ""), [unreadablePath]);
  assertStringIncludes(sandbox.readLog(), unreadablePath);
});

Deno.test("rules commands leave the instruction file unchanged if the store is read-only", POSIX, async () => {
  await using sandbox = createSandbox();
  const personal = await sandbox.runJson(["rules", "add", "Use tabs."]);
  const shared = await sandbox.runJson(["rules", "add", "Use pnpm.", "--file", "AGENTS.md"]);
  const expected = sandbox.read("AGENTS.md");
  const commands = [["add", "Use Deno.", "--shared"], ["share", personal.id], ["edit", shared.id, "Use Bun."], [
    "remove",
    shared.id,
  ]];
  for (const args of commands) {
    const { code, err } = await runWithMode(sandbox, "a-w", sandbox.store, ["rules", ...args]);
    assertEquals([code, sandbox.read("AGENTS.md"), sandbox.read("CLAUDE.md")], [1, expected, undefined]);
    assertStringIncludes(err, sandbox.store);
  }
});

Deno.test("commands that show a cost name an invalid custom price once", POSIX, async () => {
  await using sandbox = createSandbox();
  const { id } = await simulateCorrection(sandbox);
  const prices = { zebra: { input: 1, output: 1, cache_write: "n/a", cache_read: 1 } };
  for (const [config, cause] of [[{ prices }, "zebra.cache_write"], ["{", "Cannot parse"]] as const) {
    sandbox.write(join(sandbox.store, "config.json"), config);
    for (const args of [["report"], ["sessions"], ["show", id], ["status"]]) {
      const { code, err } = await sandbox.run(args);
      assertEquals([args, code, countOccurrences(err, cause)], [args, 0, 1]);
    }
  }
});
