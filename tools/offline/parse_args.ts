// The part of `@std/cli/parse-args` that Debrief uses: declared long flags, and operands.
// Its ancestor `minimist` differs on repeated flags, `--no-NAME` and values that start with a hyphen.

interface ParseOptions {
  boolean: readonly string[];
  /** With `_`, operands are never converted to numbers. */
  string: readonly string[];
  collect?: readonly string[];
  /** Called for each operand and each undeclared flag. It must throw for the latter. */
  unknown: (arg: string) => void;
}

export function parseArgs(
  args: readonly string[],
  { boolean, string, collect = [], unknown }: ParseOptions,
): { _: (string | number)[]; [flag: string]: unknown } {
  const separatorIndex = args.includes("--") ? args.indexOf("--") : args.length;
  const remaining = args.slice(0, separatorIndex);
  const operands: (string | number)[] = [];
  const flags: Record<string, unknown> = Object.fromEntries([
    ...boolean.map((name) => [name, false]),
    ...collect.map((name) => [name, []]),
  ]);
  const takeNext = (pattern: RegExp): string | undefined =>
    pattern.test(remaining[0] ?? "") ? remaining.shift() : undefined;

  for (let arg; (arg = remaining.shift()) !== undefined;) {
    // The real parser reads `--no-NAME=VALUE` as `--NAME=VALUE`.
    const [, name = "", inlineValue] = /^--(?:no-(?=.+=))?([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (!boolean.includes(name) && !string.includes(name)) {
      unknown(arg);
      if (/^-./s.test(arg)) throw new Error(`Cannot parse ${arg}: the stand-in supports only declared long flags`);
      operands.push(!string.includes("_") && arg.trim() && Number.isFinite(Number(arg)) ? Number(arg) : arg);
      continue;
    }
    const value = boolean.includes(name)
      ? (inlineValue ?? takeNext(/^(true|false)$/)) !== "false"
      : inlineValue ?? takeNext(/^[^-]/) ?? "";
    flags[name] = collect.includes(name) ? [flags[name], value].flat() : value;
  }
  return { ...flags, _: [...operands, ...args.slice(separatorIndex + 1)] };
}
