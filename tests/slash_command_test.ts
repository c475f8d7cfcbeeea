import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";
import { formatRows, piRows } from "./support/transcript_rows.ts";

Deno.test("reflect digest and the handover quote a custom slash command, which counts as no prompt", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow(
    "<command-name>/model</command-name>\n<command-message>model</command-message>\n<command-args>opus</command-args>",
  );
  session.appendUserRow(
    "<command-message>plan</command-message>\n<command-name>/plan</command-name>\n<command-args>a CSV export</command-args>",
  );
  await session.sendPrompt("go ahead");
  const { turns } = await sandbox.runJson(["reflect", "digest"]);
  assertEquals(turns.map(({ text }) => text), ["/plan a CSV export", "go ahead"]);
  assertMatch((await session.compact()).model, /“\/plan a CSV export”\n- “go ahead”/);
  assertEquals((await sandbox.runJson(["sessions"])).sessions[0].prompts, 1);
});

Deno.test("resume takes the task from the arguments of a Pi skill", async () => {
  await using sandbox = createSandbox();
  const skill = '<skill name="plan" location="/plan/SKILL.md">\nWrite a plan.\n</skill>';
  const rows = [
    piRows.createHeader("p1"),
    ...piRows.createTurn("a", skill, 1),
    ...piRows.createTurn("b", `${skill}\n\na CSV export`, 1),
  ];
  sandbox.write(join(sandbox.home, ".pi/agent/sessions/project/1_p1.jsonl"), formatRows(rows));
  assertMatch(
    await sandbox.runSuccessfully(["resume", "p1", "--print"]),
    /began:\n- “\/skill:plan a CSV export”\n\[End/,
  );
});
