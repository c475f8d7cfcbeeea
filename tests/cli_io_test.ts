import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import * as fc from "fast-check";
import { escapeControlCharacters, writeOutput } from "../cli/io.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";

const CONTROL_TEXT = "\x1b[2J\x07\r\x7f\x9b\u202e\u2066";
const CONTROL_PATTERN = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;

async function runWithBytes(sandbox: Sandbox, args: string[], bytes: number[]) {
  const child = sandbox.spawn(sandbox.binary, args);
  await new Blob([new Uint8Array(bytes)]).stream().pipeTo(child.stdin);
  const { code, stdout, stderr } = await child.output();
  return { code, out: new TextDecoder().decode(stdout), err: new TextDecoder().decode(stderr) };
}

const encodeLatin1 = (text: string) => [...text].map((character) => character.charCodeAt(0));

Deno.test("escapeControlCharacters keeps serialized JSON equal", async () => {
  const text = fc.string({ unit: fc.constantFrom(...CONTROL_TEXT, "\\", '"', "\n", "é", "😀") });
  await fc.assert(
    fc.property(fc.dictionary(text, text, { noNullPrototype: true }), (data) => {
      const output = escapeControlCharacters(JSON.stringify(data, null, 2));
      assertNotMatch(output, CONTROL_PATTERN);
      assertEquals(JSON.parse(output), data);
    }),
    { seed: 1 },
  );
});

Deno.test("escapeControlCharacters keeps tabs, line endings and joiners", () => {
  const text = "a\tb\r\nc\n👩\u200d💻 שלום";
  assertEquals(escapeControlCharacters(text), text);
});

Deno.test("writeOutput writes a control sequence only to a terminal", () => {
  for (const [isTerminal, expected] of [[true, "\x1b[1m\\u001b[2J"], [false, "\\u001b[2J"]] as const) {
    let output = "";
    const writeSync = (bytes: Uint8Array) => (output += new TextDecoder().decode(bytes), bytes.length);
    writeOutput({ isTerminal: () => isTerminal, writeSync }, { sequence: "\x1b[1m" }, "\x1b[2J");
    assertEquals(output, expected);
  }
});

Deno.test("commands escape control characters from settings, paths and arguments", POSIX, async () => {
  await using sandbox = createSandbox({ name: `project${CONTROL_TEXT}` });
  sandbox.write(".claude/settings.json", { feedback: { dir: `feedback${CONTROL_TEXT}` } });
  const commands = [
    ["init", "--claude", "--yes"],
    ["purge", "--dry-run"],
    ["report", "--html", "report.html"],
    ["hook", "--verbose", CONTROL_TEXT],
  ];
  for (const args of commands) {
    const { out, err } = await sandbox.run(args, { stdin: "{}" });
    assertNotMatch(out + err, CONTROL_PATTERN);
    assertStringIncludes(out + err, "\\u001b[2J");
  }
});

Deno.test("config --json escapes control characters without changing values", POSIX, async () => {
  await using sandbox = createSandbox({ name: `project${CONTROL_TEXT}` });
  const output = await sandbox.runSuccessfully(["config", "--json"]);
  assertNotMatch(output, CONTROL_PATTERN);
  assertEquals(JSON.parse(output).project, sandbox.project);
});

for (const command of ["reflect propose", "feedback add"]) {
  Deno.test(`${command} rejects input that is not UTF-8`, async () => {
    await using sandbox = createSandbox();
    // The second input ends in the first byte of a multibyte sequence.
    for (const text of ["worked: Größe", "worked: caf\xc3"]) {
      const { code, err } = await runWithBytes(sandbox, command.split(" "), encodeLatin1(text));
      assertEquals(code, 1);
      assertStringIncludes(err, "expected UTF-8");
    }
  });

  Deno.test(`${command} rejects text that an unquoted # truncates`, async () => {
    await using sandbox = createSandbox();
    const stdin = command === "feedback add" ? "worked: Found issue #12" : "proposals:\n- rule: Never close issue #12";
    const { code, err } = await sandbox.run(command.split(" "), { stdin });
    assertEquals(code, 1);
    assertMatch(err, /"#12" on line \d as a comment/);
  });
}

Deno.test("hook accepts a payload that contains invalid UTF-8", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  const payload = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s1", prompt: "Größe" });
  assertMatch((await runWithBytes(sandbox, ["hook"], encodeLatin1(payload))).out, /1 prompt/);
});
