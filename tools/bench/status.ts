// The commands that must not wait for the history.
import { join } from "@std/path";
import { quoteShellArg } from "../../core/util/text.ts";
import { createSandbox, type Sandbox } from "../../tests/support/sandbox.ts";
import { getTranscriptPath, writeSessions } from "./corpus.ts";
import { startSession } from "./hooks.ts";
import { createRatioResult, type Result } from "./result.ts";
import { buildEmptyProgram, createStartupRunner, measureRunners, type Runner } from "./timing.ts";

const SESSION_COUNT = 3000;
const MAX_RATIO = 1.5;

function createRunners(sandbox: Sandbox, id: string): Record<"statusline" | "status", Runner> {
  const payload = { session_id: id, transcript_path: getTranscriptPath(sandbox, id) };
  const input = sandbox.write(join(sandbox.rootDir, "line.json"), payload);
  return {
    statusline: { sandbox, command: [sandbox.binary, "statusline"], input },
    status: { sandbox, command: [sandbox.binary, "status", "--session", id] },
  };
}

export async function benchStatus(): Promise<Result[]> {
  await using fresh = createSandbox();
  await using heavy = createSandbox();
  const [freshId = ""] = writeSessions(fresh, 1, 0).ids;
  const [heavyId = ""] = writeSessions(heavy, SESSION_COUNT, 0).ids;
  const [freshRunners, heavyRunners] = [createRunners(fresh, freshId), createRunners(heavy, heavyId)];
  const withEmptyStore = (runner: Runner): Runner => ({
    ...runner,
    prepareCommand: `rm -rf ${quoteShellArg(runner.sandbox.store)}`,
  });
  const firstResults = (["statusline", "status"] as const).map((name) => {
    const runners = { fresh: withEmptyStore(freshRunners[name]), heavy: withEmptyStore(heavyRunners[name]) };
    const getTiming = measureRunners(runners, 8, 2);
    const title = `First \`${name}\`, ${SESSION_COUNT} sessions`;
    return createRatioResult(title, getTiming("heavy").ms, getTiming("fresh").ms, "with no history", MAX_RATIO);
  });

  await startSession(fresh, freshId);
  await fresh.runSuccessfully(["status"]);
  const getTiming = measureRunners(
    { line: freshRunners.statusline, start: createStartupRunner(fresh), empty: buildEmptyProgram(fresh) },
    12,
    3,
  );
  return [
    ...firstResults,
    createRatioResult("Warm `statusline`", getTiming("line").ms, getTiming("start").ms, "--version", MAX_RATIO),
    createRatioResult("Warm `statusline`", getTiming("line").ms, getTiming("empty").ms, "an empty program"),
  ];
}
