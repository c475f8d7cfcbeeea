import { assertEquals, assertStringIncludes } from "@std/assert";
import { DRIVERS } from "./agents.ts";
import { claude } from "./claude.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";

const TASK = "Rename the zebra table to $(touch injected).";
const CORRECTION = "No, that's wrong. Keep the old column names.";

Deno.test("resume takes a task from Claude Code through every other agent and back", () =>
  withAgents(DRIVERS, async (sandbox, model) => {
    for (const agent of DRIVERS) await installDebrief(sandbox, agent);
    const session = await claude.open(sandbox);
    await sendPrompts(sandbox, claude, session, TASK, CORRECTION);
    await session.close();

    const ids = [session.id()];
    for (const agent of [...DRIVERS.filter((agent) => agent !== claude), claude]) {
      const requestCount = model.getTurnRequests().length;
      await sandbox.runSuccessfully(["resume", ids.at(-1), "--agent", agent.name]);
      const body = model.getTurnRequests()[requestCount]?.body ?? "";
      for (const text of ["[Debrief resume]", TASK, CORRECTION]) assertStringIncludes(body, text);

      const { rows } = await sandbox.runJson(["report", "--by", "session", "--agent", agent.name]);
      const row = rows.find(({ key }) => !ids.some((id) => key.includes(id)));
      const { session_id, prompts, corrections } = await sandbox.runJson(["status", "--session", row.key]);
      assertEquals([prompts, corrections], [0, 0]);
      ids.push(session_id);
    }
    assertEquals(sandbox.read("injected"), undefined);
  }));

/** Makes an agent's resume command answer `prompt` and exit, because a test has no terminal. */
function toHeadlessCommand([program, ...args]: string[], prompt: string) {
  const subcommand = { codex: "exec", opencode: "run" }[program];
  return subcommand ? [program, subcommand, ...args, prompt] : [program, ...args, "-p", prompt];
}

for (const agent of DRIVERS) {
  Deno.test(`${agent.name}: the resume command of a search match reopens its session`, () =>
    withAgents([agent], async (sandbox, model) => {
      await agent.trust(sandbox);
      const session = await agent.open(sandbox);
      await session.sendPrompt(TASK);
      await session.close();
      const { matches: [{ resume_command }] } = await sandbox.runJson(["search", "zebra"]);
      const [program, ...args] = toHeadlessCommand(resume_command.split(" "), "Continue with the okapi.");
      const child = sandbox.spawn(`${sandbox.rootDir}/bin/${program}`, args);
      await child.stdin.close();
      const { code, stderr } = await child.output();
      assertEquals(code, 0, new TextDecoder().decode(stderr));
      for (const text of [TASK, "okapi"]) assertStringIncludes(model.getLastTurnBody(), text);
    }));
}
