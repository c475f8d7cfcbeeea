import { join } from "@std/path";
import { quoteShellArg } from "../../core/util/text.ts";
import { countOccurrences, type Sandbox } from "../support/sandbox.ts";
import type { AgentDriver } from "./driver.ts";
import { installDebrief } from "./harness.ts";
import type { Model, Step } from "./model.ts";

/** Opens a session that runs every tool without a permission prompt. */
export function openUnrestricted(sandbox: Sandbox, agent: AgentDriver) {
  return agent.open(sandbox, { args: agent.unrestrictedArgs });
}

/** Adds a rule with the flags `checks`, runs `steps`, and returns the number of check processes that each one started. */
export async function countCheckProcesses(
  sandbox: Sandbox,
  model: Model,
  agent: AgentDriver,
  { checks, steps }: { checks: string[]; steps: Step[] },
) {
  const program = join(sandbox.rootDir, "bin", "debrief");
  const logPath = join(sandbox.rootDir, "starts.log");
  Deno.symlinkSync(sandbox.binary, program);
  await installDebrief(sandbox, agent);
  await sandbox.runSuccessfully(["rules", "add", "Follow the checks.", ...checks]);
  Deno.removeSync(program);
  const script = `#!/bin/sh\necho "$*" >>${quoteShellArg(logPath)}\nexec ${quoteShellArg(sandbox.binary)} "$@"\n`;
  Deno.writeTextFileSync(program, script, { mode: 0o755 });

  const totals: number[] = [];
  model.script.push(...[...steps, {}].map((step) => () => {
    totals.push(countOccurrences(sandbox.read(logPath) ?? "", "tool_check"));
    return step;
  }));
  const session = await openUnrestricted(sandbox, agent);
  await session.sendPrompt("Go on.");
  await session.close();
  return totals.slice(1).map((total, index) => total - (totals[index] ?? 0));
}
