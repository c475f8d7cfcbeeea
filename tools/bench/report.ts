import { join } from "@std/path";
import { quoteShellArg } from "../../core/util/text.ts";
import { createSandbox, type Sandbox } from "../../tests/support/sandbox.ts";
import { installNpmPackage } from "../provide.ts";
import { writeSessions } from "./corpus.ts";
import { createMemoryResult, createRatioResult, type Result } from "./result.ts";
import { CORPUS_AGENTS, type CorpusAgent } from "./synthetic.ts";
import { measureRunners, type Runner } from "./timing.ts";

export function createCcusageRunner(sandbox: Sandbox, agent: CorpusAgent): Runner {
  const name = `@ccusage/ccusage-${Deno.build.os}-${Deno.build.arch === "x86_64" ? "x64" : "arm64"}`;
  const program = join(installNpmPackage(`${name}@20.0.24`), name, "bin", "ccusage");
  Deno.chmodSync(program, 0o755);
  return { sandbox, command: [program, agent, "daily", "--offline", "--json"] };
}

/** Returns a runner of a report on an empty store. It first waits for the worker, which must not slow the run. */
export function createFirstReportRunner(sandbox: Sandbox, ...flags: string[]): Runner {
  const prepareCommand = `${quoteShellArg(sandbox.binary)} worker && rm -rf ${quoteShellArg(sandbox.store)}`;
  return { sandbox, command: [sandbox.binary, ...REPORT_ARGS, ...flags], prepareCommand };
}

/** The highest acceptable ratio of a first report's time to ccusage's. */
const MAX_FIRST_RATIOS = { claude: 0.8, pi: 0.8, codex: 1.5 };
const MAX_REPEATED_RATIO = 0.15;
const REPORT_ARGS = ["report", "--all-projects"];

async function benchAgentReports(agent: CorpusAgent): Promise<Result[]> {
  await using sandbox = createSandbox();
  const sessionCount = agent === "pi" ? 180 : 250;
  const { bytes } = writeSessions(sandbox, sessionCount, 300e6, agent);
  const createRunner = (...flags: string[]): Runner => ({
    sandbox,
    command: [sandbox.binary, ...REPORT_ARGS, ...flags],
  });
  const getTiming = measureRunners(
    {
      peer: createCcusageRunner(sandbox, agent),
      "First report, JSON": createFirstReportRunner(sandbox, "--json"),
      "First report, table": createFirstReportRunner(sandbox),
      "Repeated report, JSON": { ...createRunner("--json"), prepareCommand: `${quoteShellArg(sandbox.binary)} worker` },
      "Repeated report, table": createRunner(),
      "Report by command": createRunner("--json", "--by", "command", "--since", "30d"),
    },
    7,
    1,
  );
  const corpus = `${agent}, ${Math.round(bytes / 1e6)} MB in ${sessionCount} sessions`;
  return Object.entries({
    "First report, JSON": MAX_FIRST_RATIOS[agent],
    "First report, table": MAX_FIRST_RATIOS[agent],
    "Repeated report, JSON": MAX_REPEATED_RATIO,
    "Repeated report, table": MAX_REPEATED_RATIO,
    "Report by command": undefined,
  }).map(([name, maxRatio]) =>
    createRatioResult(`${name}: ${corpus}`, getTiming(name).ms, getTiming("peer").ms, "ccusage", maxRatio)
  );
}

async function benchLargeTranscript(): Promise<Result> {
  await using sandbox = createSandbox();
  writeSessions(sandbox, 1, 600e6);
  const command = [sandbox.binary, ...REPORT_ARGS, "--json"];
  const { ms, bytes } = measureRunners({ first: { sandbox, command } }, 1, 1)("first");
  return createMemoryResult(`Memory for one 600 MB transcript, read in ${(ms / 1000).toFixed(1)} s`, bytes, 250);
}

export async function benchReport(): Promise<Result[]> {
  const results: Result[] = [];
  for (const agent of CORPUS_AGENTS) results.push(...await benchAgentReports(agent));
  return [...results, await benchLargeTranscript()];
}
