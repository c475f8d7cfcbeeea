import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { basename, join, relative } from "@std/path";
import * as fc from "fast-check";
import { getOriginalFacts, type Ledger } from "../core/history/ledger.ts";
import { refreshHistory } from "../core/history/refresh.ts";
import { buildReport } from "../core/history/report.ts";
import { listFilesRecursively, removePath } from "../core/system/fs.ts";
import { AGENTS } from "../hooks/registry.ts";
import { ROOT } from "../tools/provide.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const TESTDATA = join(ROOT, "tests", "testdata");
const TRANSCRIPT_DIRS = { claude: ".claude/projects", codex: ".codex/sessions", pi: ".pi/agent/sessions" };

async function getTotals(sandbox: Sandbox) {
  const { sessions, errors } = await refreshHistory({ ...sandbox.createHost(), agents: AGENTS });
  assertEquals(errors, []);
  return buildReport(sessions, "day").totals;
}

async function getCounts(sandbox: Sandbox) {
  const { prompts, corrections, tool_calls, tool_failures, lines_added, tokens } = await getTotals(sandbox);
  return { prompts, corrections, tool_calls, tool_failures, lines_added, output: tokens.output };
}

function createSession(sandbox: Sandbox, promptCount: number, options = {}) {
  const session = createClaudeSession(sandbox, options);
  for (let index = 0; index < promptCount; index++) {
    session.appendUserRow(`add page ${index}`);
    session.appendReply();
  }
  return session;
}

const getLedgerPath = (sandbox: Sandbox, id: string) => join(sandbox.store, "ledgers", `claude-${id}.json`);

for (const agent of AGENTS.filter(({ name }) => name in TRANSCRIPT_DIRS)) {
  Deno.test(`refreshHistory keeps the totals of recorded ${agent.name} transcripts for any split into reads`, async () => {
    await using sandbox = createSandbox();
    const source = join(TESTDATA, "transcripts", agent.name);
    const directory = join(sandbox.home, TRANSCRIPT_DIRS[agent.name]);
    const files = listFilesRecursively(source, ".jsonl").sort().map((path) => ({
      path: join(directory, "project", relative(source, path)),
      text: Deno.readTextFileSync(path),
    }));
    const writeAll = () => files.forEach(({ path, text }) => sandbox.write(path, text));
    writeAll();
    const expected = await getTotals(sandbox);
    assert(expected.prompts > 0 && expected.tool_calls > 0 && expected.tokens.output > 0);

    const writes = fc.array(fc.tuple(fc.nat(files.length - 1), fc.nat(15_000), fc.boolean()), { maxLength: 10 });
    await fc.assert(
      fc.asyncProperty(writes, async (writes) => {
        for (const path of [sandbox.store, directory]) removePath(path);
        const lengths = files.map(() => 0);
        for (const [index, addedLength, endsAtRow] of writes) {
          const { path = "", text = "" } = files[index] ?? {};
          const length = (lengths[index] ?? 0) + addedLength;
          lengths[index] = endsAtRow ? text.indexOf("\n", length) + 1 || text.length : length;
          sandbox.write(path, text.slice(0, lengths[index]));
          await getTotals(sandbox);
        }
        writeAll();
        await getTotals(sandbox);
        for (const path of [join(sandbox.store, "index.json"), directory]) removePath(path);
        assertEquals(await getTotals(sandbox), expected);
      }),
      { seed: 1, numRuns: 20 },
    );
  });
}

Deno.test("refreshHistory saves a ledger whose transcript grew by rows with equal suffixes", async () => {
  await using sandbox = createSandbox();
  const session = createSession(sandbox, 2);
  await getTotals(sandbox);
  session.appendUserRow("add a form");
  session.appendReply();
  await getTotals(sandbox);
  removePath(session.path);
  assertEquals((await getTotals(sandbox)).prompts, 3);
});

Deno.test("refreshHistory rereads a transcript whose last row was replaced by one of equal length", async () => {
  await using sandbox = createSandbox();
  const session = createSession(sandbox, 5);
  const { uuid } = session.appendUserRow("add a form");
  await getTotals(sandbox);
  sandbox.write(
    session.path,
    sandbox.read(session.path)?.replace(`"uuid":"${uuid}"`, `"uuid":"${uuid.slice(0, -1)}x"`),
  );
  session.appendReply();
  assertEquals((await getTotals(sandbox)).prompts, 7);
});

