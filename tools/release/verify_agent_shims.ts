// Verifies the commands that start an agent, with a mock that is installed as npm would: on Windows, as a `.cmd` shim.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { DELIMITER, join } from "@std/path";
import { RESUME_END_MARKER } from "../../core/agent/resume_text.ts";
import { quoteShellArg } from "../../core/util/text.ts";
import { createSandbox, type Sandbox, waitUntil } from "../../tests/support/sandbox.ts";
import { createClaudeSession } from "../../tests/support/session.ts";

const MOCK_AGENT_SOURCE = `const input = await new Response(Deno.stdin.readable).text();
const hasWindow = Deno.build.os === "windows" &&
  Deno.dlopen("kernel32.dll", { GetConsoleWindow: { parameters: [], result: "pointer" } }).symbols.GetConsoleWindow() !== null;
const path = Deno.env.get("HOME") + "/call.json";
Deno.writeTextFileSync(path + ".tmp", JSON.stringify({ args: Deno.args, input, hasWindow }));
Deno.renameSync(path + ".tmp", path);`;

function installMockAgent(sandbox: Sandbox, name: string): void {
  const directory = join(sandbox.rootDir, "npm bin");
  const words = [
    Deno.execPath(),
    "run",
    "-A",
    "--no-config",
    sandbox.write(join(directory, "agent.js"), MOCK_AGENT_SOURCE),
  ];
  if (Deno.build.os === "windows") {
    sandbox.write(join(directory, `${name}.cmd`), `@${words.map((word) => `"${word}"`).join(" ")} %*\r\n`);
  } else {
    Deno.chmodSync(
      sandbox.write(join(directory, name), `#!/bin/sh\nexec ${words.map(quoteShellArg).join(" ")} "$@"\n`),
      0o755,
    );
  }
  sandbox.env.PATH = directory + DELIMITER + sandbox.env.PATH;
}

/** Waits for a call of the mock agent, deletes its record, and asserts that no argument has a line break. */
async function waitForAgentCall(sandbox: Sandbox): Promise<{ args: string[]; input: string; hasWindow: boolean }> {
  const path = join(sandbox.home, "call.json");
  const call = JSON.parse(await waitUntil("a call of the mock agent", () => sandbox.read(path)));
  Deno.removeSync(path);
  assertEquals(call.args.filter((arg: string) => /[\r\n]/.test(arg)), []);
  return call;
}

/** Verifies that background reflection and `resume` pass their text to the agent, and that the worker opens no window. */
export async function verifyAgentShims(binary: string): Promise<void> {
  await using sandbox = createSandbox({ binary });
  installMockAgent(sandbox, "claude");
  sandbox.writeUserSettings({ feedback: { min_messages: 1, min_duration_hours: 0 } });
  sandbox.write(join(sandbox.store, "config.json"), { background: { enabled: true } });
  const session = createClaudeSession(sandbox, { start: Date.now() - 10_000 });
  await session.start();
  const prompt = 'Print "a & b" and %PATH% > café';
  await session.sendPrompt(`${prompt}\nThen stop.`);
  await sandbox.waitForWorker();

  // Only the worker that this hook starts can call the agent.
  await session.runHook("SessionEnd", { reason: "prompt_input_exit" });
  const { input, hasWindow } = await waitForAgentCall(sandbox);
  assertStringIncludes(input, "\nproposals:\n");
  assertEquals(hasWindow, false, "The worker's child has a console window");

  await sandbox.runSuccessfully(["resume", session.id]);
  const { args } = await waitForAgentCall(sandbox);
  for (const expected of [prompt, RESUME_END_MARKER]) assertStringIncludes(args.at(-1) ?? "", expected);
}
