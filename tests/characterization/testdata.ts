import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { BINARY, createSandbox as createEmptySandbox, type Sandbox } from "../support/sandbox.ts";

export const AGENTS = ["claude", "codex", "pi"] as const;
export type AgentName = typeof AGENTS[number];

/** The directory under HOME in which each agent keeps its transcripts. */
export const TRANSCRIPT_DIRECTORIES = {
  claude: ".claude/projects/project",
  codex: ".codex/sessions",
  pi: ".pi/agent/sessions",
};

export const getTestdataPath = (path: string) => join(import.meta.dirname ?? "", "..", "testdata", path);
export const readTestdata = (path: string) => Deno.readTextFileSync(getTestdataPath(path));

/** Creates a sandbox with `binary` on its PATH as `~/../bin/debrief`, which is then the path that `init` installs. */
export function createSandbox(binary = BINARY) {
  const sandbox = createEmptySandbox({ binary });
  const binDirectory = join(sandbox.rootDir, "bin");
  Deno.mkdirSync(binDirectory);
  Deno.symlinkSync(binary, join(binDirectory, "debrief"));
  sandbox.env.PATH = `${binDirectory}:${sandbox.env.PATH}`;
  sandbox.write(".git/info/exclude", "");
  return sandbox;
}

/** Returns `actual` without the object keys that `expected` lacks. Arrays keep their length. */
function selectExpectedKeys(actual: unknown, expected: unknown): unknown {
  if (Array.isArray(actual)) return actual.map((item, index) => selectExpectedKeys(item, Object(expected)[index]));
  if (!(actual instanceof Object && expected instanceof Object)) return actual;
  return Object.fromEntries(
    Object.entries(expected).map(([key, value]) => [key, selectExpectedKeys(Object(actual)[key], value)]),
  );
}

/** Asserts that `actual` has every value of `expected`. Additional keys pass, because JSON output may gain fields. */
export function assertContainsValues(actual: unknown, expected: unknown) {
  assertEquals(selectExpectedKeys(actual, expected), expected);
}

/**
 * Returns a player for a session that was recorded from a real agent: `recordings/AGENT/transcript.jsonl`, and in
 * `hooks.jsonl` each hook payload with the number of rows that the transcript had when the hook ran.
 */
export function loadRecording(sandbox: Sandbox, agent: AgentName) {
  const readLines = (name: string) =>
    readTestdata(`recordings/${agent}/${name}`).replaceAll("/home/dev", sandbox.home).trimEnd().split("\n");
  const rows = readLines("transcript.jsonl");
  const events = readLines("hooks.jsonl").map((line) => JSON.parse(line));
  const { session_id: sessionId, transcript_path: transcriptPath } = events[0].payload;
  return {
    sessionId,
    /** The index of the first event after the turn in which the user corrects the agent. */
    compactionIndex: events.findIndex(({ payload }) => payload.hook_event_name === "PreCompact"),

    /** Runs the hook for the events from index `start` up to `end`. Returns each event's name and the hook's stdout. */
    async playEvents(start = 0, end = events.length) {
      const responses = [];
      for (const { rowCount, payload } of events.slice(start, end)) {
        if (rowCount) sandbox.write(transcriptPath, rows.slice(0, rowCount).join("\n") + "\n");
        // The recorded process ID would name an unrelated process.
        const stdin = JSON.stringify({ ...payload, pid: undefined });
        const stdout = await sandbox.runSuccessfully(["hook", "--agent", agent], { stdin });
        responses.push({ event: payload.hook_event_name, stdout });
      }
      await sandbox.waitForWorker();
      return responses;
    },
  };
}

/** The totals of each recorded session. The scripted model served these tokens; Claude Code logs a summary apart. */
export const RECORDED_TOTALS = Object.fromEntries(
  Object.entries({
    claude: { input: 729, output: 99, cache_write: 0, cache_read: 7029 },
    codex: { input: 836, output: 116, cache_write: 0, cache_read: 8036 },
    pi: { input: 945, output: 135, cache_write: 0, cache_read: 9045 },
  }).map(([agent, tokens]) => [agent, {
    prompts: 3,
    tool_calls: 4,
    tool_failures: 1,
    lines_added: 5,
    lines_removed: 1,
    corrections: 1,
    compactions: 1,
    tokens,
  }]),
);
