import { assertEquals, assertMatch } from "@std/assert";
import { listFilesRecursively } from "../core/system/fs.ts";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const env = { COPILOT_CLI: "1" };
const EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SessionEnd"];

Deno.test("hook neither stores nor prints anything for a Copilot CLI payload", async () => {
  await using sandbox = createSandbox();
  const payloads = [
    ...EVENTS.map((name) => ({ hook_event_name: name, session_id: "s1", timestamp: "2027-01-06T06:15:14.399Z" })),
    { sessionId: "s1", timestamp: 1799216125179, agentName: "general-purpose" },
  ];
  for (const payload of payloads) {
    // Copilot drops a handler's `args`, and keeps the arguments in a shell line.
    for (const args of [[], ["hook"]]) {
      const stdin = JSON.stringify({ ...payload, cwd: sandbox.project });
      assertEquals(await sandbox.run(args, { stdin, env }), { code: 0, out: "", err: "" });
    }
  }
  assertEquals(listFilesRecursively(sandbox.store, ""), []);
});

Deno.test("statusline does not show a Claude Code session for a Copilot CLI session", async () => {
  await using sandbox = createSandbox();
  await createClaudeSession(sandbox).sendPrompt("Add a page");
  const stdin = JSON.stringify({ session_id: "s1", cwd: sandbox.project });
  assertMatch(await sandbox.runSuccessfully(["statusline"], { stdin, env }), /no session yet/);
});

Deno.test("hook records a Claude Code session that was started from Copilot's shell", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  assertMatch(await createClaudeSession(sandbox, { env }).sendPrompt("Add a page"), /1 prompt/);
});
