// The cost of enforcing checks, and of backtesting them.
import { join } from "@std/path";
import { claude } from "../../tests/clients/claude.ts";
import { startScriptedModel } from "../../tests/clients/model.ts";
import { pi } from "../../tests/clients/pi.ts";
import { countCheckProcesses } from "../../tests/clients/unrestricted.ts";
import { createSandbox, type Sandbox } from "../../tests/support/sandbox.ts";
import { getTranscriptPath, writeSessions } from "./corpus.ts";
import { createRatioResult, type Result } from "./result.ts";
import { buildEmptyProgram, measureRunners, type Runner } from "./timing.ts";

const CHECK_FLAGS = [
  "--deny-command=npm install",
  "--deny-path=generated/**",
  "--require=task lint",
  "--before=git commit",
];
const UNCONCERNED_COMMANDS = ["ls -a", "git status | head -5", "cd . && echo done", "grep -r x . || true", "npm -v"];

async function measureProcessCounts(): Promise<Result[]> {
  const results: Result[] = [];
  for (const agent of [claude, pi]) {
    await using model = startScriptedModel();
    await using sandbox = createSandbox();
    agent.prepare(sandbox, model);
    const steps = [...UNCONCERNED_COMMANDS, "npm install"].map((shell) => ({ shell }));
    const counts = await countCheckProcesses(sandbox, model, agent, { checks: CHECK_FLAGS, steps });
    const checkedCount = counts.pop();
    const processCount = counts.reduce((sum, count) => sum + count, 0);
    results.push({
      name: `Processes in ${agent.name} for ${counts.length} calls that no check concerns`,
      measurement: `${processCount}, and ${checkedCount} for a checked call`,
      goal: { text: "none", met: processCount === 0 && checkedCount === 1 },
    });
  }
  return results;
}

/** Returns a runner for the check of one tool call in session `id`. Throws unless its outcome is `isDenied`. */
async function createCheckRunner(
  sandbox: Sandbox,
  id: string,
  toolInput: object,
  { isDenied }: { isDenied: boolean },
): Promise<Runner> {
  const stdin = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: id,
    transcript_path: getTranscriptPath(sandbox, id),
    cwd: sandbox.project,
    tool_name: "command" in toolInput ? "Bash" : "Write",
    tool_input: toolInput,
  });
  const args = ["hook", "tool_check"];
  const stdout = await sandbox.runSuccessfully(args, { stdin });
  if (Boolean(stdout) !== isDenied) {
    throw new Error(`Cannot time ${stdin}: expected isDenied=${isDenied}, got "${stdout}"`);
  }
  const input = sandbox.write(join(sandbox.rootDir, `${crypto.randomUUID()}.json`), stdin);
  return { sandbox, command: [sandbox.binary, ...args], input, useFreshCopy: true };
}

async function measureCheckedCalls(): Promise<Result[]> {
  await using sandbox = createSandbox();
  const [id = ""] = writeSessions(sandbox, 1, 0).ids;
  const [longId = ""] = writeSessions(sandbox, 1, 50e6).ids;
  await sandbox.runSuccessfully(["rules", "add", "Follow the checks.", ...CHECK_FLAGS]);
  const denied = { isDenied: true };
  const runners = {
    "allowed command": await createCheckRunner(sandbox, id, { command: "pnpm install | tail" }, { isDenied: false }),
    "denied command": await createCheckRunner(sandbox, id, { command: "cd web && npm install" }, denied),
    "denied path": await createCheckRunner(sandbox, id, { file_path: "generated/a.ts" }, denied),
    "--require": await createCheckRunner(sandbox, id, { command: "git commit" }, denied),
    "--require, 50 MB session": await createCheckRunner(sandbox, longId, { command: "git commit" }, denied),
  };
  const getTiming = measureRunners({ ...runners, empty: buildEmptyProgram(sandbox) }, 10, 3);
  return Object.keys(runners).map((name) =>
    createRatioResult(`Checked call: ${name}`, getTiming(name).ms, getTiming("empty").ms, "an empty program", 2)
  );
}

async function measureBacktest(): Promise<Result> {
  await using sandbox = createSandbox();
  const { bytes } = writeSessions(sandbox, 200, 200e6);
  const backtest = { sandbox, command: [sandbox.binary, "rules", "test", ...CHECK_FLAGS] };
  const report = { sandbox, command: [sandbox.binary, "report"] };
  await sandbox.runSuccessfully(["report"]);
  const getTiming = measureRunners({ backtest, report }, 2, 2);
  return createRatioResult(
    `Backtest of ${Math.round(bytes / 1e6)} MB`,
    getTiming("backtest").ms,
    getTiming("report").ms,
    "a cached report",
  );
}

export async function benchChecks(): Promise<Result[]> {
  return [...await measureCheckedCalls(), await measureBacktest(), ...await measureProcessCounts()];
}
