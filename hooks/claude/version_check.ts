import { createProblem, createWarning, type Diagnostic } from "../../core/agent/diagnostic.ts";
import type { Installation } from "../../core/agent/inspector.ts";
import { findOnPath } from "../../core/system/executable.ts";
import { catchError } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { createCommand } from "../../core/system/process.ts";
import { quoteShellArg } from "../../core/util/text.ts";

/** The first version that reads a hook's `args`. An older one passes only `command` to a shell. */
const EXEC_FORM_VERSION = "2.1.139";
const TIMEOUT_MS = 10_000;

/** Returns the version of the `claude` on PATH, or undefined if there is none or it prints no version. */
async function queryVersion(host: Host): Promise<string | undefined> {
  const [program] = findOnPath(host, "claude");
  if (!program) return undefined;
  const options: Deno.CommandOptions = { args: ["--version"], stdin: "null", stderr: "null", stdout: "piped" };
  const child = catchError(() =>
    createCommand(program, host.env, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) }).spawn()
  );
  return child && /\d+\.\d+\.\d+/.exec(new TextDecoder().decode((await child.output()).stdout))?.[0];
}

/** Reports a Claude Code that ignores the `args` of the hooks in `installs`. */
export async function checkVersion(host: Host, installs: Installation[]): Promise<Diagnostic[]> {
  const execFormHooks = installs.flatMap(({ hooks }) => hooks).filter(({ command, program }) => command[0] === program);
  const version = execFormHooks.length ? await queryVersion(host) : undefined;
  if (!version || version.localeCompare(EXEC_FORM_VERSION, "en", { numeric: true }) >= 0) return [];
  const cause = `Claude Code ${version} ignores a hook's args, which need ${EXEC_FORM_VERSION} or later`;
  const fix = "Run `claude update`";
  // Without arguments, Debrief still handles a payload on stdin, provided that the shell finds the program.
  return execFormHooks.every(({ program }) => quoteShellArg(program) === program)
    ? [createWarning(`${cause}, so the hooks run without their flags`, fix)]
    : [createProblem(`${cause}, and its shell cannot run the unquoted path of Debrief`, fix)];
}
