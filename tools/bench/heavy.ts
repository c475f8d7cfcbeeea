// Compares ten times a heavy user's data with a new user's.
import { join } from "@std/path";
import { openRules } from "../../core/rules/rule_store.ts";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { DAY_MS, formatLocalDay } from "../../core/util/time.ts";
import { createSandbox, type Sandbox } from "../../tests/support/sandbox.ts";
import { getTranscriptPath, writeSessions } from "./corpus.ts";
import { createHookRunner, EVENTS, startSession } from "./hooks.ts";
import { createCcusageRunner, createFirstReportRunner } from "./report.ts";
import { createMemoryResult, createRatioResult, type Result } from "./result.ts";
import { createStartupRunner, measureRunners, type Runner } from "./timing.ts";

/** The commands that must answer within four starts of the binary, and those that are only timed. */
const BUDGETED_COMMANDS = ["status", "statusline", "config", "report"];
const UNBUDGETED_COMMANDS = [
  ...["session", "tool"].map((by) => `report --by ${by}`),
  "report --html ../report.html",
  "handover",
  "rules",
  "reflect status",
  "reflect digest",
  "feedback context",
  "feedback list",
  "doctor",
  "init --claude --yes",
];
const INCREMENTAL_REPORT = "report after a new turn";

function addRulesAndFeedback(sandbox: Sandbox): void {
  openRules(sandbox.createHost(), sandbox.project, "project").update(({ rules }) => {
    for (let n = 0; n < 500; n++) {
      rules.push({
        enabled: true,
        paths: [],
        checks: [],
        evidence: [],
        id: `r-${n}`,
        text: `Run the checks of package ${n} before you commit to it.`,
        applied: n,
        repeats: [],
      });
    }
  });
  for (let n = 1; n <= 365; n++) {
    sandbox.write(
      `.debrief/feedback/feedback-${formatLocalDay(Date.now() - n * DAY_MS)}.md`,
      "A note on the tools.\n".repeat(200),
    );
  }
}

function createRunners(sandbox: Sandbox, id: string, prefix: string): Record<string, Runner> {
  const input = sandbox.write(join(sandbox.rootDir, "line.json"), {
    session_id: id,
    transcript_path: getTranscriptPath(sandbox, id),
  });
  return Object.fromEntries([
    ...EVENTS.map((event) => [prefix + event, createHookRunner(sandbox, id, event)]),
    [prefix + INCREMENTAL_REPORT, {
      sandbox,
      command: [sandbox.binary, "report"],
      prepareCommand: createHookRunner(sandbox, id, "Stop").prepareCommand,
    }],
    ...[...BUDGETED_COMMANDS, ...UNBUDGETED_COMMANDS].map((
      line,
    ) => [prefix + line, { sandbox, command: [sandbox.binary, ...line.split(" ")], input }]),
  ]);
}

export async function benchHeavy(): Promise<Result[]> {
  await using fresh = createSandbox();
  await using heavy = createSandbox();
  const [freshId = ""] = writeSessions(fresh, 1, 0).ids;
  const { ids: [id = ""], bytes } = writeSessions(heavy, 3000, 3e9);
  addRulesAndFeedback(heavy);
  const firstRunners = { peer: createCcusageRunner(heavy, "claude"), scan: createFirstReportRunner(heavy, "--json") };
  const getFirstTiming = measureRunners(firstRunners, 3, 1);
  const [peer, scan] = [getFirstTiming("peer"), getFirstTiming("scan")];
  await heavy.runSuccessfully(["worker"]);
  await startSession(fresh, freshId);
  await startSession(heavy, id);
  const [freshRunners, heavyRunners] = [createRunners(fresh, freshId, "new "), createRunners(heavy, id, "")];
  const pairs = Object.entries(heavyRunners).flatMap((
    pair,
    n,
  ) => [pair, ...Object.entries(freshRunners).slice(n, n + 1)]);
  const getTiming = measureRunners({ start: createStartupRunner(fresh), ...Object.fromEntries(pairs) }, 7, 3);

  const storeBytes = listFilesRecursively(heavy.store, "").reduce((sum, path) => sum + Deno.statSync(path).size, 0);
  const compareWithNewUser = (name: string, maxRatio?: number): Result =>
    createRatioResult(`Heavy user: ${name}`, getTiming(name).ms, getTiming(`new ${name}`).ms, "a new user's", maxRatio);
  return [
    createRatioResult(`Heavy user: first report, ${(bytes / 1e9).toFixed(1)} GB`, scan.ms, peer.ms, "ccusage"),
    createMemoryResult("Heavy user: memory of the first report", scan.bytes, 200),
    ...EVENTS.map((event) => compareWithNewUser(event, 1.3)),
    ...BUDGETED_COMMANDS.map((line) =>
      createRatioResult(`Heavy user: ${line}`, getTiming(line).ms, getTiming("start").ms, "one start", 4)
    ),
    ...[INCREMENTAL_REPORT, ...UNBUDGETED_COMMANDS].map((line) => compareWithNewUser(line)),
    {
      name: "Heavy user: the store",
      measurement: `${(100 * storeBytes / bytes).toFixed(2)}% of the transcripts`,
      goal: { text: "under 2%", met: storeBytes < 0.02 * bytes },
    },
  ];
}
