import { join } from "@std/path";
import { quoteShellArg } from "../../core/util/text.ts";
import { createSandbox, type Sandbox } from "../../tests/support/sandbox.ts";
import { generateTurn, getTranscriptPath, writeSessions } from "./corpus.ts";
import { createMemoryResult, createRatioResult, type Result } from "./result.ts";
import { buildEmptyProgram, measureRunners, type Runner } from "./timing.ts";

export const EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"] as const;

/** Returns a runner for `event` of session `id`. Each run appends a prompt row or a Stop's turn to the transcript. */
export function createHookRunner(sandbox: Sandbox, id: string, event: typeof EVENTS[number]): Runner {
  const transcript = getTranscriptPath(sandbox, id);
  const input = join(sandbox.rootDir, `${id}-${event}.json`);
  const payload = { hook_event_name: event, session_id: id, transcript_path: transcript, cwd: sandbox.project };
  const fields = { source: "resume-NEW", prompt: "Go on.", prompt_id: "NEW" };
  const turn = generateTurn(0, "const x = 1;\n".repeat(300), 3).replace(/"(uuid|id|tool_use_id)":"/g, "$&NEW");
  const message = { role: "user", content: fields.prompt };
  const row = JSON.stringify({ type: "user", uuid: "NEW", promptId: "NEW", message }) + "\n";
  const appendedRows: Record<string, string> = { UserPromptSubmit: row, Stop: turn };
  const buildSedCommand = (text: string, name: string): string =>
    `sed s/NEW/$$/g ${quoteShellArg(sandbox.write(join(sandbox.rootDir, name), text))}`;
  const prepareCommand = [
    // Drain the previous run's jobs, so that the worker does not compete with this run.
    event.startsWith("Session") && `${quoteShellArg(sandbox.binary)} worker; sleep 0.1`,
    `${buildSedCommand(JSON.stringify({ ...payload, ...fields }), `${id}-${event}`)} >${quoteShellArg(input)}`,
    appendedRows[event] && `${buildSedCommand(appendedRows[event], `${event}-rows`)} >>${quoteShellArg(transcript)}`,
  ];
  sandbox.write(input, { ...payload, hook_event_name: "Stop" });
  Object.assign(sandbox.env, { CLAUDECODE: "1", CLAUDE_PROJECT_DIR: sandbox.project, CLAUDE_CODE_SESSION_ID: id });
  return {
    sandbox,
    command: [sandbox.binary, "hook"],
    input,
    prepareCommand: prepareCommand.filter(Boolean).join("; "),
    useFreshCopy: true,
  };
}

/** Installs Debrief, and advances the transcript cursor of session `id` to the end. */
export async function startSession(sandbox: Sandbox, id: string): Promise<void> {
  await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  await sandbox.runSuccessfully(["hook", "stop"], {
    stdin: JSON.stringify({ session_id: id, transcript_path: getTranscriptPath(sandbox, id) }),
  });
}

export async function benchHooks(): Promise<Result[]> {
  await using sandbox = createSandbox();
  await using long = createSandbox();
  const [id = ""] = writeSessions(sandbox, 1, 0).ids;
  const [longId = ""] = writeSessions(long, 1, 50e6).ids;
  await startSession(sandbox, id);
  await startSession(long, longId);
  const runners = Object.fromEntries(EVENTS.map((event) => [event, createHookRunner(sandbox, id, event)]));
  const getTiming = measureRunners(
    {
      ...runners,
      empty: buildEmptyProgram(sandbox),
      long: createHookRunner(long, longId, "PreCompact"),
    },
    20,
    3,
  );
  // hyperfine's peak memory includes that of `prepareCommand`.
  const peaks = Object.values(runners).map((runner) =>
    measureRunners({ hook: { ...runner, prepareCommand: undefined } }, 1, 3)("hook").bytes
  );
  const compareWithEmptyProgram = (title: string, name: string): Result =>
    createRatioResult(title, getTiming(name).ms, getTiming("empty").ms, "an empty program", 1.5);
  return [
    ...EVENTS.map((event) => compareWithEmptyProgram(`${event} hook`, event)),
    compareWithEmptyProgram("PreCompact hook, 50 MB session", "long"),
    createMemoryResult("Memory of a hook", Math.max(...peaks, getTiming("long").bytes), 80),
  ];
}