for (const [damage, content] of [["truncated", '{"version":1,"key":'], ["empty", ""], ["deleted", undefined]]) {
  Deno.test(`refreshHistory rebuilds a fork's ${damage} ledger without its copies`, async () => {
    await using sandbox = createSandbox();
    const original = createSession(sandbox, 3, { start: Date.now() - 7_200_000 });
    const fork = createClaudeSession(sandbox);
    fork.appendRow({ type: "queue-operation", cwd: undefined });
    const copiedRows = sandbox.read(original.path)?.replaceAll(
      `"sessionId":"${original.id}"`,
      `"sessionId":"${fork.id}"`,
    );
    sandbox.write(fork.path, `${sandbox.read(fork.path)}${copiedRows}`);
    fork.appendUserRow("go another way");
    assertEquals((await getTotals(sandbox)).prompts, 4);
    if (content === undefined) removePath(getLedgerPath(sandbox, fork.id));
    else sandbox.write(getLedgerPath(sandbox, fork.id), content);
    assertEquals((await getTotals(sandbox)).prompts, 4);
    removePath(fork.path);
    assertEquals((await getTotals(sandbox)).prompts, 4);
  });
}

Deno.test("report names an empty ledger whose transcript is deleted", async () => {
  await using sandbox = createSandbox();
  const session = createSession(sandbox, 1);
  await getTotals(sandbox);
  removePath(session.path);
  const path = sandbox.write(getLedgerPath(sandbox, session.id), "");
  const { code, err } = await sandbox.run(["report"]);
  assertEquals(code, 0);
  assertStringIncludes(err, path);
});

Deno.test("reflect status names an empty rules.json", async () => {
  await using sandbox = createSandbox();
  const path = sandbox.write(join(sandbox.store, "rules.json"), "");
  assertStringIncludes((await sandbox.run(["reflect", "status"])).err, `${path}: expected JSON, got an empty file`);
});

// Root ignores file modes, so these paths fail through a symlink loop or a wrong file type.
const PATH_FAULTS: Record<string, (sandbox: Sandbox) => string> = {
  "an unreadable transcript": (sandbox) =>
    createSymlinkLoop(join(sandbox.home, ".claude", "projects", "project", "x.jsonl")),
  "an unreadable directory": (sandbox) => createSymlinkLoop(join(sandbox.home, ".codex")),
  "a ledger of a newer version": (sandbox) =>
    sandbox.write(getLedgerPath(sandbox, createSession(sandbox, 1).id), { version: 99 }),
  "an unwritable ledger directory": (sandbox) => sandbox.write(join(sandbox.store, "ledgers"), ""),
  "an unwritable index": (sandbox) => join(sandbox.write(join(sandbox.store, "index.json", "file"), ""), ".."),
};

function createSymlinkLoop(path: string) {
  Deno.symlinkSync(path, path);
  return path;
}

for (const [fault, createFault] of Object.entries(PATH_FAULTS)) {
  Deno.test(`report names ${fault} and counts the other sessions`, POSIX, async () => {
    await using sandbox = createSandbox();
    createSession(sandbox, 2);
    const path = createFault(sandbox);
    for (let run = 0; run < 2; run++) {
      const { code, out, err } = await sandbox.run(["report", "--json"]);
      assertEquals([code, JSON.parse(out || "{}").totals?.prompts], [0, 2], err);
      assertStringIncludes(err, path);
    }
    assertEquals((await sandbox.runJson(["status"])).prompts, 2);
  });
}

Deno.test("report counts a session whose cwd is inaccessible", POSIX, async () => {
  await using sandbox = createSandbox();
  createSession(sandbox, 2, { cwd: join(createSymlinkLoop(join(sandbox.home, "loop")), "app") });
  assertEquals((await sandbox.runJson(["report", "--all-projects"])).totals.prompts, 2);
});

// `migrated` is the output of `codex migrate-rollouts --apply` 0.177.4 for `legacy`. Debrief 0.1.0 wrote `ledgers`.
const MIGRATION = join(TESTDATA, "codex_migration");
const CODEX_COUNTS = { prompts: 3, corrections: 1, tool_calls: 5, tool_failures: 2, lines_added: 2, output: 30 };
const getRolloutPath = (sandbox: Sandbox, name: string) => join(sandbox.home, ".codex", "sessions", name);

function writeRollouts(sandbox: Sandbox, format: string) {
  for (const path of listFilesRecursively(join(MIGRATION, format), ".jsonl")) {
    sandbox.write(getRolloutPath(sandbox, basename(path)), Deno.readTextFileSync(path));
  }
}

