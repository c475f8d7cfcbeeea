import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { appendChecksum } from "../core/util/checksum.ts";
import { createFeedbackFixture } from "./support/feedback.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

/**
 * Creates a feedback file for each of `ages`, in days, and returns helpers that list the ages of the remaining files.
 */
async function createFeedbackHistory(sandbox: Sandbox, ...ages: number[]) {
  const feedback = createFeedbackFixture(sandbox);
  sandbox.writeUserSettings({ feedback: { min_messages: 1, min_duration_hours: 0, retention_days: 0 } });
  for (const daysAgo of ages) await (await feedback.createSession({ daysAgo })).end();
  sandbox.writeUserSettings({});
  return {
    ...feedback,
    listAges: () => ages.filter((daysAgo) => feedback.readText(daysAgo)),
    async listAgesAfterStart() {
      await createClaudeSession(sandbox).start();
      await sandbox.waitForWorker();
      return this.listAges();
    },
  };
}

Deno.test("SessionStart hook deletes feedback files older than the effective retention_days", async () => {
  await using sandbox = createSandbox();
  const files = await createFeedbackHistory(sandbox, 7, 8, 90, 91);
  assertEquals(await files.listAgesAfterStart(), [7, 8, 90]);
  sandbox.write(".claude/settings.json", { feedback: { retention_days: 1 } });
  assertEquals(await files.listAgesAfterStart(), [7, 8, 90]);
  sandbox.write(".claude/settings.local.json", { feedback: { retention_days: 7 } });
  assertEquals(await files.listAgesAfterStart(), [7]);
});

Deno.test("retention keeps every file if retention_days is 0 or invalid", async () => {
  await using sandbox = createSandbox();
  const files = await createFeedbackHistory(sandbox, 400);
  for (const retention_days of [0, -1, 0.5, "soon", true, [1]]) {
    sandbox.writeUserSettings({ feedback: { retention_days } });
    const { out, err } = await sandbox.run(["feedback", "cleanup", "--all"]);
    assertMatch(out, /every file is kept/);
    assertEquals([await files.listAgesAfterStart(), err.includes("retention_days")], [[400], retention_days !== 0]);
  }
});

Deno.test("feedback cleanup deletes edited, tracked and foreign files only with --all", async () => {
  await using sandbox = createSandbox();
  const files = await createFeedbackHistory(sandbox, 100, 101, 102, 103, 104);
  sandbox.write(files.getPath(101), `\uFEFF${files.readText(101).replaceAll("\n", "\r\n")}`);
  sandbox.write(files.getPath(102), `${files.readText(102)}My note\n`);
  sandbox.write(files.getPath(103), "Another tool's");
  sandbox.git("add", "--force", files.getPath(104));
  const other = sandbox.write(".debrief/feedback/feedback-2001-01-01.md.bak", files.readText(100));

  assertMatch(
    await sandbox.runSuccessfully(["feedback", "cleanup", "--dry-run"]),
    /^(Would delete .*\n){2}(Kept .*--all.*\n){3}$/,
  );
  assertEquals(files.listAges().length, 5);
  assertEquals(await files.listAgesAfterStart(), [102, 103, 104]);
  assertEquals((await sandbox.runJson(["feedback", "cleanup"])).deleted, []);
  assertMatch(
    await sandbox.runSuccessfully(["feedback", "list"]),
    new RegExp(`${files.getDate(103)} +0 +0 +foreign\n.* 1 +0 +edited`),
  );
  assertMatch(await sandbox.runSuccessfully(["feedback", "cleanup", "--all"]), /^(Deleted .*\n){3}$/);
  assertEquals([files.listAges(), Deno.statSync(other).isFile], [[], true]);
});

Deno.test("feedback commands change no file through a symlink or outside the project", POSIX, async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const name = "feedback-2001-01-01.md";
  const [outside, text] = [join(sandbox.home, "outside"), appendChecksum("Text\n")];
  const target = sandbox.write(join(outside, name), text);
  const session = await feedback.createSession({ prompts: 30, hours: 2 });

  Deno.mkdirSync(join(sandbox.project, ".debrief/feedback"), { recursive: true });
  for (const link of [feedback.getPath(), feedback.getPath(200)]) Deno.symlinkSync(target, join(sandbox.project, link));
  assertMatch((await feedback.runAdd(session)).err, /symlink/);
  assertEquals((await sandbox.runJson(["feedback", "cleanup", "--all"])).deleted, []);

  Deno.symlinkSync(outside, join(sandbox.project, "linked"));
  for (const dir of ["linked", "../outside", outside]) {
    sandbox.write(".claude/settings.json", { feedback: { dir } });
    assertMatch((await sandbox.run(["feedback", "cleanup", "--all"])).err, /symlink|inside the project/);
    await session.start("resume");
    await session.end();
  }
  assertEquals([[...Deno.readDirSync(outside)].map(({ name }) => name), sandbox.read(target)], [[name], text]);
});
