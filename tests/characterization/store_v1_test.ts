// The stores under testdata/store_v1 were written by version 0.1.0 (see generate_store.ts). Never regenerate them.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createCodemieBackend } from "../support/codemie.ts";
import { PAIN, SUBMISSION } from "../support/feedback.ts";
import { createOtlpBackend } from "../support/otlp.ts";
import { POSIX, type Sandbox } from "../support/sandbox.ts";
import { createClaudeSession } from "../support/session.ts";
import { type Backend, startSyncServer } from "../support/sync_server.ts";
import { listFiles } from "./archive.ts";
import { collectOutputs, OPEN_SESSION_ID, restoreHome, USER_NOTE } from "./store_fixture.ts";
import { assertContainsValues, createSandbox, loadRecording, readTestdata, RECORDED_TOTALS } from "./testdata.ts";

const QUEUED_SESSION_ID = "00000000-0000-4000-8000-000000000004";
const REFUSED_SESSION_ID = "00000000-0000-4000-8000-000000000005";
const readExpected = (name = "otlp") => JSON.parse(readTestdata(`store_v1/${name}.expected.json`));

/** Restores the store that syncs to `backend`. Disposal asserts that no file was quarantined and no failure logged. */
function restoreStore<B extends Backend>(backend: B) {
  const [sandbox, server] = [createSandbox(), startSyncServer(backend)];
  restoreHome(sandbox, server.url, readTestdata(`store_v1/${backend.name}.txt`));
  return {
    sandbox,
    backend,
    async [Symbol.asyncDispose]() {
      await using _server = server;
      await using _sandbox = sandbox;
      await sandbox.waitForWorker();
      assertEquals(listFiles(sandbox.home).filter((path) => path.includes(".damaged")), []);
      assertNotMatch(sandbox.readLog(), /\[Failure\]/);
      assertEquals(server.malformed, []);
    },
  };
}

const resumeOpenSession = (sandbox: Sandbox) =>
  createClaudeSession(sandbox, { id: OPEN_SESSION_ID, count: 100, start: Date.now(), stepMs: 1, installed: true });

/** Returns the sum of `getValue` over the rows that version 0.1.0 reported for `sessionIds`. */
// deno-lint-ignore no-explicit-any
function sumExpected(name: string, sessionIds: string[], getValue: (row: any) => number) {
  const { rows } = readExpected(name)["report --by session"];
  return sessionIds.reduce((sum, id) => sum + getValue(rows.find(({ key }: { key: string }) => key === id)), 0);
}

Deno.test("version 1 store: commands print the values that version 0.1.0 printed", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  assertContainsValues(await collectOutputs(store.sandbox, Object.keys(readExpected())), readExpected());
});

Deno.test("version 1 store: report needs neither the index nor any transcript", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  for (const path of [".debrief/index.json", ".claude/projects", ".codex/sessions", ".pi/agent/sessions"]) {
    Deno.removeSync(join(store.sandbox.home, path), { recursive: true });
  }
  const commandLine = "report --by session";
  assertContainsValues((await collectOutputs(store.sandbox, [commandLine]))[commandLine], readExpected()[commandLine]);
});

Deno.test("version 1 store: SessionStart delivers the personal rules", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const { model } = await createClaudeSession(store.sandbox, { installed: true }).start();
  assertStringIncludes(model, "Never commit to main.");
  assertStringIncludes(model, "Answer in English.");
  assertNotMatch(model, /Run the linter|Indent with spaces|Write no comments/);
});

Deno.test("version 1 store: SessionStart shows the stored notice", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  assertStringIncludes((await createClaudeSession(store.sandbox).start()).user, "feedback-2027-01-07.md");
});

Deno.test("version 1 store: a resumed session gets its pending reminder once", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const session = resumeOpenSession(store.sandbox);
  const reminder = await session.sendPrompt("Add a migration");
  assertStringIncludes(reminder, "/debrief");
  assertMatch(reminder, /\b3\b/);
  assertEquals(await session.sendPrompt("Add a seed file"), "");
});

Deno.test("version 1 store: a resumed session continues its counts", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const session = resumeOpenSession(store.sandbox);
  await session.start("resume");
  session.appendEdit(join(store.sandbox.project, "app.ts"));
  await session.sendPrompt("Add a migration");
  assertContainsValues(await store.sandbox.runJson(["status", "--session", session.id]), {
    prompts: 4,
    tool_calls: 3,
    corrections: 1,
    files: 1,
    next_reminder_at: 6,
  });
});

Deno.test("version 1 store: the handover has a quote from before the upgrade", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const { model } = await resumeOpenSession(store.sandbox).compact();
  assertStringIncludes(model, "never mock the database in tests");
});

for (const agent of ["codex", "pi"] as const) {
  Deno.test(`version 1 store: a ${agent} session that continues counts each row once`, POSIX, async () => {
    await using store = restoreStore(createOtlpBackend());
    const recording = loadRecording(store.sandbox, agent);
    await recording.playEvents(recording.compactionIndex);
    const status = await store.sandbox.runJson(["status", "--session", recording.sessionId]);
    assertContainsValues(status, RECORDED_TOTALS[agent]);
  });
}

Deno.test("version 1 store: status uses the learned compaction threshold", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  assertEquals((await store.sandbox.runJson(["status", "--session", OPEN_SESSION_ID])).context.compacts_at, 150_000);
});

Deno.test("version 1 store: reflect apply accepts a stored proposal", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  await store.sandbox.runSuccessfully(["reflect", "apply", readExpected()["reflect review"].proposals[0].id]);
  assertStringIncludes((await createClaudeSession(store.sandbox).start()).model, "Indent with spaces.");
});

