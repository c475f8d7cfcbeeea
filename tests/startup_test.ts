import { assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { listDirectory } from "../core/system/fs.ts";
import { ROOT } from "../tools/provide.ts";
import { createSandbox } from "./support/sandbox.ts";
import { parseHookResponse } from "./support/session.ts";

Deno.test("hook reads no global that loads Deno's Node compatibility layer", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  const watcher = sandbox.write(
    join(sandbox.rootDir, "watcher.js"),
    `for (const name of ["process", "setTimeout"]) {
      const value = globalThis[name];
      Object.defineProperty(globalThis, name, { configurable: true, get: () => (console.error(name), value) });
    }`,
  );
  const denoArgs = [
    "run",
    "--quiet",
    "-A",
    "--no-config",
    "--no-npm",
    `--preload=${watcher}`,
    join(ROOT, "dist", "js", "main.js"),
  ];
  const stdin = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s1", prompt: "hi" });
  const { out, err } = await sandbox.exec(Deno.execPath(), [...denoArgs, "hook"], { stdin });
  assertMatch(parseHookResponse(out).model, /1 prompt/);
  assertEquals(err, "");
});

Deno.test("each entry's bundle is ASCII, and imports no small chunk and no node:module", () => {
  const directory = join(ROOT, "dist", "js");
  const names = listDirectory(directory).map(({ name }) => name).filter((name) => name.includes("_entry"));
  assertMatch(names.join(), /claude_hook_entry\.apply_rows/);
  for (const name of names) {
    assertNotMatch(Deno.readTextFileSync(join(directory, name)), /[\u0080-\uffff]|"\.\/chunk-|"node:module"/, name);
  }
});
