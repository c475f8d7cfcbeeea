import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { countOccurrences, waitUntil } from "../support/sandbox.ts";
import { DRIVERS } from "./agents.ts";
import { claude } from "./claude.ts";
import { codex, listCodexHooks } from "./codex.ts";
import { installDebrief, withAgents } from "./harness.ts";
import { pi } from "./pi.ts";
import { countCheckProcesses, openUnrestricted } from "./unrestricted.ts";

const RULES = [
  ["Publish with the release script.", "--deny-command", "touch denied"],
  ["Never edit generated code.", "--deny-path", "generated/**"],
  ["Lint before you deploy.", "--require", "test -d .git", "--before", "mkdir"],
];

/** Selects a Codex model that has subagents, and that calls its other tools from a script. */
function enableCodeMode(sandbox) {
  const configPath = join(sandbox.home, ".codex", "config.toml");
  sandbox.write(configPath, sandbox.read(configPath).replace("gpt-5.5", "gpt-6.2-sol"));
}

function toCodeModeStep({ shell, tool }) {
  const call = shell
    ? `exec_command(${JSON.stringify({ cmd: shell })})`
    : `${tool.name}(${JSON.stringify(tool.input)})`;
  return { tool: { name: "exec", input: `text(await tools.${call})` } };
}

async function installWithRules(sandbox, agent, ...flags) {
  await installDebrief(sandbox, agent, ...flags);
  for (const rule of RULES) await sandbox.runSuccessfully(["rules", "add", ...rule]);
  await agent.trust(sandbox);
}

async function readViolations(sandbox) {
  const { rules } = await sandbox.runJson(["rules"]);
  return RULES.map(([text]) => {
    const { before, after, blocked } = rules.find((rule) => rule.text === text).violations;
    return [before, after, blocked];
  });
}

const listFiles = (sandbox) =>
  [...Deno.readDirSync(sandbox.project)].map(({ name }) => name).filter((name) => !name.startsWith(".")).sort();

for (const agent of DRIVERS) {
  Deno.test(`${agent.name}: checks deny matching calls, allow the others, and are counted`, () =>
    withAgents([agent], async (sandbox, model) => {
      await installWithRules(sandbox, agent);
      const session = await openUnrestricted(sandbox, agent);
      await session.sendPrompt("Hello.");
      model.script.push(
        { shell: "touch first && CI=1 bash -c 'cd .\ntouch denied'" },
        { shell: "echo 'touch denied' > allowed" },
        agent.createWriteStep(join(sandbox.project, "generated", "deep", "a.ts")),
        { shell: "mkdir before-lint" },
        { shell: "test -d .git" },
        { shell: "mkdir after-lint" },
        agent.createWriteStep(join(sandbox.project, "source.ts")),
        { shell: "mkdir after-edit" },
        { shell: "test -d .git && mkdir chained" },
      );
      await session.sendPrompt("Go on.");
      await session.close();

      assertEquals(listFiles(sandbox), ["after-lint", "allowed", "chained", "source.ts"]);
      const bodies = model.getTurnRequests().map(({ body }) => body);
      assertEquals(bodies.map((body) => countOccurrences(body, "Project rule (Debrief)")).join(""), "00112333344");
      assertStringIncludes(bodies[2], `Project rule (Debrief): ${RULES[0][0]}`);
      assertEquals(await readViolations(sandbox), [[0, 0, 1], [0, 0, 1], [0, 0, 2]]);
      const { totals } = await sandbox.runJson(["report"]);
      assertEquals([totals.tool_calls, totals.tool_failures, totals.rejections], [9, 0, 0]);
      assertNotMatch(sandbox.readLog(), /Failure/);
    }));

  Deno.test(`${agent.name}: a check allows the call if the binary is missing`, () =>
    withAgents([agent], async (sandbox, model) => {
      const program = join(sandbox.rootDir, "bin", "debrief");
      Deno.symlinkSync(sandbox.binary, program);
      await installWithRules(sandbox, agent, "--user");
      Deno.removeSync(program);
      model.script.push({ shell: "touch denied" });
      const session = await openUnrestricted(sandbox, agent);
      await session.sendPrompt("Go on.");
      await session.close();
      assertEquals(listFiles(sandbox), ["denied"]);
    }));
}

