// The one matcher for enforcement, backtests and violation counts.
import { type CommandLine, parseCommandLine, type SimpleCommand } from "../../util/shell.ts";
import type { Check } from "./check.ts";
import { compileCommandPattern } from "./command_pattern.ts";
import { compilePathGlob } from "./path_glob.ts";

/** A tool call, as checks see it. */
export interface CheckedCall {
  command?: string;
  /** Returns the files that the call edits, relative to their checkout. Only a path check calls it. */
  listEditedPaths?(): string[];
}

export interface Matcher {
  check: Check;
  /** Returns whether the check denies `call`. `hasSucceeded` says whether the required command ran after the last edit. */
  matches(call: CheckedCall, hasSucceeded: () => boolean): boolean;
  /** Returns whether an exit code of 0 from `call` proves that the required command succeeded. */
  provesRequirement(call: CheckedCall): boolean;
}

const parsedLines = new WeakMap<CheckedCall, CommandLine>();

/** Parses the command of `call` once for all checks, and only if it contains the name `program`. */
function parseIfMentioned(call: CheckedCall, program: string): CommandLine | undefined {
  if (!call.command?.includes(program)) return undefined;
  const line = parsedLines.get(call) ?? parseCommandLine(call.command);
  parsedLines.set(call, line);
  return line;
}

/** Returns a function that lists the commands of a call that match `pattern`. */
function compileCommandFinder(pattern: string): (call: CheckedCall) => SimpleCommand[] {
  const { command: { program, args }, matches } = compileCommandPattern(pattern);
  // A rule against plain `pytest` usually asks for `uv run pytest`, which must then be allowed.
  return (call) =>
    parseIfMentioned(call, program)?.commands.filter((command) =>
      matches(command) && (args.length > 0 || !command.isInEnvironment)
    ) ?? [];
}

/** Compiles `check`. Throws if one of its patterns is invalid; the returned functions do not throw. */
export function compileCheck(check: Check): Matcher {
  switch (check.kind) {
    case "deny_command": {
      const findCommands = compileCommandFinder(check.command);
      return { check, matches: (call) => findCommands(call).length > 0, provesRequirement: () => false };
    }
    case "deny_path": {
      const isMatch = compilePathGlob(check.glob);
      return {
        check,
        matches: (call) => call.listEditedPaths?.().some(isMatch) ?? false,
        provesRequirement: () => false,
      };
    }
    case "require": {
      const findCommands = compileCommandFinder(check.before);
      const required = compileCommandPattern(check.require);
      return {
        check,
        matches: (call, hasSucceeded) =>
          findCommands(call).some(({ prerequisites }) => !prerequisites.some(required.matches)) && !hasSucceeded(),
        provesRequirement: (call) =>
          parseIfMentioned(call, required.command.program)?.impliedSuccesses.some(required.matches) ?? false,
      };
    }
  }
}
