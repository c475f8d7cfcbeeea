// Records a HOME for each sync destination, and what the binary reports about it, as test data for store_v1_test.ts.
// Run it once per format version, with a release that writes that version:
//   deno run -A tests/characterization/generate_store.ts BINARY OUTPUT_DIRECTORY
import { join } from "@std/path";
import { createCodemieBackend } from "../support/codemie.ts";
import { SUBMISSION } from "../support/feedback.ts";
import { createOtlpBackend } from "../support/otlp.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { createClaudeSession } from "../support/session.ts";
import { createStatusFault, startSyncServer } from "../support/sync_server.ts";
import { archiveHome, collectOutputs, OPEN_SESSION_ID, USER_NOTE } from "./store_fixture.ts";
import { createSandbox, loadRecording } from "./testdata.ts";

const [binary = "", outputDirectory = ""] = Deno.args;
const getSessionId = (index: number) => `00000000-0000-4000-8000-00000000000${index}`;

async function recordSession(sandbox: Sandbox, id: string, prompts: string[], start = Date.now()) {
  const session = createClaudeSession(sandbox, { id, start, stepMs: 1 });
  await session.start();
  await sandbox.waitForWorker();
  for (const [index, prompt] of prompts.entries()) {
    // Each turn ends in different bytes, because version 0.1.0 does not save a ledger whose transcript ends as before.
    await session.sendPrompt(prompt, "Done.", { output_tokens: 60 + index });
    if (index > 0) continue;
    session.appendEdit(join(sandbox.project, "app.ts"));
    session.appendToolCall("Bash", { failed: true, output: "Exit code 1" });
  }
  return session;
}

/** Records an ended session and a fork of it, deletes both transcripts, and reviews the session's corrections. */
async function recordHistory(sandbox: Sandbox) {
  const original = await recordSession(sandbox, getSessionId(1), [
    "Add a login page",
    "No, never commit to main. Always create a branch.",
    "No, don't use tabs. Always indent with spaces.",
  ], Date.now() - 3 * 86_400_000);
  original.appendRow({
    type: "system",
    subtype: "compact_boundary",
    compactMetadata: { trigger: "auto", preTokens: 150_000, postTokens: 900 },
  });
  await original.runHook("Stop");
  await original.end();

  const fork = createClaudeSession(sandbox, { id: getSessionId(2), start: Date.now() - 2 * 86_400_000 });
  const copiedRows = (sandbox.read(original.path) ?? "").trimEnd().split("\n").map((line) => JSON.parse(line));
  sandbox.write(fork.path, copiedRows.map((row) => JSON.stringify({ ...row, sessionId: fork.id }) + "\n").join(""));
  fork.appendUserRow("Try another layout");
  fork.appendReply("Done.", {}, "claude-haiku-4-5");
  await sandbox.runSuccessfully(["report"]);

  const [firstRef, secondRef] = new Set(
    (await sandbox.runSuccessfully(["reflect", "digest"])).match(/\bs-[0-9a-f]{8}\b/g),
  );
  const proposals = [
    { rule: "Never commit to main.", evidence: [secondRef], command: ["apply"] },
    { rule: "Answer in English.", scope: "all", command: ["apply"] },
    { rule: "Run the linter first.", command: ["apply", "--shared"] },
    { rule: "Write no comments.", command: ["reject"] },
    { rule: "Indent with spaces.", evidence: [firstRef] },
  ];
  const stdin = JSON.stringify({ proposals: proposals.map((proposal) => ({ ...proposal, command: undefined })) });
  await sandbox.runSuccessfully(["reflect", "propose"], { stdin });
  for (const { id, text } of (await sandbox.runJson(["reflect", "review"])).proposals) {
    const command = proposals.find(({ rule }) => rule === text)?.command;
    if (command) await sandbox.runSuccessfully(["reflect", ...command, id]);
  }
  for (const { path } of [original, fork]) Deno.removeSync(path);
}

async function recordFeedback(sandbox: Sandbox, sessionId: string) {
  await sandbox.runSuccessfully(["feedback", "add"], { stdin: SUBMISSION, env: { CLAUDE_CODE_SESSION_ID: sessionId } });
  const path = `.debrief/feedback/feedback-${new Date().toISOString().slice(0, 10)}.md`;
  sandbox.write(path, sandbox.read(path)?.replace("## Notes\n", `## Notes\n\n${USER_NOTE}\n`));
}

for (const backend of [createOtlpBackend(), createCodemieBackend()]) {
  // The CodeMie store holds only what sync needs.
  const isComplete = backend.name === "otlp";
  await using server = startSyncServer(backend);
  await using sandbox = createSandbox(binary);
  // With `retention_days: 0` nothing in the store expires, whatever the date of the test run.
  sandbox.writeUserSettings({
    feedback: { retention_days: 0, min_messages: 3, min_duration_hours: 0 },
    reflect: { backup: isComplete, friction: false },
  });
  if (isComplete) {
    sandbox.write(".claude/settings.local.json", { permissions: { allow: ["Bash(ls *)"] } });
    await sandbox.runSuccessfully(["init", "--claude", "--codex", "--pi", "--yes", "--statusline"]);
    await sandbox.runSuccessfully(["templates", "install"]);
    await sandbox.runSuccessfully(["reflect", "on"]);
    // With `per_day: 0` sessions are queued for background reflection, and no model is called.
    sandbox.write(join(sandbox.store, "config.json"), { background: { enabled: true, per_day: 0 } });
    await recordHistory(sandbox);
    for (const agent of ["codex", "pi"] as const) {
      const recording = loadRecording(sandbox, agent);
      await recording.playEvents(0, recording.compactionIndex);
    }
  }
  const flags = isComplete ? ["--header", "Authorization: Bearer test"] : ["--cookie=sso=test", "--conversations=yes"];
  await sandbox.runSuccessfully(["setup", `--${backend.name}`, server.url, ...flags]);

  const sent = await recordSession(sandbox, getSessionId(3), ["This session was sent"]);
  await sent.end();
  if (isComplete) await recordFeedback(sandbox, sent.id);
  server.fault = () => createStatusFault(400);
  await (await recordSession(sandbox, getSessionId(5), ["This session was refused"])).end();
  server.fault = () => createStatusFault(503);
  const queued = await recordSession(sandbox, getSessionId(4), [
    "This session is queued",
    "Add a test",
    "No, always run it.",
  ]);
  await queued.runHook("PreCompact", { trigger: "manual" });
  await sandbox.waitForWorker();

  const open = await recordSession(sandbox, OPEN_SESSION_ID, ["Add a cache", "No, never mock the database in tests."]);
  // The third prompt is seen only by the Stop hook, which cannot deliver, so its reminder stays pending.
  open.appendUserRow("Add an index");
  open.appendReply();
  await open.runHook("Stop");
  await queued.end();
  Deno.removeSync(queued.path);
  await sandbox.run(["sync"]);

  const reports = ["session", "day", "model", "tool"].map((grouping) => `report --by ${grouping}`);
  const reviews = ["reflect status", "reflect review", "feedback list"];
  const outputs = await collectOutputs(sandbox, isComplete ? [...reports, ...reviews] : ["report --by session"]);
  await sandbox.waitForWorker();
  Deno.mkdirSync(outputDirectory, { recursive: true });
  Deno.writeTextFileSync(join(outputDirectory, `${backend.name}.txt`), archiveHome(sandbox, server.url));
  Deno.writeTextFileSync(join(outputDirectory, `${backend.name}.expected.json`), JSON.stringify(outputs, null, 2));
}
