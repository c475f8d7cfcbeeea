import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { acquireLock, getLockName } from "../core/store/lock.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { createSandbox, POSIX, sleep } from "./support/sandbox.ts";
import { createClaudeSession, parseHookResponse } from "./support/session.ts";

const createPayload = (fields = {}) =>
  JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s1", prompt: "hi", ...fields });

Deno.test("hook logs the cause of invalid input and exits silently with 0", async () => {
  await using sandbox = createSandbox();
  const cases: [args: string[], stdin: string, cause: RegExp][] = [
    [["hook"], "", /empty/],
    [["hook"], createPayload().slice(0, 30), /cut short/],
    [["hook"], "[1]", /not a JSON object/],
    [["hook"], "null", /not a JSON object/],
    [["hook"], "{}", /names no event/],
    [["hook"], createPayload({ prompt: 7 }), /prompt: /],
    [["hook"], createPayload({ hook_event_name: "Sneeze" }), /Unknown hook event "Sneeze"/],
    [["hook"], createPayload({ session_id: "../x" }), /session id, got "\.\.\/x"/],
    [["hook"], createPayload({ session_id: undefined }), /session id, got undefined/],
    [["hook"], createPayload({ transcript_path: join(sandbox.rootDir, "gone.jsonl") }), /gone\.jsonl is missing/],
    [["hook"], createPayload({ session_id: "s2", transcript_path: sandbox.rootDir }), /not a file/],
    [["hook", "sneeze"], createPayload(), /Unknown hook event "sneeze"/],
    [["hook", "--sneeze"], createPayload(), /Unknown hook flag --sneeze/],
    [["hook", "--agent", "clippy"], createPayload(), /Cannot select an agent: .*got "clippy"/],
    [[], createPayload({ hook_event_name: "beforeSubmitPrompt", cursor_version: "2" }), /Cursor/],
  ];
  for (const [args, stdin, cause] of cases) {
    assertEquals(await sandbox.run(args, { stdin }), { code: 0, out: "", err: "" });
    assertMatch(sandbox.readLog().trim().split("\n").at(-1) ?? "", cause);
  }
  assertEquals(listFilesRecursively(sandbox.rootDir, "x.json"), []);
  assertMatch(await sandbox.runSuccessfully(["status", "--session", "s1"]), /Failure: .*Cursor/);
});

Deno.test("debrief without arguments handles a hook payload", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  assertMatch(parseHookResponse(await sandbox.runSuccessfully([], { stdin: createPayload() })).model, /1 prompt/);
});

Deno.test("hook exits when stdin never closes", async () => {
  await using sandbox = createSandbox();
  await Promise.all([createPayload(), "{", ""].map(async (input) => {
    const child = sandbox.spawn(sandbox.binary, ["hook"]);
    const writer = child.stdin.getWriter();
    await writer.write(new TextEncoder().encode(input));
    assertEquals((await child.output()).code, 0);
    await writer.close().catch(() => {});
  }));
  assertEquals((await sandbox.runJson(["status", "--session", "s1"])).prompts, 1);
});

Deno.test("hook rebuilds a corrupt session file from the transcript", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  for (const [index, corruptText] of ['{"version":1,"ag', '{"version":1,"prompts":7}', "\0\0\0"].entries()) {
    await session.sendPrompt("one more");
    const path = sandbox.write(join(sandbox.store, "sessions", `claude-${session.id}.json`), corruptText);
    await session.runHook("Stop");
    assertEquals(sandbox.read(`${path}.damaged`), corruptText);
    assertEquals((await sandbox.runJson(["status"])).prompts, index + 1);
  }
  assertStringIncludes(sandbox.readLog(), "renamed to .damaged");
});

Deno.test("hook leaves a session file of a newer version unchanged", async () => {
  await using sandbox = createSandbox();
  const path = sandbox.write(join(sandbox.store, "sessions", "claude-s1.json"), '{"version":99}');
  await sandbox.runSuccessfully(["hook"], { stdin: createPayload() });
  assertEquals(sandbox.read(path), '{"version":99}');
  assertStringIncludes(sandbox.readLog(), "upgrade Debrief");
});

Deno.test("hook exits with 0 when the store is unwritable", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  const { code, out, err } = await sandbox.run(["hook"], {
    stdin: createPayload(),
    env: { DEBRIEF_HOME: sandbox.write("a-file", "") },
  });
  assertEquals([code, out], [0, ""]);
  assertMatch(err, /^debrief: .+\n$/);
});

Deno.test("hook prints well-formed Unicode", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow("Remember: keep the \ud83d half out");
  const { model } = await session.compact();
  assertStringIncludes(model, "keep the \ufffd half");
});

