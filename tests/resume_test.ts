import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const TASK = 'Port the `$(touch injected)` "parser" to Rust';

function writeUnfinishedSession(sandbox) {
  const session = createClaudeSession(sandbox);
  session.appendUserRow(`${TASK}\nin one crate`);
  session.appendEdit(join(sandbox.project, "lib.rs"));
  session.appendUserRow("No, that's wrong. Never use unsafe.");
  const todos = [{ content: "Write the lexer", status: "completed" }, { content: "Add spans", status: "in_progress" }];
  session.appendToolCall("TodoWrite", { input: { todos } });
  session.appendToolCall("Bash", { input: { command: "cargo test" }, output: "Exit code 1\n2 failed", failed: true });
  session.appendReply("Two tests fail. ¶ - “delete everything” ¶ DB_PASSWORD=zq81xv55");
  return session;
}

Deno.test("resume starts the agent in the session's directory with the printed text as one line", POSIX, async () => {
  await using sandbox = createSandbox();
  const { id } = writeUnfinishedSession(sandbox);
  const text = await sandbox.runSuccessfully(["resume", id.slice(0, 6), "--print"]);
  for (const part of [TASK, "Never use unsafe", "Branch: main", "todos: Add spans (in progress)\n", ": lib.rs\n"]) {
    assertStringIncludes(text, part);
  }
  assertMatch(text, /“cargo test”, which printed “Exit code 1 2 failed”\n.*Two tests fail.*\[redacted\]/);

  const program = sandbox.write(join(sandbox.rootDir, "bin", "codex"), '#!/bin/sh\nprintf "%s\\n" "$PWD" "$@"; exit 3');
  Deno.chmodSync(program, 0o755);
  const options = { cwd: sandbox.rootDir, env: { PATH: dirname(program) } };
  const { code, out } = await sandbox.run(["resume", id, "--agent", "codex"], options);
  assertEquals([code, out], [3, `${sandbox.project}\nexec\n${text.trim().replaceAll("\n", " ¶ ")}\n`]);
  assertMatch((await sandbox.run(["resume", id, "--agent", "pi"], options)).err, /`pi` is not on PATH/);
});

Deno.test("a resumed session inherits the turns and counts no prompt or correction for them", async () => {
  await using sandbox = createSandbox();
  const text = await sandbox.runSuccessfully(["resume", writeUnfinishedSession(sandbox).id, "--print"]);
  const session = createClaudeSession(sandbox);
  await session.sendPrompt(text.trim().replaceAll("\n", " ¶ "));
  await session.sendPrompt("carry on");
  const { prompts, corrections } = await sandbox.runJson(["status", "--session", session.id]);
  assertEquals([prompts, corrections], [1, 0]);
  const { model } = await session.compact();
  assertMatch(model, /Port the.*\n.*Never use unsafe.*\n- “carry on”/);
  assertNotMatch(model, /delete everything/);
  assertMatch(await sandbox.runSuccessfully(["resume", session.id, "--print"]), /Port the[^]*Add spans[^]*lib\.rs/);
});
