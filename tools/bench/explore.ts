import { join } from "@std/path";
import { quoteShellArg } from "../../core/util/text.ts";
import { createSandbox } from "../../tests/support/sandbox.ts";
import { installCondaPackage } from "../provide.ts";
import { writeSessions } from "./corpus.ts";
import { createMemoryResult, createRatioResult, type Result } from "./result.ts";
import { measureRunners } from "./timing.ts";

const SESSION_BYTES = 1.2e6;
/** A search ends at its limit, so a word that no session has is the longest scan. */
const ABSENT_WORD = "zeppelin";
/** The goals apply to the larger history. */
const SESSION_COUNTS = [300, 3000];

/** Measures `sessions` and `show` against a repeated `report`, and `search` against ripgrep on the raw transcripts. */
export async function benchExplore(sessionCounts: number[] = SESSION_COUNTS): Promise<Result[]> {
  const ripgrep = join(installCondaPackage("ripgrep"), "rg");
  const results: Result[] = [];
  for (const count of sessionCounts) {
    await using sandbox = createSandbox();
    const { ids: [id = ""] } = writeSessions(sandbox, count, count * SESSION_BYTES);
    const createRunner = (...args: string[]) => ({ sandbox, command: [sandbox.binary, ...args] });
    await sandbox.runSuccessfully(["report"]);
    await sandbox.waitForWorker();
    const prepareCommand = `rm -rf ${quoteShellArg(join(sandbox.store, "search"))}`;
    const firstSearch = measureRunners({ first: { ...createRunner("search", "lock"), prepareCommand } }, 1, 1)("first");
    const getTiming = measureRunners(
      {
        rg: {
          sandbox,
          command: [ripgrep, "--ignore-case", "--files-without-match", ABSENT_WORD, join(sandbox.home, ".claude")],
        },
        report: createRunner("report"),
        "no match": createRunner("search", ABSENT_WORD),
        "many matches": createRunner("search", "the"),
        sessions: createRunner("sessions"),
        "sessions --json": createRunner("sessions", "--json"),
        show: createRunner("show", id),
      },
      3,
      2,
    );
    const size = `${count} sessions`;
    const maxRatio = count === Math.max(...SESSION_COUNTS) ? 0.5 : undefined;
    results.push(
      ...["sessions", "sessions --json", "show"].map((name) =>
        createRatioResult(`\`${name}\`, ${size}`, getTiming(name).ms, getTiming("report").ms, "a repeated report")
      ),
      createRatioResult(`First search, ${size}`, firstSearch.ms, getTiming("rg").ms, "rg"),
      ...["no match", "many matches"].flatMap((name) => [
        createRatioResult(`Repeated search, ${name}, ${size}`, getTiming(name).ms, getTiming("rg").ms, "rg", maxRatio),
        createMemoryResult("Memory for that search", getTiming(name).bytes, 150),
      ]),
    );
  }
  return results;
}
