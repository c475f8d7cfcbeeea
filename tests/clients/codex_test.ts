import { assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { countOccurrences } from "../support/sandbox.ts";
import { codex, listCodexHooks } from "./codex.ts";
import { installDebrief, sendPrompts, waitForHooks, withAgents } from "./harness.ts";

Deno.test("codex: init and uninstall leave hook approvals unchanged", () =>
  withAgents([codex], async (sandbox) => {
    const listTrustStatuses = async () => (await listCodexHooks(sandbox)).map(({ trustStatus }) => trustStatus);
    const createCustomHook = (command: string) => ({ hooks: [{ type: "command", command }] });
    sandbox.write(".codex/hooks.json", { hooks: { Stop: [createCustomHook("echo before")] } });
    await codex.trust(sandbox);
    assertMatch(await sandbox.runSuccessfully(["init", "--codex"]), /approve/);
    assertEquals((await listTrustStatuses()).sort(), ["trusted", ...Array(6).fill("untrusted")]);

    const file = JSON.parse(sandbox.read(".codex/hooks.json") ?? "");
    file.hooks.Stop.push(createCustomHook("echo after"));
    sandbox.write(".codex/hooks.json", file);
    await codex.trust(sandbox);
    for (const [command, count] of [["init", 8], ["uninstall", 2], ["init", 8]] as const) {
      await sandbox.runSuccessfully([command, "--codex"]);
      assertEquals(await listTrustStatuses(), Array(count).fill("trusted"));
    }
  }));

Deno.test("codex: status finds the current session inside an unattended exec run", () =>
  withAgents([codex], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
    await installDebrief(sandbox, codex);
    model.script.push({ shell: `${sandbox.binary} status --json` });
    const { code } = await sandbox.exec(join(sandbox.rootDir, "bin", "codex"), [
      "exec",
      "--sandbox",
      "danger-full-access",
      "hello",
    ]);
    assertEquals(code, 0);
    assertMatch(model.getLastTurnBody(), /agent\\": \\"codex/);
    assertNotMatch(model.getLastTurnBody(), /Debrief: session/);
  }));

Deno.test("codex: init in a linked worktree gives it the hooks and the approval of the main checkout", () =>
  withAgents([codex], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 1, repeat: false } });
    const worktreeDir = sandbox.createWorktree();
    await installDebrief(sandbox, codex);
    await sandbox.runSuccessfully(["init", "--codex"], { cwd: worktreeDir });
    const session = await codex.open(sandbox, { cwd: worktreeDir });
    await sendPrompts(sandbox, codex, session, "one", "two");
    await session.close();
    assertMatch(model.getLastTurnBody(), /has reached 1 prompt.*\$debrief/);
  }));

Deno.test("codex: a reminder that is ready before the reply joins the same turn, once", () =>
  withAgents([codex], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 2, repeat: false } });
    await installDebrief(sandbox, codex);
    const session = await codex.open(sandbox);
    await sendPrompts(sandbox, codex, session, "one");
    const sentAt = Date.now();
    model.script.push({ beforeResponse: () => waitForHooks(sandbox, codex, session, { sentAt, events: ["prompt"] }) });
    await sendPrompts(sandbox, codex, session, "two", "three");
    await session.close();
    assertEquals(model.getTurnRequests().map(({ body }) => countOccurrences(body, "Debrief: session")), [0, 0, 1, 1]);
    assertEquals((await sandbox.runJson(["status", "--session", session.id()])).prompts, 3);
  }));

Deno.test("codex: outside Windows, commandWindows does not change the hash that an approval covers", () =>
  withAgents([codex], async (sandbox) => {
    await sandbox.runSuccessfully(["init", "--codex", "--user", "--yes"]);
    const listHashes = async () => (await listCodexHooks(sandbox)).map(({ key, currentHash }) => [key, currentHash]);
    const hashes = await listHashes();
    const text = sandbox.read("../.codex/hooks.json") ?? "";
    assertEquals(text.match(/"commandWindows"/g)?.length, hashes.length);
    sandbox.write(
      "../.codex/hooks.json",
      JSON.parse(text, (key, value) => key === "commandWindows" ? undefined : value),
    );
    assertEquals(await listHashes(), hashes);
  }));
