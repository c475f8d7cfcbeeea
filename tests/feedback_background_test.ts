// The agent here is a shell script. tests/clients/feedback_test.ts calls the real ones.
import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createFeedbackFixture, PAIN, SUBMISSION } from "./support/feedback.ts";
import { createSandbox, POSIX, type Sandbox, waitUntil } from "./support/sandbox.ts";

const definePosixTest = (name: string, fn: (context: Deno.TestContext) => Promise<void>) => Deno.test(name, POSIX, fn);
const createResponseScript = (result: string, is_error = false) =>
  `cat <<'END'\n${JSON.stringify({ type: "result", subtype: "success", is_error, result })}\nEND`;
/** A script that records its own PID, its child's and the worker's, and never responds. */
const HANGING_SCRIPT = 'sleep 600 & echo $$ $! $PPID >"$HOME/pids"; wait';

function createBackgroundFixture(sandbox: Sandbox, background: object, script = createResponseScript(SUBMISSION)) {
  const feedback = createFeedbackFixture(sandbox);
  const readHomeFile = (name: string) => sandbox.read(join(sandbox.home, name)) ?? "";
  const agentPath = join(sandbox.rootDir, "bin", "claude");
  const writeAgentScript = (script: string) =>
    Deno.chmodSync(
      sandbox.write(
        agentPath,
        `#!/bin/sh\necho "$1" >>"$HOME/calls"; env >"$HOME/env"; cat >"$HOME/digest"\n${script}\n`,
      ),
      0o755,
    );
  writeAgentScript(script);
  sandbox.env.PATH = `${sandbox.rootDir}/bin:${sandbox.env.PATH}`;
  sandbox.writeUserSettings({ feedback: { min_messages: 1, min_duration_hours: 0 } });
  sandbox.write(join(sandbox.store, "config.json"), { background });
  return {
    ...feedback,
    agentPath,
    writeAgentScript,
    readHomeFile,
    countCalls: () => readHomeFile("calls").split("\n").length - 1,
    runSession: async () => (await feedback.createSession()).end(),
    getProblem: async (): Promise<string> => (await sandbox.runJson(["status"])).background_problem ?? "",
  };
}

async function waitForProcessExit(sandbox: Sandbox, pids: string[]) {
  assertEquals(pids.length, 3);
  const readProcessStates = async () => (await sandbox.exec("ps", ["-o", "stat=", "-p", pids.join()])).out;
  await waitUntil("the agent and its child to exit", async () => !/^\s*[^Z\s]/m.test(await readProcessStates()));
}

definePosixTest("worker makes no model call if only project files enable it", async () => {
  await using sandbox = createSandbox();
  const { runSession, countCalls, readText } = createBackgroundFixture(sandbox, {});
  const background = { enabled: true };
  sandbox.write(".claude/settings.json", { background, feedback: { background } });
  sandbox.write(".debrief/config.json", { background });
  await runSession();
  assertEquals([countCalls(), readText().includes("2 prompts")], [0, true]);
});

definePosixTest("worker runs one background reflection for a session that ends twice", async (t) => {
  await using sandbox = createSandbox();
  const submission = SUBMISSION.replace(
    "hurt:",
    '  - "It read src/zebra."\n  - "Told not to touch the zebra table."\nhurt:',
  );
  const response = `Here:\n\`\`\`yaml\n${submission}proposals:\n  - rule: "Leave the zebra table alone."\n\`\`\``;
  const feedback = createBackgroundFixture(sandbox, { enabled: true }, createResponseScript(response));
  Object.assign(sandbox.env, {
    ANTHROPIC_API_KEY: "dummy",
    AWS_BEARER_TOKEN_BEDROCK: "dummy",
    CLAUDE_CODE_OAUTH_TOKEN: "stored-login",
  });
  const session = await feedback.createSession();
  session.appendToolCall("Bash", { output: "The output of a tool" });
  await session.sendPrompt("No, that's wrong. I said not to touch the zebra table, password=hunter2hunter2");
  await session.end();
  await session.end();

  assertEquals([feedback.countCalls(), await feedback.getProblem()], [1, ""]);
  await t.step("worker sends a redacted digest without tool output", () => {
    assertMatch(feedback.readHomeFile("digest"), /3 prompts[^]*zebra table, password=\[redacted\]/);
    assertNotMatch(feedback.readHomeFile("digest") + feedback.readHomeFile("env"), /hunter2|output of a tool|dummy/);
  });
  await t.step("worker runs the agent with its login and with hooks disabled", () => {
    for (const line of ["DEBRIEF_DISABLE=1", "OAUTH_TOKEN=stored-login"]) {
      assertStringIncludes(feedback.readHomeFile("env"), line);
    }
  });
  await t.step("worker saves only the sentences that pass the privacy checks", () => {
    assertMatch(feedback.readText(), new RegExp(`${PAIN}[^]*Searching was quick[^]*\\| background \\|`));
    assertNotMatch(feedback.readText(), /zebra/);
  });
  await t.step("worker stores the proposals for review", async () => {
    assertMatch(await sandbox.runSuccessfully(["reflect", "review"]), /Leave the zebra table alone/);
  });
});