Deno.test("hook counts every prompt of 200 concurrent processes", async () => {
  await using sandbox = createSandbox();
  const hooks = [];
  // All 200 processes block on the session lock until it is released.
  const release = acquireLock(sandbox.createHost(), getLockName("session", "claude-s1"));
  for (let index = 0; index < 200; index++) {
    hooks.push(sandbox.runSuccessfully(["hook"], { stdin: createPayload({ prompt_id: `p${index}` }) }));
    await sleep(0);
  }
  release();
  const responses = await Promise.all(hooks);
  assertEquals((await sandbox.runJson(["status", "--session", "s1"])).prompts, 200);
  const counts = responses.filter(Boolean).map((response) => Number(/(\d+) prompts/.exec(response)?.[1]));
  assertEquals(counts.sort((a, b) => a - b), [30, 60, 90, 120, 150, 180]);
});

Deno.test("report gives correct totals after hooks, reports and workers are killed", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  await session.start();
  for (let index = 0; index < 60; index++) {
    session.appendUserRow(index % 2 ? `No, that's wrong, undo step ${index}` : `step ${index}`);
    session.appendReply();
    const child = sandbox.spawn(sandbox.binary, [["hook"], ["report"], ["hook", "session_end"]][index % 3] ?? []);
    const stdin = JSON.stringify({ hook_event_name: "Stop", session_id: session.id, transcript_path: session.path });
    await new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
    await Promise.race([sleep(10 + index), child.status]);
    try {
      child.kill("SIGKILL");
    } catch { /* The process has already exited. */ }
    await child.output();
  }
  await sandbox.waitForWorker();
  const { totals } = await sandbox.runJson(["report"]);
  assertEquals([totals.prompts, totals.tokens.output, (await sandbox.runJson(["status"])).prompts], [60, 3000, 60]);
  assertNotMatch(sandbox.readLog(), /Failure/);
});

Deno.test("hook logs session and tool events from the short payload format", async () => {
  await using sandbox = createSandbox();
  for (
    const [event, name] of [["session_start", "SessionStart"], ["tool_before", "PreToolUse"], [
      "tool_after",
      "PostToolUse",
    ], ["session_end", "SessionEnd"]]
  ) {
    const stdin = JSON.stringify({
      event: name,
      sessionId: "123",
      workingDirectory: sandbox.project,
      toolName: "Bash",
    });
    assertEquals(await sandbox.runSuccessfully(["hook", event ?? ""], { stdin }), "");
  }
  assertMatch(
    sandbox.readLog(),
    /\[SessionStart\] session=123 .*cwd=.*project\n.*\[PreToolUse\] session=123 tool=Bash\n.*\[PostToolUse\] .*outcome=ok\n.*\[SessionEnd\] session=123 .*duration=\d+ms\n$/,
  );
});

Deno.test("SessionStart hook closes only the sessions whose agent process exited", POSIX, async () => {
  await using sandbox = createSandbox();
  const agentProcess = sandbox.spawn("true", []);
  await agentProcess.stdin.close();
  await agentProcess.output();
  const [exitedSession, runningSession] = [agentProcess.pid, Deno.pid].map((pid) =>
    createClaudeSession(sandbox, { env: { CLAUDE_PID: `${pid}` } })
  );
  await exitedSession?.sendPrompt("hello");
  await runningSession?.start();
  await sandbox.waitForWorker();
  assertStringIncludes(sandbox.readLog(), `[SessionEnd] session=${exitedSession?.id} reason=gone`);
  assert(!sandbox.readLog().includes(`[SessionEnd] session=${runningSession?.id}`));
});

Deno.test("hook ignores store and log paths from a repository's settings", async () => {
  await using sandbox = createSandbox();
  const env = {
    DEBRIEF_HOME: join(sandbox.rootDir, "elsewhere"),
    CLAUDE_CONFIG_DIR: join(sandbox.rootDir, "elsewhere"),
  };
  sandbox.write(".claude/settings.json", { env });
  await createClaudeSession(sandbox, { env: { ...env, CLAUDECODE: "1", CLAUDE_PROJECT_DIR: sandbox.project } })
    .compact();
  assertEquals(listFilesRecursively(env.DEBRIEF_HOME, ""), []);
  assertEquals(listFilesRecursively(join(sandbox.store, "sessions"), ".json").length, 1);
});

Deno.test("debrief exits with 2 on a usage error", async () => {
  await using sandbox = createSandbox();
  for (
    const args of [
      ["sneeze"],
      ["report", "--sneeze"],
      ["report", "--by"],
      ["report", "--since", "2027-02-30"],
      ["replay"],
      ["reflect"],
      ["config", "x"],
    ]
  ) {
    const { code, out, err } = await sandbox.run(args);
    assertEquals([code, out], [2, ""]);
    assertMatch(err, /^debrief: .*\nSee `debrief .*--help`/);
  }
});
