import type { CallFilter } from "../../agent/installer.ts";
import { catchError } from "../../system/fs.ts";
import { type Check, getDeniedCommand } from "./check.ts";
import { compileCommandPattern } from "./command_pattern.ts";
import { normalizeGlob } from "./path_glob.ts";

/** Returns globs whose only special character is `*`, and that match at least the paths that `glob` matches. */
function widenGlob(glob: string): string[] {
  const [, prefix, alternatives, suffix] = /^(.*)\{([^{}]*,[^{}]*)\}(.*)$/.exec(glob) ?? [];
  if (alternatives) return alternatives.split(",").flatMap((alternative) => widenGlob(prefix + alternative + suffix));
  const segments = glob.replace(/\{.*?\}|\[[^\]/]*\]\]?/g, "?").split("/")
    .map((segment) => segment === "**" ? segment : segment.replace(/[^\w.-]+/g, "*"));
  return [segments.join("/").replace(/^(?:\*\*\/)+/, "")];
}

/** Returns a filter that passes every call that one of `checks` can deny. An invalid check denies nothing. */
export function createCallFilter(checks: Check[]): CallFilter {
  const commands = checks.flatMap((check) => getDeniedCommand(check) ?? [])
    .flatMap((pattern) => catchError(() => compileCommandPattern(pattern).filters) ?? []);
  const paths = checks.flatMap((check) => check.kind === "deny_path" ? widenGlob(normalizeGlob(check.glob)) : []);
  return { commands: [...new Set(commands)].sort(), paths: [...new Set(paths)].sort() };
}
