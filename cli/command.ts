import type { AppContext } from "../core/agent/registry.ts";
import { parseDayRange } from "../core/util/day_range.ts";

/** An invalid command line. The process exits with 2. */
export class UsageError extends Error {}

/** A parsed command line. */
export interface Invocation {
  app: AppContext;
  operands: string[];
  /** Loads every command, for help and completions. */
  loadAllCommands(): Promise<Commands>;
  /** Returns whether the boolean `flag` is set. */
  hasFlag(flag: string): boolean;
  /** Returns the last value of `flag`. */
  getFlag(flag: string): string | undefined;
  getFlagValues(flag: string): string[];
}

export interface Command {
  description: string;
  /** As in the usage line: `FILE` is one operand, `FILE...` at least one, `[FILE]` at most one. */
  operands?: string;
  /** Help text by flag: `name` for a boolean flag, `name VALUE` for a flag with a value. */
  flags?: Record<string, string>;
  /** Passes all arguments as operands, unparsed, because they are for another program. */
  forwardsArgs?: boolean;
  /** Returns the exit code, if it is not 0. */
  run(invocation: Invocation): Promise<number | void> | number | void;
}

/** Commands by full name, such as `reflect scan`. */
export type Commands = Record<string, Command>;

export const JSON_FLAG = { json: "Print JSON" };
export const SESSION_FLAG = {
  "session ID": "Select a session by its ID, or a prefix or suffix of it (default: the current session)",
};

/** Returns the one of `flags` that is set, if any. Throws a `UsageError` if several are. */
export function getExclusiveFlag<const T extends string>(invocation: Invocation, flags: readonly T[]): T | undefined {
  const givenFlags = flags.filter((flag) => invocation.hasFlag(flag) || invocation.getFlag(flag) !== undefined);
  if (givenFlags.length > 1) {
    throw new UsageError(`Choose one of ${givenFlags.map((flag) => `--${flag}`).join(" and ")}`);
  }
  return givenFlags[0];
}

/** Parses `flag` with `parseDayRange`. Of a week or a month, `--until` takes the last day and other flags the first. */
export function parseDayFlag(invocation: Invocation, flag: string): string | undefined {
  const text = invocation.getFlag(flag);
  if (text === undefined) return undefined;
  const range = parseDayRange(text, invocation.app.now());
  if (range) return range[flag === "until" ? 1 : 0];
  throw new UsageError(
    `Cannot parse --${flag}: expected a day such as 2027-01-04, today or 7d, or a month such as 2026-12 or last-month; got "${text}"`,
  );
}

/** Returns the values of `flag`. Throws a `UsageError` unless each is one of `choices`. */
export function parseChoices<const T extends string>(invocation: Invocation, flag: string, choices: readonly T[]): T[] {
  return invocation.getFlagValues(flag).map((text) => {
    const choice = choices.find((choice) => choice === text);
    if (choice) return choice;
    throw new UsageError(`Cannot parse --${flag}: expected one of ${choices.join(", ")}; got "${text}"`);
  });
}

/** Like `parseChoices`, but returns only the last value. */
export function parseChoice<const T extends string>(
  invocation: Invocation,
  flag: string,
  choices: readonly T[],
): T | undefined {
  return parseChoices(invocation, flag, choices).at(-1);
}

/** Parses `--limit` as a positive integer. */
export function parseLimitFlag(invocation: Invocation): number | undefined {
  const text = invocation.getFlag("limit");
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new UsageError(`Cannot parse --limit: expected a positive integer, got "${text}"`);
}
