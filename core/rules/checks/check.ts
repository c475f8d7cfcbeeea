// Every session start loads this file, so it imports no parser. `validation.ts` validates the patterns.
import * as v from "valibot";
import { quoteShellArg } from "../../util/text.ts";

// A Unicode property class would slow the start of each hook.
// deno-lint-ignore no-control-regex
export const CONTROL_CHARACTER = /[\x00-\x1f\x7f-\x9f]/;

/** A condition under which a rule denies a tool call. */
export const Check = v.variant("kind", [
  v.object({ kind: v.literal("deny_command"), command: v.string() }),
  v.object({ kind: v.literal("deny_path"), glob: v.string() }),
  v.object({ kind: v.literal("require"), require: v.string(), before: v.string() }),
]);
export type Check = v.InferOutput<typeof Check>;

/** Formats `check` as the flags that create it. */
export function formatCheck(check: Check): string {
  switch (check.kind) {
    case "deny_command":
      return `--deny-command ${quoteShellArg(check.command)}`;
    case "deny_path":
      return `--deny-path ${quoteShellArg(check.glob)}`;
    case "require":
      return `--require ${quoteShellArg(check.require)} --before ${quoteShellArg(check.before)}`;
  }
}

/** Returns the pattern of the commands that `check` can deny, or undefined for a path check. */
export function getDeniedCommand(check: Check): string | undefined {
  if (check.kind === "deny_path") return undefined;
  return check.kind === "require" ? check.before : check.command;
}
