// Behavior that is common to all agents.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createOtlpBackend } from "../support/otlp.ts";
import { countOccurrences, type Sandbox, waitUntil } from "../support/sandbox.ts";
import { assertAsReported, buildSetupArgs } from "../support/sync.ts";
import { startSyncServer } from "../support/sync_server.ts";
import { DRIVERS } from "./agents.ts";
import { claude } from "./claude.ts";
import type { AgentDriver } from "./driver.ts";
import { codex } from "./codex.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";
import type { Model } from "./model.ts";
import { pi } from "./pi.ts";

const CORRECTION = "No, that's wrong. Don't touch the zebra table.";
const RULE = "Feed the okapi first.";
const REMINDER = "has reached 4 prompts";

const waitForSessionEnd = (sandbox: Sandbox, id: string) =>
  waitUntil("the session's end", () => sandbox.readLog().includes(`[SessionEnd] session=${id}`));

/** The reminder is in the fourth or fifth request, and from then on once. Codex may ask once more in the fourth turn. */
function assertRemindedOnce(model: Model) {
  const counts = model.getTurnRequests().map(({ body }) => countOccurrences(body, "Debrief: session"));
  assertMatch(counts.join(""), /^0000?1+$/);
  assertStringIncludes(model.getLastTurnBody(), REMINDER);
}

async function runSingleTurn(sandbox: Sandbox, agent: AgentDriver, getLastTurnBody: () => string) {
  const session = await agent.open(sandbox);
  await session.sendPrompt("hello");
  await session.close();
  return getLastTurnBody();
}

for (const agent of DRIVERS) {
  Deno.test(`${agent.name}: the full lifecycle works from init to uninstall`, () =>
    withAgents([agent], async (sandbox, model) => {
      sandbox.writeUserSettings({ feedback: { min_messages: 4, repeat: false } });
      await installDebrief(sandbox, agent);
      await using server = startSyncServer(createOtlpBackend());
      await sandbox.runSuccessfully(buildSetupArgs(server));
      await sandbox.runSuccessfully(["rules", "add", RULE]);

      const session = await agent.open(sandbox, { needsEndEvent: true });
      await sendPrompts(
        sandbox,
        agent,
        session,
        "one",
        "two",
        CORRECTION,
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
      );
      assertRemindedOnce(model);

      await session.compact();
      const next = model.getTurnRequests().length;
      model.script.push({ shell: "echo hello" }, { shell: "ls no-such-file" });
      await sendPrompts(sandbox, agent, session, "go on");
      assertStringIncludes(model.getTurnRequests()[next]?.body ?? "", `“${CORRECTION}”`);
      assertStringIncludes(model.getTurnRequests()[next]?.body ?? "", RULE);
      await session.close();
      await waitForSessionEnd(sandbox, session.id());

      const { tokens, prompts, tool_calls, tool_failures, overhead } = await sandbox.runJson([
        "status",
        "--session",
        session.id(),
      ]);
      assertEquals({ prompts, tool_calls, tool_failures }, { prompts: 10, tool_calls: 2, tool_failures: 1 });
      for (const kind of ["input", "output", "cache_read"] as const) {
        const { turn, summary, side } = model.served;
        assertEquals(tokens[kind] + (overhead?.[kind] ?? 0), turn[kind] + summary[kind] + side[kind]);
        if (agent === claude) assertEquals(tokens[kind], turn[kind]);
      }
      const { matches } = await sandbox.runJson(["search", "zebra table"]);
      assertEquals(matches.map(({ session_id, role }) => [session_id, role]), [[session.id(), "user"]]);
      await waitUntil(
        "the session's end to be synced",
        () =>
          [...server.backend.series.values()].some(({ attributes }) =>
            attributes["debrief.session.status"] === "completed"
          ),
      );
      await sandbox.waitForWorker();
      await assertAsReported(sandbox, server.backend.totals());
      assertNotMatch(sandbox.readLog(), /Failure/);
      assertEquals(sandbox.git("status", "--porcelain"), "");

      sandbox.writeUserSettings({ feedback: { min_messages: 1, enabled: false } });
      const disabledSession = await agent.open(sandbox, { needsEndEvent: true });
      await sendPrompts(sandbox, agent, disabledSession, "one", "two", "three");
      await disabledSession.close();
      assertNotMatch(model.getLastTurnBody(), /Debrief: session/);
      await waitForSessionEnd(sandbox, disabledSession.id());

      await sandbox.runSuccessfully(["uninstall"]);
      const log = sandbox.readLog();
      assertNotMatch(await runSingleTurn(sandbox, agent, model.getLastTurnBody), /debrief-status/);
      assertEquals(sandbox.readLog(), log);
      assertEquals([...Deno.readDirSync(sandbox.project)].map(({ name }) => name), [".git"]);
    }, { name: "my projé" }));

  Deno.test(`${agent.name}: a user and a project install together count and remind once`, () =>
    withAgents([agent], async (sandbox, model) => {
      sandbox.writeUserSettings({ feedback: { min_messages: 4 } });
      await installDebrief(sandbox, agent, "--user");
      Deno.symlinkSync(sandbox.binary, join(sandbox.rootDir, "bin", "debrief"));
      await installDebrief(sandbox, agent, "--shared");
      await sandbox.runSuccessfully(["rules", "add", RULE]);
      const session = await agent.open(sandbox);
      await sendPrompts(sandbox, agent, session, "one", "two", "three", "four", "five", "six");
      await session.close();
      assertRemindedOnce(model);
      assertEquals(countOccurrences(sandbox.readLog(), "[SessionStart]"), 1);
      assertEquals(countOccurrences(model.getLastTurnBody(), RULE), 1);
      assertEquals((await sandbox.runJson(["status", "--session", session.id()])).prompts, 6);
    }));

  for (
    const [failureMode, script] of [["missing", ""], ["crashing", "echo '{oops'; kill -SEGV $$"], [
      "hanging",
      "exec sleep 15",
    ]]
  ) {
    Deno.test(`${agent.name}: with the binary ${failureMode}, the agent still answers and runs a checked command`, () =>
      withAgents([agent], async (sandbox, model) => {
        const program = join(sandbox.rootDir, "bin", "debrief");
        Deno.symlinkSync(sandbox.binary, program);
        await installDebrief(sandbox, agent);
        await sandbox.runSuccessfully(["rules", "add", RULE, "--deny-command", "echo tools-work"]);
        await agent.trust(sandbox);
        Deno.removeSync(program);
        if (script) Deno.writeTextFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
        model.script.push({ shell: "echo tools-work | tr a-z A-Z" });
        assertStringIncludes(await runSingleTurn(sandbox, agent, model.getLastTurnBody), "TOOLS-WORK");
        assertEquals(sandbox.readLog(), "");
      }));
  }
}

