import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession, parseHookResponse, type SimulatedSession } from "./support/session.ts";

/** Sends `promptCount` prompts, and returns the 1-based numbers of those that got a reminder. */
async function listRemindedPrompts(session: SimulatedSession, promptCount: number) {
  const promptNumbers = [];
  for (let promptNumber = 1; promptNumber <= promptCount; promptNumber++) {
    if (await session.sendPrompt("carry on")) promptNumbers.push(promptNumber);
  }
  return promptNumbers;
}

Deno.test("UserPromptSubmit hook returns a short reminder at the 30th prompt", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  for (let promptNumber = 1; promptNumber <= 28; promptNumber++) session.appendUserRow(`step ${promptNumber}`);
  assertEquals(await session.sendPrompt("step 29"), "");
  const reminder = await session.sendPrompt("step 30");
  for (const part of ["30 prompts", "/debrief", "feedback.enabled", session.id.slice(-8)]) {
    assertStringIncludes(reminder, part);
  }
  assert(reminder.split(/\s+/).length < 60);
  assertEquals(await session.sendPrompt("step 31"), "");
});

for (
  const [feedback, expected] of [
    [{}, [2, 4]],
    [{ repeat: false }, [2]],
    [{ enabled: false }, []],
    [{ auto_trigger: false }, []],
  ] as const
) {
  Deno.test(`UserPromptSubmit hook with ${JSON.stringify(feedback)} reminds at [${expected}]`, async () => {
    await using sandbox = createSandbox();
    sandbox.write(".claude/settings.local.json", { feedback: { min_messages: 2, ...feedback } });
    assertEquals(await listRemindedPrompts(createClaudeSession(sandbox), 5), [...expected]);
  });
}

Deno.test("UserPromptSubmit hook fires a missed threshold once across a resume and a compaction", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 5 } });
  const session = createClaudeSession(sandbox);
  for (let promptNumber = 1; promptNumber <= 6; promptNumber++) session.appendUserRow(`step ${promptNumber}`);
  assertStringIncludes(await session.sendPrompt("seventh"), "7 prompts");
  await session.end();
  assertEquals((await session.start("resume")).model, "");
  await session.compact();
  assertEquals(await listRemindedPrompts(session, 4), [3]);
});

Deno.test("SessionStart hook repeats an undelivered reminder on resume", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  const session = createClaudeSession(sandbox);
  const undeliveredText = parseHookResponse(await session.runHook("UserPromptSubmit", { prompt: "hi" })).model;
  session.appendUserRow("hi");
  await session.end();
  assertStringIncludes(undeliveredText, "1 prompt");
  assertEquals((await session.start("resume")).model, undeliveredText);
});

Deno.test("status counts only user-typed messages as prompts", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  for (const prompt of ["<task-notification>done</task-notification>", "/reflect today"]) {
    await session.runHook("UserPromptSubmit", { prompt });
  }
  session.appendUserRow("<task-notification>done</task-notification>");
  session.appendUserRow("wake up", { origin: { kind: "task-notification" } });
  session.appendUserRow("<command-name>/clear</command-name>");
  session.appendUserRow("<bash-input>ls</bash-input>");
  session.appendUserRow("The skill's text", { isMeta: true });
  session.appendUserRow("A summary", { isCompactSummary: true });
  session.appendUserRow("A subagent's task", { isSidechain: true });
  session.appendUserRow([{ type: "text", text: "[Request interrupted by user]" }]);
  session.appendUserRow([{ type: "text", text: "<ide_opened_file>a.ts</ide_opened_file>" }]);
  assertEquals((await sandbox.runJson(["status"])).prompts, 0);

  session.appendUserRow([{ type: "text", text: "<ide_selection>x</ide_selection>" }, {
    type: "text",
    text: "explain this",
  }]);
  session.appendRow({
    type: "attachment",
    attachment: { type: "queued_command", prompt: "also this", commandMode: "prompt" },
  });
  await session.runHook("UserPromptSubmit", { prompt: "/usr/bin is full", prompt_id: "next" });
  assertEquals((await sandbox.runJson(["status"])).prompts, 3);
});

Deno.test("UserPromptSubmit hook counts an unattended session's prompts without a reminder", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 2 } });
  const env = { CLAUDE_CODE_SESSION_ATTENDED: "0" };
  assertEquals(await listRemindedPrompts(createClaudeSession(sandbox, { env }), 2), []);
  assertEquals((await sandbox.runJson(["status"])).prompts, 2);
});

Deno.test("UserPromptSubmit hook reminds an unattended session with feedback.unattended", async () => {
  await using sandbox = createSandbox();
  const env = { CLAUDE_CODE_SESSION_ATTENDED: "0" };
  sandbox.writeUserSettings({ feedback: { min_messages: 2, unattended: true } });
  assertEquals(await listRemindedPrompts(createClaudeSession(sandbox, { env }), 2), [2]);
});

Deno.test("UserPromptSubmit hook ignores the prompts that a fork copied", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 3 } });
  const fork = createClaudeSession(sandbox);
  await fork.start("fork");
  for (let promptNumber = 1; promptNumber <= 4; promptNumber++) fork.appendUserRow(`copied ${promptNumber}`);
  assertEquals(await fork.sendPrompt("new"), "");
});

Deno.test("UserPromptSubmit hook uses the main checkout's settings in a subdirectory or linked worktree", async () => {
  await using sandbox = createSandbox({ name: "café au lait" });
  const worktree = sandbox.createWorktree();
  sandbox.write(".claude/settings.local.json", { feedback: { min_messages: 1 } });
  sandbox.write("src/deep/file", "");
  for (const cwd of [join(sandbox.project, "src", "deep"), worktree]) {
    assertMatch(await createClaudeSession(sandbox, { cwd }).sendPrompt("hello"), /1 prompt/);
  }
});

Deno.test("hook has no effect with DEBRIEF_DISABLE", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  assertEquals(await createClaudeSession(sandbox, { env: { DEBRIEF_DISABLE: "1" } }).sendPrompt("hello"), "");
  assertNotMatch([...Deno.readDirSync(sandbox.home)].map(({ name }) => name).join(), /\.debrief/);
});

Deno.test("init and hook work with an empty PATH", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  const env = { PATH: "" };
  await sandbox.runSuccessfully(["init", "--yes"], { env });
  assertMatch(await createClaudeSession(sandbox, { env }).sendPrompt("hello"), /1 prompt/);
  assertEquals(sandbox.git("status", "--porcelain"), "");
});
