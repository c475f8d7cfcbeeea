import { deduplicateBy } from "../../util/arrays.ts";
import { type Check, formatCheck } from "./check.ts";
import { compileCommandPattern } from "./command_pattern.ts";
import { compilePathGlob } from "./path_glob.ts";

/** The flags that create checks, with their help text. Each may be repeated. */
export const CHECK_FLAGS = {
  "deny-command COMMAND": "Deny shell commands that run COMMAND, such as 'npm install'",
  "deny-path GLOB": "Deny edits to files that match GLOB, such as 'generated/**'",
  "require COMMAND": "With --before: the command that must have succeeded since the last edit",
  "before COMMAND": "With --require: the command that is denied until then",
};

/** Throws an error that names the cause if a pattern or glob of `check` is invalid. */
export function validateCheck(check: Check): void {
  if (check.kind === "deny_path") compilePathGlob(check.glob);
  else if (check.kind === "deny_command") compileCommandPattern(check.command);
  else {
    const [required, before] = [compileCommandPattern(check.require), compileCommandPattern(check.before)];
    if (before.matches(required.command)) {
      throw new Error(`Cannot require "${check.require}" before "${check.before}": the check would deny both commands`);
    }
  }
}

/**
 * Creates and validates the checks of `CHECK_FLAGS`. `getValues` returns the values of one flag, given its name. Several
 * `--require` and `--before` values pair up in order, and a single value pairs with each value of the other flag.
 */
export function createChecks(getValues: (flag: string) => string[]): Check[] {
  const getTrimmedValues = (flag: string): string[] => getValues(flag).map((value) => value.trim());
  const [required, before] = [getTrimmedValues("require"), getTrimmedValues("before")];
  if (required.length !== before.length && Math.min(required.length, before.length) !== 1) {
    throw new Error(
      `Cannot pair --require with --before: expected both flags, got ${required.length} --require and ${before.length} --before`,
    );
  }
  const checks = [
    ...getTrimmedValues("deny-command").map((command): Check => ({ kind: "deny_command", command })),
    ...getTrimmedValues("deny-path").map((glob): Check => ({ kind: "deny_path", glob })),
    ...Array.from({ length: Math.max(required.length, before.length) }, (_, index): Check => ({
      kind: "require",
      require: required[index] ?? required[0] ?? "",
      before: before[index] ?? before[0] ?? "",
    })),
  ];
  checks.forEach(validateCheck);
  return deduplicateBy(checks, formatCheck);
}
