// `uninstall --all` and `purge`.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join, relative } from "@std/path";
import { listDirectory, listFilesRecursively, readText, removePath, statIfExists } from "../core/system/fs.ts";
import { hashTextToHex } from "../core/util/hash.ts";
import { createFeedbackFixture } from "./support/feedback.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";
import { createConnectedSandbox, createSyncedSession } from "./support/sync.ts";

const readFiles = (directory: string) =>
  Object.fromEntries(listFilesRecursively(directory, "").map((path) => [path, readText(path)]));
const getPromptCount = async (sandbox: Sandbox) => (await sandbox.runJson(["report", "--all-projects"])).totals.prompts;
const listStoreNames = (sandbox: Sandbox) =>
  listFilesRecursively(sandbox.store, "").map((path) => relative(sandbox.store, path).replaceAll("\\", "/"))
    .filter((name) => !name.startsWith("locks/")).sort();

function createOtherProject(sandbox: Sandbox, name = "other") {
  sandbox.git("init", "--quiet", join(sandbox.home, name));
  return join(sandbox.home, name);
}

/** Records a session that stores every kind of data, with `word` in each stored text. */
async function recordFullSession(sandbox: Sandbox, word: string, cwd = sandbox.project, scope = "project") {
  sandbox.writeUserSettings({ reflect: { backup: true } });
  await sandbox.runSuccessfully(["reflect", "on"]);
  const session = createClaudeSession(sandbox, { cwd });
  await session.start();
  await session.sendPrompt("Tidy up");
  await session.sendPrompt(`No, that's wrong. Don't touch the ${word} table.`);
  await session.compact();
  await createFeedbackFixture(sandbox).addSuccessfully(session);
  const stdin = `proposals:\n  - rule: Leave the ${word} table alone.\n    scope: ${scope}\n`;
  const { added } = await sandbox.runJson(["reflect", "propose"], { stdin, cwd });
  await sandbox.runSuccessfully(["reflect", "apply", added[0].id], { cwd });
  await session.end();
  return session;
}

Deno.test("uninstall --all removes every installation, plugin and template", async () => {
  await using sandbox = createSandbox();
  const [other, deleted] = [createOtherProject(sandbox), createOtherProject(sandbox, "deleted")];
  const before = [readFiles(sandbox.project), readFiles(other)];
  for (const cwd of [sandbox.project, other, deleted]) {
    await sandbox.runSuccessfully(["init", "--claude", "--pi", "--codex", "--yes"], { cwd });
    await sandbox.runSuccessfully(["templates", "install"], { cwd });
  }
  await sandbox.runSuccessfully(["init", "--claude", "--user", "--yes"]);
  await sandbox.runSuccessfully(["plugin", "install"]);
  removePath(deleted);
  await sandbox.runSuccessfully(["uninstall", "--all"], { cwd: sandbox.rootDir });
  assertEquals([readFiles(sandbox.project), readFiles(other)], before);
  assertEquals(listDirectory(sandbox.project).map(({ name }) => name), [".git"]);
  assertEquals([listDirectory(join(sandbox.home, ".claude")), listStoreNames(sandbox)], [[], [
    "copies.json",
    "installs.json",
    // The deleted repository may have moved, so its receipt and its identity remain.
    "projects.json",
  ]]);
});

Deno.test("uninstall --all lists the remaining data", async () => {
  await using sandbox = createSandbox();
  const other = createOtherProject(sandbox);
  await recordFullSession(sandbox, "zebra");
  await recordFullSession(sandbox, "giraffe", other, "all");
  const stdout = await sandbox.runSuccessfully(["uninstall", "--all"]);
  assertMatch(stdout, /^Debrief is not installed\.\n[^]*history +\d files[^]*feedback +\d files/);
  assertMatch(stdout, /all projects +Leave the giraffe table alone\.\n +\S+project +Leave the zebra table alone\./);
});

