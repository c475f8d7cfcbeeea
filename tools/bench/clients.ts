// The latency that hooks add in the real agents: the same session with and without hooks, interleaved.
import { join } from "@std/path";
import { DRIVERS } from "../../tests/clients/agents.ts";
import { claude } from "../../tests/clients/claude.ts";
import type { AgentDriver, AgentSession } from "../../tests/clients/driver.ts";
import { copilot } from "../../tests/clients/copilot.ts";
import { installDebrief } from "../../tests/clients/harness.ts";
import { type Model, startScriptedModel } from "../../tests/clients/model.ts";
import { createSandbox, type Sandbox, sleep } from "../../tests/support/sandbox.ts";
import { installCondaPackage } from "../provide.ts";
import { createRatioResult, type Result } from "./result.ts";
import { computeMedian, createStartupRunner, measureRunners } from "./timing.ts";

const ROUNDS = { prompt: 60, tool: 40, exit: 15 };
type Operation = keyof typeof ROUNDS;

/** A minimal shell hook for the same reminder: it reads two settings and increments a counter. */
const SHELL_HOOK = `#!/bin/bash
on=$(jq -r '.feedback.enabled' .claude/settings.local.json)
at=$(jq -r '.feedback.min_messages // 30' .claude/settings.local.json)
count=$(($(cat "$TMPDIR/count" 2>/dev/null || echo 0) + 1))
echo "$count" >"$TMPDIR/count"
if [[ $on != false && $count -eq $at ]]; then echo "This session has $count messages: offer to record feedback."; fi
`;

const SETUPS: Record<string, (sandbox: Sandbox, agent: AgentDriver) => Promise<void> | void> = {
  bare: (sandbox, agent) => agent.trust(sandbox),
  debrief: (sandbox, agent) => installDebrief(sandbox, agent),
  shell(sandbox) {
    Deno.symlinkSync(join(installCondaPackage("jq=1.8"), "jq"), join(sandbox.rootDir, "bin", "jq"));
    const command = sandbox.write(join(sandbox.rootDir, "hook.sh"), SHELL_HOOK);
    Deno.chmodSync(command, 0o755);
    sandbox.write(".claude/settings.local.json", {
      hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] },
    });
  },
};

/** The time from sending a prompt to its request or, with `tool`, from the request before a tool call to the next. */
async function measureRequestLatency(
  model: Model,
  session: AgentSession,
  { tool }: { tool: boolean },
): Promise<number> {
  const turnCount = model.getTurnRequests().length;
  // Delay the response, because an immediate one would race the prompt's asynchronous hook.
  const step = { delayMs: 100, shell: tool ? "true" : undefined };
  // The second of two calls is timed, because the first overlaps the prompt's hook.
  model.script.push(...tool ? [step, step] : [step]);
  const sentAt = performance.now();
  await session.sendPrompt("Go on.");
  await sleep(100);
  const [first = NaN, second = NaN, third = NaN] = model.getTurnRequests().slice(turnCount).map(({ at }) => at);
  return tool ? third - second : first - sentAt;
}

/** Returns the time from closing the stdin of a one-turn session to the agent's exit. */
async function measureExitLatency(agent: AgentDriver, sandbox: Sandbox): Promise<number> {
  const session = await agent.open(sandbox);
  await session.sendPrompt("Go on.");
  await sleep(500);
  const closedAt = performance.now();
  await session.close();
  const ms = performance.now() - closedAt;
  // Wait for the worker, so that it does not compete with the next session.
  await sleep(300);
  return ms;
}

/** Returns a lookup of the median latency that each of `setups` adds to each operation. */
async function measureAddedLatency(
  agent: AgentDriver,
  setups: string[],
): Promise<(setup: string, operation: Operation) => number> {
  await using stack = new AsyncDisposableStack();
  const model = stack.use(startScriptedModel());
  const sessions = [];
  for (const setup of ["bare", ...setups]) {
    const sandbox = stack.use(createSandbox());
    agent.prepare(sandbox, model);
    await SETUPS[setup]?.(sandbox, agent);
    const session = await agent.open(sandbox, { args: agent.unrestrictedArgs });
    sessions.push({ setup, sandbox, session: stack.adopt(session, () => session.close()) });
    await measureRequestLatency(model, session, { tool: true });
  }
  const rounds: { operation: string; latencies: Map<string, number> }[] = [];
  for (const [operation, count] of Object.entries(ROUNDS)) {
    for (let n = 0; n < count; n++) {
      const latencies = new Map<string, number>();
      for (const { setup, sandbox, session } of n % 2 ? sessions : sessions.toReversed()) {
        latencies.set(
          setup,
          await (operation === "exit"
            ? measureExitLatency(agent, sandbox)
            : measureRequestLatency(model, session, { tool: operation === "tool" })),
        );
      }
      rounds.push({ operation, latencies });
    }
  }
  return (setup, operation) =>
    computeMedian(
      rounds.filter((round) => round.operation === operation).map(({ latencies }) =>
        Number(latencies.get(setup)) - Number(latencies.get("bare"))
      ),
    );
}

export async function benchClients(): Promise<Result[]> {
  await using sandbox = createSandbox();
  const startupMs = measureRunners({ start: createStartupRunner(sandbox) })("start").ms;
  const results: Result[] = [];
  for (const agent of DRIVERS) {
    const getAddedMs = await measureAddedLatency(agent, agent === claude ? ["debrief", "shell"] : ["debrief"]);
    const name = `Latency added in ${agent.name}`;
    if (agent === claude) {
      results.push(
        createRatioResult(
          `${name} to a prompt`,
          getAddedMs("debrief", "prompt"),
          getAddedMs("shell", "prompt"),
          "bash + jq",
          0.5,
        ),
      );
    }
    // Copilot CLI waits for every hook, so the target for asynchronous hooks does not apply to it.
    const isBlocking = agent === copilot;
    results.push(
      createRatioResult(
        `${name} to a prompt`,
        getAddedMs("debrief", "prompt"),
        startupMs,
        "one start",
        isBlocking ? undefined : 0.2,
      ),
      createRatioResult(
        `${name} to a tool call, which runs ${isBlocking ? "one" : "no"} hook`,
        getAddedMs("debrief", "tool"),
        startupMs,
        "one start",
      ),
      createRatioResult(`${name} to exit`, getAddedMs("debrief", "exit"), startupMs, "one start"),
    );
  }
  return results;
}
