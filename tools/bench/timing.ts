import { join } from "@std/path";
import * as v from "valibot";
import { removePath } from "../../core/system/fs.ts";
import { quoteShellArg } from "../../core/util/text.ts";
import type { Sandbox } from "../../tests/support/sandbox.ts";
import { compileBinary } from "../compile.ts";
import { installCondaPackage } from "../provide.ts";
import { runCommand } from "../run.ts";

export interface Runner {
  sandbox: Sandbox;
  command: string[];
  /** The file to redirect to stdin. */
  input?: string;
  /** A shell command that runs, untimed, before each run. */
  prepareCommand?: string;
  /** Runs a new copy of the program in each round, because page placement makes copies differ by up to 10%. */
  useFreshCopy?: boolean;
}

export interface Timing {
  ms: number;
  /** The peak resident memory of its largest process. */
  bytes: number;
}

const HyperfineResultSchema = v.object({
  results: v.tuple([v.object({ times: v.array(v.number()), memory_usage_byte: v.array(v.number()) })]),
});

export function computeMedian(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** Times whole processes with hyperfine. `runners` are interleaved, so that system load affects all equally. */
export function measureRunners(runners: Record<string, Runner>, rounds = 12, runs = 5): (name: string) => Timing {
  const hyperfine = join(installCondaPackage("hyperfine=1.20"), "hyperfine");
  const results = Array.from({ length: rounds }, () => Object.entries(runners)).flat()
    .map(
      (
        [name, { sandbox, command: [original = "", ...rest], input = "null", prepareCommand = "true", useFreshCopy }],
      ) => {
        const file = join(sandbox.rootDir, "runs.json");
        const program = useFreshCopy ? join(sandbox.rootDir, "copy") : original;
        if (useFreshCopy) {
          removePath(program);
          Deno.copyFileSync(original, program);
        }
        const args = ["--shell=none", `--runs=${runs}`, `--input=${input}`, `--export-json=${file}`];
        args.push(`--prepare=sh -c ${quoteShellArg(prepareCommand)}`, [program, ...rest].map(quoteShellArg).join(" "));
        runCommand(hyperfine, args, { cwd: sandbox.project, env: sandbox.env, clearEnv: true });
        return { name, ...v.parse(HyperfineResultSchema, JSON.parse(Deno.readTextFileSync(file))).results[0] };
      },
    );
  return (name) => {
    const matching = results.filter((result) => result.name === name);
    const bytes = Math.max(...matching.flatMap((result) => result.memory_usage_byte));
    return { ms: 1000 * computeMedian(matching.flatMap(({ times }) => times)), bytes };
  };
}

/** A program that does nothing, compiled as Debrief is. */
export function buildEmptyProgram(sandbox: Sandbox): Runner {
  const program = join(sandbox.rootDir, "empty");
  compileBinary(sandbox.write(`${program}.js`, ""), program);
  return { sandbox, command: [program], useFreshCopy: true };
}

/** Returns a runner that measures the binary's startup time. */
export function createStartupRunner(sandbox: Sandbox): Runner {
  return { sandbox, command: [sandbox.binary, "--version"] };
}