Deno.test("uninstall removes only the project's unedited, untracked templates", async () => {
  await using sandbox = createSandbox();
  const other = createOtherProject(sandbox);
  for (const cwd of [sandbox.project, other]) await sandbox.runSuccessfully(["templates", "install"], { cwd });
  sandbox.write(".debrief/claude-templates/handover.md", "Mine");
  sandbox.git("add", "--force", ".debrief/claude-templates/task-brief.md");
  assertMatch(
    await sandbox.runSuccessfully(["uninstall"]),
    /left +\S+handover\.md \(it was edited\)[^]*task-brief\.md \(git tracks it\)/,
  );
  assertEquals([sandbox.project, other].map((root) => listFilesRecursively(join(root, ".debrief"), "").length), [2, 5]);
});

Deno.test("purge erases nothing without confirmation", async () => {
  await using sandbox = createSandbox();
  assertMatch(await sandbox.runSuccessfully(["purge", "--all"]), /No stored data/);
  assertEquals(statIfExists(sandbox.store), undefined);
  await recordFullSession(sandbox, "zebra");
  const before = readFiles(sandbox.home);
  const stdout = await sandbox.runSuccessfully(["purge", "--dry-run"]);
  for (const kind of ["history", "session states", "backups", "personal rules", "logs", "feedback", "reflections"]) {
    assertStringIncludes(stdout, kind);
  }
  const { code, err } = await sandbox.run(["purge", "--all"], { stdin: "y\n" });
  assertMatch(err, /Nothing was erased: .* --yes/);
  assertEquals([code, readFiles(sandbox.home)], [1, before]);
});

Deno.test("purge permanently erases only the current project's data", async () => {
  await using sandbox = createSandbox();
  const other = createOtherProject(sandbox);
  const [session, otherSession] = [
    await recordFullSession(sandbox, "zebra"),
    await recordFullSession(sandbox, "giraffe", other),
  ];
  createClaudeSession(sandbox).appendUserRow("No, that's wrong. No hook has seen this zebra.");
  const otherFiles = readFiles(other);
  await sandbox.runSuccessfully(["purge", "--yes"]);

  assertEquals([listDirectory(sandbox.project).map(({ name }) => name), readFiles(other)], [[".git"], otherFiles]);
  assertEquals([await getPromptCount(sandbox), (await sandbox.runJson(["reflect", "digest"])).signals], [2, []]);
  const logs = JSON.stringify([readFiles(join(sandbox.home, ".claude", "logs")), sandbox.readLog()]);
  assertEquals([logs.includes(session.id), logs.includes(otherSession.id)], [false, true]);
  assertNotMatch(JSON.stringify(readFiles(sandbox.store)), /zebra/);
  assertEquals(listStoreNames(sandbox).filter((name) => name.includes(session.id)), [
    `ledgers/claude-${session.id}.json`,
  ]);
  assertStringIncludes((await createClaudeSession(sandbox, { cwd: other }).start()).model, "Leave the giraffe");

  await session.sendPrompt("One more thing");
  assertEquals(await getPromptCount(sandbox), 3);
  await sandbox.runSuccessfully(["purge", "--yes", "--reread"]);
  assertEquals(await getPromptCount(sandbox), 6);
});

Deno.test("purge --all keeps only bookmarks, installation records and settings", async () => {
  await using connection = await createConnectedSandbox(createOtlpBackend());
  const { sandbox } = connection;
  await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  const synced = createSyncedSession(sandbox);
  await synced.sendPrompt("Hello");
  await synced.end();
  removePath(synced.path);
  assert(listStoreNames(sandbox).some((name) => name.startsWith("outbox/")));
  const { id } = await recordFullSession(sandbox, "zebra", createOtherProject(sandbox), "all");
  assertMatch(await sandbox.runSuccessfully(["purge", "--all", "--yes"]), /sync login stay in/);
  const tombstone = `purged/${hashTextToHex(join(sandbox.home, "other"))}.json`;
  assertEquals(listStoreNames(sandbox), [
    "config.json",
    "installs.json",
    `ledgers/claude-${id}.json`,
    "projects.json",
    tombstone,
  ]);
  assertMatch(await sandbox.runSuccessfully(["purge", "--all"]), /No stored data/);
  assertEquals([await getPromptCount(sandbox), listFilesRecursively(join(sandbox.home, "other"), ".md")], [0, []]);
  await sandbox.runSuccessfully(["purge", "--all", "--reread", "--yes"]);
  assertEquals(listStoreNames(sandbox), ["config.json", "installs.json", "projects.json"]);
});