definePosixTest("worker makes no model call for a session that submitted feedback", async () => {
  await using sandbox = createSandbox();
  const feedback = createBackgroundFixture(sandbox, { enabled: true });
  const session = await feedback.createSession();
  await feedback.addSuccessfully(session);
  await session.end();
  assertEquals(feedback.countCalls(), 0);
});

definePosixTest("worker passes API keys to the agent if use_api_key is true", async () => {
  await using sandbox = createSandbox();
  const feedback = createBackgroundFixture(sandbox, { enabled: true, use_api_key: true });
  sandbox.env.ANTHROPIC_API_KEY = "dummy";
  await feedback.runSession();
  assertStringIncludes(feedback.readHomeFile("env"), "ANTHROPIC_API_KEY=dummy");
});

definePosixTest("worker makes at most per_day sequential model calls for concurrent sessions", async () => {
  await using sandbox = createSandbox();
  const exclusiveScript = `mkdir "$HOME/busy" || exit; sleep 0.5; rmdir "$HOME/busy"\n${
    createResponseScript(SUBMISSION)
  }`;
  const { runSession, countCalls, readText, getProblem } = createBackgroundFixture(
    sandbox,
    { enabled: true, per_day: 3 },
    exclusiveScript,
  );
  await Promise.all([runSession(), runSession(), runSession(), runSession()]);
  assertEquals(countCalls(), 3);
  assertMatch(readText(), /- 4 sessions[^]*Seen in 3 sessions/);
  assertMatch(await getProblem(), /cap of 3 calls a day/);
});

definePosixTest("status reports each failed model call until one succeeds", async () => {
  await using sandbox = createSandbox();
  const { runSession, writeAgentScript, agentPath, readText, getProblem } = createBackgroundFixture(sandbox, {
    enabled: true,
    per_day: 9,
  });
  const failures: [string, RegExp][] = [
    [createResponseScript("Not logged in", true), /Not logged in.*background.use_api_key/],
    [createResponseScript("I would rather not."), /expected `worked:`|worked: missing/],
    ["echo out of credit >&2; exit 3", /claude exited with 3 and no answer: out of credit/],
  ];
  for (const [script, reason] of failures) {
    writeAgentScript(script);
    await runSession();
    assertMatch(await getProblem(), reason);
  }
  Deno.removeSync(agentPath);
  sandbox.env.PATH = join(sandbox.rootDir, "bin");
  await runSession();
  assertMatch(await sandbox.runSuccessfully(["status"]), /Background: .*claude/);
  assertMatch(readText(), /- 4 sessions/);

  sandbox.env.PATH += ":/usr/bin:/bin";
  writeAgentScript(createResponseScript(SUBMISSION));
  await runSession();
  assertEquals(await getProblem(), "");
});

definePosixTest("worker makes no model call if the background config is invalid", async () => {
  await using sandbox = createSandbox();
  const { runSession, countCalls, readText, getProblem } = createBackgroundFixture(sandbox, {
    enabled: true,
    per_day: "lots",
  });
  await runSession();
  assertMatch(await getProblem(), /config.json: per_day: expected a whole number/);
  assertEquals([countCalls(), readText().includes("2 prompts")], [0, true]);
});

definePosixTest("worker kills the process tree of a model call that times out", async () => {
  await using sandbox = createSandbox();
  const { runSession, readHomeFile, getProblem } = createBackgroundFixture(sandbox, {
    enabled: true,
    timeout_seconds: 3,
  }, HANGING_SCRIPT);
  await runSession();
  assertMatch(await getProblem(), /no answer in 3 s/);
  await waitForProcessExit(sandbox, readHomeFile("pids").trim().split(" "));
});

definePosixTest("SessionEnd hook exits before the background model call completes", async (t) => {
  await using sandbox = createSandbox();
  const { createSession, readHomeFile, countCalls, readText } = createBackgroundFixture(
    sandbox,
    { enabled: true },
    HANGING_SCRIPT,
  );
  await (await createSession()).runHook("SessionEnd");
  const pids = (await waitUntil("the call", () => readHomeFile("pids").trim())).split(" ");
  assertMatch(readText(), /2 prompts/);
  await t.step("worker termination kills the background model call", async () => {
    const [, , workerPid] = pids;
    Deno.kill(Number(workerPid), "SIGKILL");
    await waitForProcessExit(sandbox, pids);
  });
  await t.step("worker does not retry an interrupted background model call", async () => {
    await sandbox.waitForWorker();
    assertEquals(countCalls(), 1);
  });
});
