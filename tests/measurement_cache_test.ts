import { assertEquals, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { removePath } from "../core/system/fs.ts";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

Deno.test("rules updates its cached counts after a new call, a fork, a new rule and a deletion", async () => {
  await using sandbox = createSandbox();
  const listCounts = async () =>
    (await sandbox.runJson(["rules"])).rules.map(({ violations }) => violations.before + violations.after);
  const parent = createClaudeSession(sandbox, { start: Date.now() - 7_200_000 });
  parent.appendToolCall("Bash", { input: { command: "npm install leftpad" } });
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm.", "--deny-command", "npm install"]);
  assertEquals([await listCounts(), await listCounts()], [[1], [1]]);
  parent.appendToolCall("Bash", { input: { command: "npm install && git push" } });
  assertEquals(await listCounts(), [2]);

  const fork = createClaudeSession(sandbox);
  fork.appendRow({ type: "queue-operation", cwd: undefined });
  const copiedRows = sandbox.read(parent.path)?.replaceAll(`"sessionId":"${parent.id}"`, `"sessionId":"${fork.id}"`);
  sandbox.write(fork.path, `${sandbox.read(fork.path)}${copiedRows}`);
  fork.appendToolCall("Bash", { input: { command: "npm install" } });
  await sandbox.runSuccessfully(["rules", "add", "Never push.", "--deny-command", "git push"]);
  assertEquals(await listCounts(), [3, 1]);
  removePath(fork.path);
  assertEquals(await listCounts(), [2, 1]);
  assertNotMatch(Deno.readTextFileSync(join(sandbox.store, "measurements.json")), /npm|leftpad/);
});