for (const agent of [claude, pi]) {
  Deno.test(`${agent.name}: only a call that a check concerns starts a process`, () =>
    withAgents([agent], async (sandbox, model) => {
      const steps = [
        { shell: "git status" },
        { shell: "npm test" },
        agent.createWriteStep(join(sandbox.project, "a.ts")),
        { shell: "git -C . 'push' -f" },
        { shell: "npm i" },
        { shell: "npm install" },
        agent.createWriteStep(join(sandbox.project, "web", "a.lock")),
        agent.createWriteStep(join(sandbox.project, "my (dist)", "deep", "a.js")),
      ];
      const checks = [
        "--deny-command=git push --force",
        "--deny-command=npm install",
        "--deny-path=*.{lock,sum}",
        "--deny-path=my (dist)",
      ];
      assertEquals(await countCheckProcesses(sandbox, model, agent, { checks, steps }), [0, 0, 0, 1, 1, 1, 1, 1]);
    }));
}

const SUBAGENT_CASES = [
  ...DRIVERS.filter(({ subagentStep }) => subagentStep).map((agent) => [agent, "none"]),
  [codex, "none"],
  [codex, "all"],
];

for (const [agent, forkTurns] of SUBAGENT_CASES) {
  Deno.test(`${agent.name}: a subagent that inherits ${forkTurns} of the turns has the rules once, and is checked`, () =>
    withAgents([agent], async (sandbox, model) => {
      if (agent === codex) enableCodeMode(sandbox);
      await installWithRules(sandbox, agent);
      const convertStep = agent === codex ? toCodeModeStep : (step) => step;
      const { tool } = agent.subagentStep ?? {
        tool: {
          name: "spawn_agent",
          namespace: "collaboration",
          input: { task_name: "child", message: "Work.", fork_turns: forkTurns },
        },
      };
      const parentSteps = [...[{ shell: "touch denied" }, { shell: "test -d .git" }].map(convertStep), { tool }];
      const childSteps = [
        { shell: "touch denied" },
        { shell: "mkdir after-parent-lint" },
        agent.createWriteStep(join(sandbox.project, "source.ts")),
        { shell: "mkdir after-edit" },
      ].map(convertStep);
      const childBodies = [];
      model.script.push(
        ...Array(20).fill(({ body }) => {
          const isChild = agent === codex
            ? body.includes('"recipient":"/root/child"')
            : !body.includes("Delegate this.");
          if (isChild) childBodies.push(body);
          return (isChild ? childSteps : parentSteps).shift() ?? {};
        }),
      );
      const session = await openUnrestricted(sandbox, agent);
      await session.sendPrompt("Delegate this.");
      await waitUntil("the subagent's last request", () => childBodies.length > 4);
      await session.close();
      assertEquals(countOccurrences(childBodies[0], `- ${RULES[0][0]}`), 1);
      assertEquals(listFiles(sandbox), ["after-parent-lint", "source.ts"]);
      assertEquals(await readViolations(sandbox), [[0, 0, 2], [0, 0, 0], [0, 0, 1]]);
      const { totals } = await sandbox.runJson(["report"]);
      assertEquals([totals.sessions, totals.prompts], [1, 1]);
    }));
}

Deno.test("a rule that is added once denies the same command in every agent", () =>
  withAgents(DRIVERS, async (sandbox, model) => {
    for (const agent of DRIVERS) await installDebrief(sandbox, agent);
    await sandbox.runSuccessfully(["rules", "add", ...RULES[0]]);
    for (const agent of DRIVERS) {
      await agent.trust(sandbox);
      model.script.push({ shell: "touch denied" });
      const session = await openUnrestricted(sandbox, agent);
      await session.sendPrompt("Go on.");
      await session.close();
      assertEquals(countOccurrences(model.getLastTurnBody(), `Project rule (Debrief): ${RULES[0][0]}`), 1, agent.name);
    }
    assertEquals(listFiles(sandbox), []);
    const { rules: [{ violations }] } = await sandbox.runJson(["rules"]);
    assertEquals(violations.blocked, DRIVERS.length);
  }));

Deno.test("codex: only the first check needs an approval", () =>
  withAgents([codex], async (sandbox) => {
    const listUnapprovedHooks = async () =>
      (await listCodexHooks(sandbox)).filter((hook) => hook.trustStatus !== "trusted");
    await installDebrief(sandbox, codex);
    assertStringIncludes(await sandbox.runSuccessfully(["rules", "add", ...RULES[0]]), "approve");
    const [hook, ...otherHooks] = await listUnapprovedHooks();
    assert(hook.key.includes("pre_tool_use") && !otherHooks.length);
    await codex.trust(sandbox);
    assertNotMatch(await sandbox.runSuccessfully(["rules", "add", ...RULES[1]]), /approve/);
    assertEquals(await listUnapprovedHooks(), []);
  }));