Deno.test("purge keeps foreign files in DEBRIEF_HOME", async () => {
  await using sandbox = createSandbox();
  sandbox.env.DEBRIEF_HOME = join(sandbox.home, "documents");
  const session = await recordFullSession(sandbox, "zebra");
  const foreignPaths = [
    "thesis.md",
    "index.json",
    "rules.json",
    "sessions/notes.json",
    "sessions/claude-notes.json",
    "ledgers/claude-2026.json",
    "backups/photos.tar.gz",
    "projects/website/root",
    "projects/website/rules.json",
    "jobs/offer.md",
    "open/claude-ideas",
    "outbox/letter.txt",
  ].map((name) => sandbox.write(join(sandbox.home, "documents", name), { version: 1, mine: true }));
  const log = join(sandbox.home, ".claude", "logs", "reflect_precompact.log");
  sandbox.write(log, `${sandbox.read(log)}A line of another tool\n`);
  for (const flags of [[], ["--all"], ["--all", "--reread"]]) {
    await sandbox.runSuccessfully(["purge", "--yes", ...flags]);
  }
  const remainingPaths = listFilesRecursively(join(sandbox.home, "documents"), "").filter((path) =>
    !path.includes("locks")
  );
  assertEquals([remainingPaths.sort(), sandbox.read(log)], [foreignPaths.sort(), "A line of another tool\n"]);
  assert(foreignPaths.every((path) => sandbox.read(path)?.includes("mine")) && statIfExists(session.path));
});

Deno.test("purge keeps edited or tracked project files", async () => {
  await using sandbox = createSandbox();
  await recordFullSession(sandbox, "zebra");
  const [feedbackPath = ""] = listFilesRecursively(join(sandbox.project, ".debrief"), ".md");
  sandbox.write(feedbackPath, `My notes\n${sandbox.read(feedbackPath)}`);
  sandbox.git("add", "--force", ".claude/reflections");
  const before = readFiles(sandbox.project);
  assertMatch(
    await sandbox.runSuccessfully(["purge", "--yes"]),
    /feedback-\S+ \(it was edited[^]*reflection-\S+ \(git tracks it\)/,
  );
  assertEquals(readFiles(sandbox.project), before);
});

Deno.test("purge and uninstall erase nothing through a symlink", POSIX, async () => {
  await using sandbox = createSandbox();
  await recordFullSession(sandbox, "zebra");
  await sandbox.runSuccessfully(["templates", "install"]);
  const outside = join(sandbox.rootDir, "outside");
  Deno.mkdirSync(outside);
  const moved = [
    ...[".debrief", ".claude/reflections"].map((name) => join(sandbox.project, name)),
    ...["ledgers", "backups", "debrief.log"].map((name) => join(sandbox.store, name)),
    ...listFilesRecursively(join(sandbox.store, "sessions"), ".json"),
  ];
  for (const [index, path] of moved.entries()) {
    Deno.renameSync(path, join(outside, `${index}`));
    Deno.symlinkSync(join(outside, `${index}`), path);
  }
  const before = readFiles(outside);
  assertEquals(
    (await sandbox.runSuccessfully(["purge", "--all", "--yes"])).match(/it is a symlink/g)?.length,
    moved.length,
  );
  await sandbox.runSuccessfully(["uninstall", "--all"]);
  assertEquals(readFiles(outside), before);
});
