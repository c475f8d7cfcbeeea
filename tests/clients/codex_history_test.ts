import { assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ROOT } from "../../tools/provide.ts";
import { codex } from "./codex.ts";
import { withAgents } from "./harness.ts";

Deno.test("codex: migrate-rollouts changes no total", () =>
  withAgents([codex], async (sandbox) => {
    const paths = ["original", "fork"].map((name) => {
      const text = Deno.readTextFileSync(join(ROOT, "tests", "testdata", "codex_migration", "legacy", `${name}.jsonl`));
      const { id } = JSON.parse(text.slice(0, text.indexOf("\n"))).payload;
      return sandbox.write(
        join(sandbox.home, ".codex/sessions/2026/10/14", `rollout-2026-10-14T09-00-00-${id}.jsonl`),
        text,
      );
    });
    const expected = await sandbox.runJson(["report", "--all-projects"]);
    assertEquals(expected.totals.prompts, 3);
    await sandbox.exec(join(sandbox.rootDir, "bin", "codex"), ["migrate-rollouts", "--apply"]);
    for (const path of paths) assertStringIncludes(sandbox.read(path) ?? "", '"history_mode":"paginated"');
    assertEquals(await sandbox.runJson(["report", "--all-projects"]), expected);
  }));

Deno.test("codex: a fork counts a prompt that is sent as soon as it starts", () =>
  withAgents([codex], async (sandbox) => {
    const conversation = await codex.open(sandbox);
    await conversation.sendPrompt("add a cart");
    await conversation.close();
    const args = ["exec", "fork", conversation.id(), "add a discount"];
    const { code, err } = await sandbox.exec(join(sandbox.rootDir, "bin", "codex"), args);
    assertEquals(code, 0, err);
    const { totals } = await sandbox.runJson(["report"]);
    assertEquals([totals.sessions, totals.prompts], [2, 2]);
  }));
