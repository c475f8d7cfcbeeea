import { parseArgs } from "@std/cli/parse-args";
import { REFLECT_MODES } from "../core/config/settings.ts";

export interface HookFlags {
  _: unknown[];
  [flag: string]: unknown;
}

/** Parses the arguments of `debrief hook`. Throws on an unknown flag. */
export function parseHookFlags(args: string[]): HookFlags {
  return parseArgs(args, {
    boolean: [...REFLECT_MODES, "backup", "verbose"],
    string: ["agent"],
    unknown(arg) {
      if (arg.startsWith("-")) throw new Error(`Unknown hook flag ${arg}`);
    },
  });
}