function writeReleasedLedgers(sandbox: Sandbox, state: string): Ledger[] {
  return listFilesRecursively(join(MIGRATION, "ledgers", state), ".json").sort().map((path) => {
    const ledger = JSON.parse(Deno.readTextFileSync(path));
    const cursors = Object.entries(ledger.cursors).map(([name, cursor]) => [getRolloutPath(sandbox, name), cursor]);
    sandbox.write(join(sandbox.store, "ledgers", basename(path)), { ...ledger, cursors: Object.fromEntries(cursors) });
    return ledger;
  });
}

const readStoredLedger = (sandbox: Sandbox, { key }: Ledger): Ledger =>
  JSON.parse(sandbox.read(join(sandbox.store, "ledgers", `${key}.json`)) ?? "");

Deno.test("refreshHistory gives equal totals before and after a Codex migration", async () => {
  await using sandbox = createSandbox();
  writeRollouts(sandbox, "legacy");
  assertEquals(await getCounts(sandbox), CODEX_COUNTS);
  const expected = await getTotals(sandbox);
  writeRollouts(sandbox, "migrated");
  assertEquals(await getTotals(sandbox), expected);
  removePath(sandbox.store);
  assertEquals(await getTotals(sandbox), expected);
});

/** Runs the Stop hook on the original rollout, and returns the session's state and its path. */
async function runCodexStopHook(sandbox: Sandbox) {
  const transcript_path = getRolloutPath(sandbox, "original.jsonl");
  const stdin = JSON.stringify({ hook_event_name: "Stop", session_id: "s1", transcript_path, cwd: sandbox.project });
  await sandbox.runSuccessfully(["hook", "--agent", "codex"], { stdin });
  await sandbox.waitForWorker();
  const path = join(sandbox.store, "sessions", "codex-s1.json");
  return { path, session: JSON.parse(sandbox.read(path) ?? "") };
}

Deno.test("Stop hook counts a Codex prompt once across a migration", async () => {
  await using sandbox = createSandbox();
  for (const format of ["legacy", "migrated"]) {
    writeRollouts(sandbox, format);
    assertEquals((await runCodexStopHook(sandbox)).session.prompts.rows.length, 2);
  }
});

Deno.test("Stop hook repairs a prompt count that an older parser doubled", async () => {
  await using sandbox = createSandbox();
  writeRollouts(sandbox, "migrated");
  const { path, session } = await runCodexStopHook(sandbox);
  const expected = session.prompts.rows;
  delete session.cursor.parserState.revision;
  sandbox.write(path, { ...session, prompts: { ...session.prompts, rows: [...expected, 1, 2] } });
  assertEquals((await runCodexStopHook(sandbox)).session.prompts.rows, expected);
});

for (const [state = "", format = ""] of [["legacy", "legacy"], ["legacy", "migrated"], ["doubled", "migrated"]]) {
  Deno.test(`refreshHistory repairs a ${state} ledger in place from a ${format} rollout`, async () => {
    await using sandbox = createSandbox();
    writeRollouts(sandbox, format);
    const ledgers = writeReleasedLedgers(sandbox, state);
    assertEquals(await getCounts(sandbox), CODEX_COUNTS);
    // Sync has sent the facts before a stored index, so a repair must not append any of them again.
    for (const ledger of ledgers) assertEquals(readStoredLedger(sandbox, ledger).facts.length, ledger.facts.length);
  });
}

for (const format of ["legacy", "migrated"]) {
  Deno.test(`refreshHistory restores no purged fact from a ${format} rollout`, async () => {
    await using sandbox = createSandbox();
    writeRollouts(sandbox, format);
    writeReleasedLedgers(sandbox, "purged");
    assertEquals(Object.values(await getCounts(sandbox)), [0, 0, 0, 0, 0, 0]);
  });
}

Deno.test("refreshHistory keeps an outdated ledger whose rollout is deleted", async () => {
  await using sandbox = createSandbox();
  const ledgers = writeReleasedLedgers(sandbox, "legacy");
  assertEquals((await getTotals(sandbox)).prompts, 3);
  for (const ledger of ledgers) assertEquals(getOriginalFacts(readStoredLedger(sandbox, ledger)), ledger.facts);
});

Deno.test("refreshHistory keeps the facts of truncated rows when it repairs a ledger", async () => {
  await using sandbox = createSandbox();
  writeRollouts(sandbox, "migrated");
  writeReleasedLedgers(sandbox, "legacy");
  const path = getRolloutPath(sandbox, "original.jsonl");
  sandbox.write(path, sandbox.read(path)?.split("\n").slice(0, -8).join("\n"));
  assertEquals(await getCounts(sandbox), CODEX_COUNTS);
});
