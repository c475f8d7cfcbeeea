import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { createFeedbackFixture, PAIN } from "./support/feedback.ts";
import { createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const LONG_SESSION = { prompts: 30, hours: 2 };

const INELIGIBLE_SESSIONS = {
  "with fewer than 30 prompts": { session: { prompts: 29, hours: 3 }, settings: {} },
  "shorter than 2 hours": { session: { prompts: 40, hours: 1.99 }, settings: {} },
  "with feedback disabled": { session: LONG_SESSION, settings: { enabled: false } },
  "with auto_trigger disabled": { session: LONG_SESSION, settings: { auto_trigger: false } },
  "that is unattended": { session: { ...LONG_SESSION, env: { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" } }, settings: {} },
};

for (const [description, { session, settings }] of Object.entries(INELIGIBLE_SESSIONS)) {
  Deno.test(`SessionEnd hook writes no feedback for a session ${description}`, async () => {
    await using sandbox = createSandbox();
    sandbox.writeUserSettings({ feedback: settings });
    await (await createFeedbackFixture(sandbox).createSession(session)).end();
    assertEquals([...Deno.readDirSync(sandbox.project)].map(({ name }) => name), [".git"]);
    assertEquals((await createClaudeSession(sandbox).start()).user, "");
  });
}

Deno.test("SessionEnd hook silently writes feedback for 30 prompts in 2 hours", async (t) => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession(LONG_SESSION);
  assertEquals(await session.runHook("SessionEnd"), "");
  await sandbox.waitForWorker();
  const text = feedback.readText();
  assertMatch(text, /- 1 session, 30 prompts, 2h 0m[^]*\| Claude Code 2.1.358 \| claude-sonnet-4-5 \|/);

  await t.step("SessionStart hook shows the file's path only to the user", async () => {
    const { user, model } = await createClaudeSession(sandbox).start();
    assertMatch(user, new RegExp(`^Debrief: .* ${feedback.getPath()}\\. .*feedback.auto_trigger to false.*$`));
    assertEquals(model, "");
  });
  await t.step("SessionEnd hook is idempotent", async () => {
    await session.end();
    assertEquals([feedback.readText(), (await createClaudeSession(sandbox).start()).user], [text, ""]);
  });
  await t.step("git ignores the file", () => assertEquals(sandbox.git("status", "--porcelain"), ""));
});

Deno.test("SessionEnd hook updates only the statistics of submitted feedback", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession(LONG_SESSION);
  await feedback.addSuccessfully(session);
  session.appendToolCall("Bash", { failed: true, output: "Command timed out" });
  session.appendUserRow("[Request interrupted by user]");
  session.appendUserRow("No, that's wrong. Undo it.");
  await session.end();
  assertMatch(
    feedback.readText(),
    /1 session, 31 prompts[^]*1 correction, 1 interruption[^]*Bash \(Claude Code\) \| timeout/,
  );
  assertStringIncludes(feedback.readText(), PAIN);
});

Deno.test("SessionStart hook records a killed session once, under the date of its last activity", POSIX, async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const agentProcess = sandbox.spawn("cat", []);
  await feedback.createSession({ ...LONG_SESSION, daysAgo: 3, env: { CLAUDE_PID: String(agentProcess.pid) } });
  await sandbox.waitForWorker();
  assertEquals(await feedback.listFileStates(), []);
  agentProcess.kill("SIGKILL");
  await Promise.all([agentProcess.output(), agentProcess.stdin.close()]);
  for (let startCount = 0; startCount < 2; startCount++) {
    await createClaudeSession(sandbox).start();
    await sandbox.waitForWorker();
    assertEquals(await feedback.listFileStates(), [[feedback.getDate(3), "unedited"]]);
    assertMatch(feedback.readText(3), /- 1 session, 30 prompts/);
  }
});

Deno.test("SessionEnd hook splits a resumed session's prompts between local days", async () => {
  await using sandbox = createSandbox();
  sandbox.env.TZ = "Asia/Tokyo";
  sandbox.writeUserSettings({ feedback: { min_messages: 2, min_duration_hours: 0, retention_days: 0 } });
  const session = createClaudeSession(sandbox, { start: Date.parse("2026-03-01T10:00Z"), stepMs: 6 * 3_600_000 });
  for (const prompts of [["one", "two", "three"], ["four", "five"]]) {
    await session.start("resume");
    for (const prompt of prompts) session.appendUserRow(prompt);
    await session.end();
  }
  assertMatch(sandbox.read(".debrief/feedback/feedback-2026-03-02.md") ?? "", /1 session, 3 prompts/);
  assertMatch(sandbox.read(".debrief/feedback/feedback-2026-03-03.md") ?? "", /1 session, 2 prompts/);
});

Deno.test("worker retries automatic feedback after a corrupt file is removed", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const path = sandbox.write(feedback.getPath(), "<!-- debrief:feedback -->\nHalf a file");
  await (await feedback.createSession(LONG_SESSION)).end();
  assertMatch(await sandbox.runSuccessfully(["status"]), /Cannot read .*feedback-/);
  assertNotMatch(feedback.readText(), /prompts/);
  Deno.removeSync(path);
  await sandbox.waitForWorker();
  assertMatch(feedback.readText(), /30 prompts/);
});