for (
  const [agent, flag] of [[claude, "--no-session-persistence"], [pi, "--no-session"], [codex, "--ephemeral"]] as const
) {
  Deno.test(`${agent.name}: a session with no transcript counts its prompts`, () =>
    withAgents([agent], async (sandbox, model) => {
      sandbox.writeUserSettings({ feedback: { min_messages: 4 } });
      await installDebrief(sandbox, agent);
      const session = await agent.open(sandbox, { args: [flag] });
      await sendPrompts(sandbox, agent, session, "again", "again", "again", "again", "again");
      await session.close();
      assertStringIncludes(model.getLastTurnBody(), REMINDER);
      const status = await sandbox.runJson(["status", "--session", session.id()]);
      assertEquals([status.prompts, status.failure], [5, undefined]);
    }));
}

Deno.test("a rule approved in one agent is in the next request of every agent", () =>
  withAgents(DRIVERS, async (sandbox, model) => {
    for (const agent of DRIVERS) await installDebrief(sandbox, agent);
    const rules = DRIVERS.map((_, index) => `Name every giraffe after rule ${index}.`);
    for (const [index, agent] of DRIVERS.entries()) {
      const rule = rules[index];
      const formatReflectCommand = (args: string) => `${sandbox.binary} reflect ${args}`;
      const findLastMatch = (pattern: RegExp, body: string) => body.match(pattern)?.at(-1);
      const session = await agent.open(
        sandbox,
        agent === claude ? { args: ["--allowedTools", `Bash(${formatReflectCommand("apply")} *)`] } : {},
      );
      await sendPrompts(sandbox, agent, session, `Remember: giraffes get names, as rule ${index} says.`);
      model.script.push(
        ...agent === claude ? [] : [{ shell: `${sandbox.binary} skill reflect --agent ${agent.name}` }],
        { shell: formatReflectCommand("digest") },
        ({ body }) => ({
          shell: formatReflectCommand(
            `propose <<'EOF'\nproposals:\n  - rule: "${rule}"\n    evidence: [${
              findLastMatch(/(?<=- )s-[0-9a-f]{8}/g, body)
            }]\nEOF`,
          ),
        }),
        { text: "Keep it?" },
        ({ body }) => ({ shell: formatReflectCommand(`apply ${findLastMatch(/p-[0-9a-f]{8}/g, body)}`) }),
      );
      await session.sendPrompt(agent.formatSkillPrompt("reflect"));
      assertStringIncludes(model.getLastTurnBody(), "turn their corrections into persistent rules");
      assert(
        agent === claude || model.getLastTurnBody().includes(`skill reflect --agent ${agent.name} --as`),
        agent.name,
      );
      await session.sendPrompt("yes");
      await session.close();
    }
    for (const agent of DRIVERS) {
      const body = await runSingleTurn(sandbox, agent, model.getLastTurnBody);
      assertEquals(rules.map((rule) => countOccurrences(body, `- ${rule}`)), rules.map(() => 1), agent.name);
    }
  }));
