// Size and age limits. Files are made large with `truncate` and old with `utime`, so no test writes or waits much.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { openInbox } from "../../core/rules/inbox.ts";
import { createOtlpBackend } from "../support/otlp.ts";
import { POSIX, type Sandbox } from "../support/sandbox.ts";
import { createClaudeSession } from "../support/session.ts";
import { createConnectedSandbox, writePastSessions } from "../support/sync.ts";
import { listFiles } from "./archive.ts";
import { OPEN_SESSION_ID, restoreHome } from "./store_fixture.ts";
import { createSandbox, readTestdata } from "./testdata.ts";

const DAY_MS = 86_400_000;
const MAX_LOG_BYTES = 2 ** 20;

function setAge(path: string, ageDays: number) {
  const modifiedAt = new Date(Date.now() - ageDays * DAY_MS);
  Deno.utimeSync(path, modifiedAt, modifiedAt);
}

/** Compacts a session with the ID `new` and with backups on, and waits for the worker. */
async function requestBackup(sandbox: Sandbox) {
  sandbox.writeUserSettings({ reflect: { backup: true } });
  const session = createClaudeSession(sandbox, { id: "new" });
  session.appendUserRow("Add a test");
  await session.runHook("PreCompact", { trigger: "manual" });
  await sandbox.waitForWorker();
}

/** Returns the session IDs of the backups that remain when one is added to `backups`. */
async function listRetainedBackups(backups: { id: string; sizeBytes: number; ageDays: number }[]) {
  await using sandbox = createSandbox();
  const directory = join(sandbox.store, "backups");
  for (const { id, sizeBytes, ageDays } of backups) {
    const path = sandbox.write(join(directory, `claude-${id}.jsonl.gz`), "");
    Deno.truncateSync(path, sizeBytes);
    setAge(path, ageDays);
  }
  await requestBackup(sandbox);
  return listFiles(directory).map((name) => name.replace(/^claude-|\.jsonl\.gz$/g, ""));
}

Deno.test("backup deletes the oldest backups above 500 MB in total", POSIX, async () => {
  const retained = await listRetainedBackups([
    { id: "a", sizeBytes: 2e6, ageDays: 3 },
    { id: "b", sizeBytes: 250e6, ageDays: 2 },
    { id: "c", sizeBytes: 249e6, ageDays: 1 },
  ]);
  assertEquals(retained, ["b", "c", "new"]);
});

Deno.test("backup deletes the backups older than 30 days", POSIX, async () => {
  const retained = await listRetainedBackups([
    { id: "a", sizeBytes: 1, ageDays: 30.1 },
    { id: "b", sizeBytes: 1, ageDays: 29.9 },
  ]);
  assertEquals(retained, ["b", "new"]);
});

Deno.test("hook rotates debrief.log only above 1 MB", POSIX, async () => {
  await using sandbox = createSandbox();
  const logPath = sandbox.write(join(sandbox.store, "debrief.log"), "x".repeat(MAX_LOG_BYTES - 2) + "\n");
  sandbox.write(`${logPath}.1`, "previous log\n");
  const session = createClaudeSession(sandbox);
  await session.runHook("PreToolUse", { tool_name: "Read" });
  assertEquals(sandbox.read(`${logPath}.1`), "previous log\n");
  const fullLog = sandbox.readLog();
  await session.runHook("PreToolUse", { tool_name: "Edit" });
  assert(sandbox.read(`${logPath}.1`) === fullLog, "Expected debrief.log.1 to equal the previous debrief.log");
  assertEquals(sandbox.readLog().split("\n").length, 2);
  assertStringIncludes(sandbox.readLog(), "tool=Edit");
});

for (const [ageDays, isRetried] of [[6.9, true], [7.1, false]] as const) {
  Deno.test(`worker ${isRetried ? "retries" : "drops"} a job that has failed for ${ageDays} days`, POSIX, async () => {
    await using sandbox = createSandbox();
    // A directory at the backup's path makes the job fail.
    const backupPath = join(sandbox.store, "backups", "claude-new.jsonl.gz");
    sandbox.write(join(backupPath, "file"), "");
    await requestBackup(sandbox);
    const jobDirectory = join(sandbox.store, "jobs");
    const jobNames = listFiles(jobDirectory);
    assertEquals(jobNames.length, 1);
    for (const name of jobNames) setAge(join(jobDirectory, name), ageDays);
    await sandbox.waitForWorker();
    Deno.removeSync(backupPath, { recursive: true });
    await sandbox.waitForWorker();
    assertEquals(listFiles(join(sandbox.store, "backups")), isRetried ? ["claude-new.jsonl.gz"] : []);
  });
}

