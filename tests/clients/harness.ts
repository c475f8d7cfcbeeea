import { getSessionKey, readSession } from "../../core/sessions/state.ts";
import { createSandbox, type Sandbox, waitUntil } from "../support/sandbox.ts";
import type { AgentDriver, AgentSession } from "./driver.ts";
import { type Model, startScriptedModel } from "./model.ts";
import { killSandboxProcesses, waitForHookExit } from "./processes.ts";

/** Calls `runTest` with a sandbox in which `agents` use a scripted model. */
export async function withAgents(
  agents: AgentDriver[],
  runTest: (sandbox: Sandbox, model: Model) => Promise<void>,
  options?: Parameters<typeof createSandbox>[0],
) {
  await using model = startScriptedModel();
  await using sandbox = createSandbox(options);
  for (const agent of agents) agent.prepare(sandbox, model);
  try {
    await runTest(sandbox, model);
  } catch (error) {
    // An agent that a failed test leaves open would slow down the next tests.
    await killSandboxProcesses(sandbox);
    throw error;
  }
}

/** Installs Debrief, and approves it as the user would. */
export async function installDebrief(sandbox: Sandbox, agent: AgentDriver, ...flags: string[]) {
  await sandbox.runSuccessfully(["init", `--${agent.name}`, "--yes", ...flags]);
  await agent.trust(sandbox);
}

/** Waits until `session` has recorded each of `events` since `sentAt`, and their hooks have exited. */
export async function waitForHooks(
  sandbox: Sandbox,
  agent: AgentDriver,
  session: AgentSession,
  { sentAt, events = ["prompt", "stop"] }: { sentAt: number; events?: string[] },
) {
  await waitUntil(`the hooks of ${events.join(" and ")}`, () => {
    const { lastEventAt = {} } = readSession(sandbox.createHost(), getSessionKey(agent.name, session.id())) ?? {};
    return events.every((event) => (lastEventAt[event] ?? 0) >= sentAt);
  });
  // A hook saves the session before it prints its response.
  await waitForHookExit(sandbox);
}

/** Sends each of `prompts`, and waits for its asynchronous hooks before sending the next. */
export async function sendPrompts(sandbox: Sandbox, agent: AgentDriver, session: AgentSession, ...prompts: string[]) {
  for (const prompt of prompts) {
    const sentAt = Date.now();
    await session.sendPrompt(prompt);
    await waitForHooks(sandbox, agent, session, { sentAt });
  }
}
