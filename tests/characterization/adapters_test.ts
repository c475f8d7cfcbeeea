// Fields and settings of each agent that no recording contains.
import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { POSIX, type Sandbox } from "../support/sandbox.ts";
import { createClaudeSession } from "../support/session.ts";
import {
  type AgentName,
  assertContainsValues,
  createSandbox,
  loadRecording,
  readTestdata,
  RECORDED_TOTALS,
  TRANSCRIPT_DIRECTORIES,
} from "./testdata.ts";

/** Writes the agent's recorded transcript with the first `pattern` replaced, and returns the totals of `report`. */
async function reportEditedRecording(sandbox: Sandbox, agent: AgentName, pattern: RegExp, replacement: string) {
  const transcript = readTestdata(`recordings/${agent}/transcript.jsonl`);
  assertMatch(transcript, pattern);
  const path = join(sandbox.home, TRANSCRIPT_DIRECTORIES[agent], "rollout-edited.jsonl");
  sandbox.write(path, transcript.replace(pattern, replacement));
  return (await sandbox.runJson(["report", "--all-projects"])).totals;
}

/** Plays the last turn of the agent's recording, and returns the compaction threshold that `status` reports. */
async function getCompactionThreshold(sandbox: Sandbox, agent: AgentName) {
  const recording = loadRecording(sandbox, agent);
  await recording.playEvents(-3);
  return (await sandbox.runJson(["status", "--session", recording.sessionId])).context.compacts_at;
}

Deno.test("report prices Claude Code's 1-hour cache writes at twice the input price", POSIX, async () => {
  await using sandbox = createSandbox();
  createClaudeSession(sandbox).appendReply("Done.", {
    input_tokens: 0,
    output_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 100_000,
    cache_creation: { ephemeral_5m_input_tokens: 60_000, ephemeral_1h_input_tokens: 40_000 },
  }, "claude-sonnet-4-5");
  // 60,000 tokens at $3.75 and 40,000 at $6 per million.
  assertEquals((await sandbox.runJson(["report"])).totals.cost_usd, 0.465);
});

Deno.test("status uses model_auto_compact_token_limit from Codex's config.toml", POSIX, async () => {
  await using sandbox = createSandbox();
  const config = "model_auto_compact_token_limit = 120_000\n[profiles.small]\nmodel_auto_compact_token_limit = 5000\n";
  sandbox.write(join(sandbox.home, ".codex/config.toml"), config);
  assertEquals(await getCompactionThreshold(sandbox, "codex"), 120_000);
});

Deno.test("report counts a declined Codex call as a rejection that changes no line", POSIX, async () => {
  await using sandbox = createSandbox();
  const totals = await reportEditedRecording(sandbox, "codex", /("FileChange".*"status":)"completed"/, '$1"declined"');
  assertContainsValues(totals, { tool_calls: 4, tool_failures: 1, rejections: 1, lines_added: 3, lines_removed: 0 });
});

Deno.test("status subtracts Pi's compaction.reserveTokens from the context window", POSIX, async () => {
  await using sandbox = createSandbox();
  sandbox.write(join(sandbox.home, ".pi/agent/settings.json"), { compaction: { reserveTokens: 30_000 } });
  assertEquals(await getCompactionThreshold(sandbox, "pi"), 70_000);
});

Deno.test("report counts the calls nested in a Pi tool result", POSIX, async () => {
  await using sandbox = createSandbox();
  const calls = [
    { id: "nested-1", name: "write", arguments: { path: "nested.txt", content: "a\nb\n" }, status: "ok" },
    { id: "nested-2", name: "bash", arguments: { command: "false" }, status: "error", error: "exited with code 1" },
  ];
  const replacement = `$&"nestedCalls":${JSON.stringify({ calls })},`;
  const totals = await reportEditedRecording(sandbox, "pi", /"role":"toolResult",/, replacement);
  assertContainsValues(totals, { tool_calls: 6, tool_failures: 2, lines_added: 7 });
});

Deno.test("feedback reports the error type of each failed call", POSIX, async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1, min_duration_hours: 0 } });
  const errors = [
    ["stale_read", "Write", "File has not been read yet. Read it first before writing to it."],
    ["stale_read", "Edit", "File has been modified since read, either by the user or by a linter."],
    ["edit_mismatch", "Edit", "String to replace not found in file."],
    ["cancelled", "Read", "Sibling tool call errored"],
    ["too_large", "Read", "File content (300KB) exceeds maximum allowed size (256KB)."],
    ["not_found", "Read", "File does not exist."],
    ["invalid_input", "Grep", "InputValidationError: the required parameter `pattern` is missing"],
    ["timeout", "Bash", "Exit code 143\nCommand timed out after 2m 0s"],
    ["command_not_found", "Bash", "Exit code 127\nbash: pnpm: command not found"],
    ["permission", "Bash", "Exit code 1\nmkdir: Permission denied"],
    ["network", "Bash", "Exit code 6\ncurl: (6) Could not resolve host: example.com"],
    ["exit_code", "Bash", "Exit code 2\nls: No such file or directory"],
    ["other", "Bash", "Unexpected failure"],
  ] as const;
  const session = createClaudeSession(sandbox);
  session.appendUserRow("Fix the build");
  for (const [, tool, output] of errors) session.appendToolCall(tool, { failed: true, output });
  await session.end();
  const [{ path }] = (await sandbox.runJson(["feedback", "list"])).files;
  const rows = (sandbox.read(path) ?? "").matchAll(/^\| (\w+) \(Claude Code\) \| ([a-z_]+)\b/gm);
  assertEquals(
    [...rows].map(([, tool, errorType]) => `${errorType} ${tool}`).sort(),
    errors.map(([errorType, tool]) => `${errorType} ${tool}`).sort(),
  );
});

Deno.test("status applies CLAUDE_AUTOCOMPACT_PCT_OVERRIDE to Claude Code's context window", POSIX, async () => {
  await using sandbox = createSandbox();
  sandbox.env.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE = "60";
  assertEquals(await getCompactionThreshold(sandbox, "claude"), 120_000);
});

Deno.test("report counts the lines of a file that Codex deleted as removed", POSIX, async () => {
  await using sandbox = createSandbox();
  const totals = await reportEditedRecording(sandbox, "codex", /"type":"add"/, '"type":"delete"');
  assertContainsValues(totals, { lines_added: 2, lines_removed: 4 });
});

Deno.test("report includes Codex's archived sessions", POSIX, async () => {
  await using sandbox = createSandbox();
  const path = join(sandbox.home, ".codex/archived_sessions/rollout-archived.jsonl");
  sandbox.write(path, readTestdata("recordings/codex/transcript.jsonl"));
  assertContainsValues((await sandbox.runJson(["report", "--all-projects"])).totals, RECORDED_TOTALS.codex);
});