Deno.test("version 1 store: reflect digest lists unreviewed signals and rejected proposals", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const digest = await store.sandbox.runSuccessfully(["reflect", "digest"]);
  for (const text of ["never mock the database", "Always use pnpm", "Write no comments."]) {
    assertStringIncludes(digest, text);
  }
});

Deno.test("version 1 store: reflect undo removes a shared rule from its instruction file", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  assertStringIncludes(store.sandbox.read("CLAUDE.md") ?? "", "Run the linter first.");
  await store.sandbox.runSuccessfully(["reflect", "undo", "r-7fa01c13"]);
  assertNotMatch(store.sandbox.read("CLAUDE.md") ?? "", /Run the linter/);
});

Deno.test("version 1 store: rewriting a feedback file keeps the note and duplicates no line", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const path = ".debrief/feedback/feedback-2027-01-07.md";
  const before = store.sandbox.read(path) ?? "";
  // The session's last activity was on that day, so ending it adds to that day's file.
  await resumeOpenSession(store.sandbox).end();
  const after = store.sandbox.read(path) ?? "";
  assertEquals([before, after].map((text) => text.match(/^\| Claude Code /gm)?.length), [2, 3]);
  const lines = after.split("\n");
  for (const line of [USER_NOTE, `### ${PAIN}`, "## Summary", "## Tools", "## Notes"]) {
    assertEquals(lines.filter((other) => other === line), [line]);
  }
  assertEquals(after.match(/^- \d+ sessions?,/gm), ["- 3 sessions,"]);
});

Deno.test("version 1 store: feedback add accepts a stored session", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const stdin = SUBMISSION.replace(PAIN, "Searches timed out in large directories.");
  await store.sandbox.runSuccessfully(["feedback", "add"], { stdin, env: { CLAUDE_CODE_SESSION_ID: OPEN_SESSION_ID } });
  const { files } = await store.sandbox.runJson(["feedback", "list"]);
  assertEquals(files.reduce((sum: number, file: { pain_points: number }) => sum + file.pain_points, 0), 2);
});

for (const createBackend of [createOtlpBackend, createCodemieBackend]) {
  const { name } = createBackend();
  const assertReceived = (totals: object, sessionIds: string[]) =>
    assertContainsValues(totals, {
      sessions: sessionIds.length,
      prompts: sumExpected(name, sessionIds, (row) => row.prompts),
      tokens: { output: sumExpected(name, sessionIds, (row) => row.tokens.output) },
    });

  Deno.test(`version 1 store: sync sends only the queued ${name} records`, POSIX, async () => {
    await using store = restoreStore(createBackend());
    await store.sandbox.runSuccessfully(["sync"]);
    assertReceived(store.backend.totals(), [QUEUED_SESSION_ID, OPEN_SESSION_ID]);
    assertEquals(
      await store.sandbox.runSuccessfully(["sync", "--dry-run", "--json"]).then((stdout) => stdout.trim()),
      "",
    );
  });

  Deno.test(`version 1 store: sync --refused also sends the refused ${name} records`, POSIX, async () => {
    await using store = restoreStore(createBackend());
    await store.sandbox.runSuccessfully(["sync", "--refused"]);
    assertReceived(store.backend.totals(), [QUEUED_SESSION_ID, OPEN_SESSION_ID, REFUSED_SESSION_ID]);
  });
}

Deno.test("version 1 store: init keeps the approved fields of Codex hooks", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  // Outside Windows, an approval does not cover `commandWindows`.
  const readHooks = () =>
    JSON.parse(
      store.sandbox.read(".codex/hooks.json") ?? "",
      (key, value) => key === "commandWindows" ? undefined : value,
    ).hooks;
  const approvedHooks = readHooks();
  await store.sandbox.runSuccessfully(["init", "--codex", "--yes"]);
  const { SubagentStart, ...existingHooks } = readHooks();
  assertEquals([existingHooks, SubagentStart.length], [approvedHooks, 1]);
});

Deno.test("version 1 store: init leaves the Pi extension unchanged", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const before = store.sandbox.read(".pi/extensions/debrief.ts");
  await store.sandbox.runSuccessfully(["init", "--pi", "--yes"]);
  assertEquals(store.sandbox.read(".pi/extensions/debrief.ts"), before);
});

Deno.test("version 1 store: uninstall --all removes exactly what was installed", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const { sandbox } = store;
  const isInstalled = (path: string) => /^\.(claude\/skills|codex|pi|debrief\/claude-templates)\//.test(path);
  const before = listFiles(sandbox.project);
  assert(before.some(isInstalled));
  await sandbox.runSuccessfully(["uninstall", "--all"]);
  assertEquals(listFiles(sandbox.project), before.filter((path) => !isInstalled(path)));
  assertEquals(listFiles(sandbox.store).filter((path) => path.startsWith("claude-plugin/")), []);
  const settings = JSON.parse(sandbox.read(".claude/settings.local.json") ?? "");
  assertEquals(settings, { permissions: { allow: ["Bash(ls *)"] } });
  assertNotMatch(sandbox.read(".git/info/exclude") ?? "", /debrief/);
});

Deno.test("version 1 store: purge leaves no quote in the store", POSIX, async () => {
  await using store = restoreStore(createOtlpBackend());
  const { sandbox } = store;
  const findQuotes = () =>
    listFiles(sandbox.store).filter((path) =>
      path.startsWith("backups/") || /never mock|Always use pnpm/.test(sandbox.read(join(sandbox.store, path)) ?? "")
    );
  assert(findQuotes().length > 0);
  await sandbox.runSuccessfully(["purge", "--yes"]);
  assertEquals(findQuotes(), []);
});