Deno.test("sync splits records into requests of less than 1 MB", POSIX, async () => {
  await using connection = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, server, backend } = connection;
  // Each tool adds data points to its session's record, which makes a record of about 200 kB.
  for (const session of writePastSessions(sandbox, 8)) {
    session.appendReply(Array.from({ length: 400 }, (_, index) => {
      return { type: "tool_use", id: `${session.id}-${index}`, name: `Tool${index}`, input: {} };
    }));
  }
  await sandbox.runSuccessfully(["sync", "--past"]);
  const sizes = server.requests.map(({ body }) => JSON.stringify(body).length);
  assert(sizes.reduce((sum, size) => sum + size) > 1e6, `Expected more than 1 MB in total, got ${sizes}`);
  assert(sizes.every((size) => size < 1e6), `Expected each request below 1 MB, got ${sizes}`);
  assertEquals(backend.totals().sessions, 8);
});

/** Restores a version 1 store as if it was last written `ageDays` ago, with sync off, and runs the maintenance. */
async function runMaintenanceAfter(sandbox: Sandbox, ageDays: number) {
  const archive = readTestdata("store_v1/codemie.txt");
  const shiftMs = Date.now() - Math.round(ageDays * DAY_MS) - Number(/"stop":(\d+)/.exec(archive)?.[1]);
  restoreHome(sandbox, "", archive.replace(/\b1799\d{9}\b/g, (time) => String(Number(time) + shiftMs)));
  for (const name of ["config.json", "allowances.json"]) Deno.removeSync(join(sandbox.store, name));
  sandbox.writeUserSettings({ feedback: { retention_days: 30 } });
  await createClaudeSession(sandbox).start();
  await sandbox.waitForWorker();
}

for (const [ageHours, isClosed] of [[11, false], [13, true]] as const) {
  Deno.test(`worker ${isClosed ? "closes" : "keeps open"} a session idle for ${ageHours} hours`, POSIX, async () => {
    await using sandbox = createSandbox();
    await runMaintenanceAfter(sandbox, ageHours / 24);
    assertEquals(Boolean((await sandbox.runJson(["status", "--session", OPEN_SESSION_ID])).ended), isClosed);
  });
}

for (const [ageDays, isKept] of [[89, true], [91, false]] as const) {
  Deno.test(`worker ${isKept ? "keeps" : "deletes"} a session's state after ${ageDays} days`, POSIX, async () => {
    await using sandbox = createSandbox();
    await runMaintenanceAfter(sandbox, ageDays);
    assertEquals(listFiles(join(sandbox.store, "sessions")).includes(`claude-${OPEN_SESSION_ID}.json`), isKept);
  });
}

Deno.test("worker deletes the temporary files older than one day", POSIX, async () => {
  await using sandbox = createSandbox();
  const paths = [0.9, 1.1].map((ageDays) => {
    const path = sandbox.write(join(sandbox.store, "ledgers", `claude-${ageDays}.json.debrief-draft`), "{");
    setAge(path, ageDays);
    return path;
  });
  await createClaudeSession(sandbox).start();
  await sandbox.waitForWorker();
  assertEquals(paths.map(sandbox.read), ["{", undefined]);
});

Deno.test("hook stores at most 500 quotes in a project and counts the rest", POSIX, async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  for (let index = 0; index < 510; index++) {
    session.appendReply();
    session.appendUserRow(`No, never import module${index} here.`);
  }
  await session.runHook("Stop");
  assertEquals((await sandbox.runJson(["reflect", "status"])).awaiting, 510);
  assertEquals(openInbox(sandbox.createHost(), sandbox.project).read().signals.length, 500);
});

Deno.test("SessionStart keeps the most repeated rule when the rules exceed the reply's length", POSIX, async () => {
  await using sandbox = createSandbox();
  const rules = Array.from({ length: 300 }, (_, index) => ({
    id: `r-${index}`,
    text: `Never import module${index} from the application layer.`,
    applied: index,
    repeats: index === 0 ? ["s-00000001"] : [],
  }));
  sandbox.write(join(sandbox.store, "rules.json"), { version: 1, rules });
  const { model } = await createClaudeSession(sandbox).start();
  assertEquals([0, 1, 299].map((index) => model.includes(`module${index} `)), [true, false, true]);
});
