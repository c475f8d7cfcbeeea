// Finds the command that another command runs, as `sudo`, `xargs` and `bash -c` do.
import { parseArguments } from "./command_arguments.ts";

/** A command that a wrapper runs: its words, or a script for a shell. */
export type WrappedCommand = ({ words: string[] } | { script: string }) & {
  /** Whether the wrapper selects the project's environment, as `uv run` does. */
  isInEnvironment?: boolean;
};

/** For each wrapper, the number of operands before the command. */
const OPERAND_COUNTS = new Map([
  ..."env sudo doas nice ionice nohup time command builtin exec stdbuf setsid caffeinate xargs corepack npx pnpx bunx uvx"
    .split(" ").map((program) => [program, 0] as const),
  ...["timeout", "flock", "pnpm dlx", "yarn dlx", "volta run"].map((command) => [command, 1] as const),
  ...["nvm", "fnm", "asdf", "pyenv", "rbenv"].map((program) => [`${program} exec`, 1] as const),
  ["direnv exec", 2],
]);
const ENVIRONMENT_RUNNERS = new Set([
  ...["uv", "poetry", "pipenv", "pdm", "hatch"].map((program) => `${program} run`),
  ...["bundle", "npm", "pnpm", "yarn"].map((program) => `${program} exec`),
]);
const SHELL = /^(?:ba|da|z|k|fi)?sh$/;
/** The optional operand of `nvm exec` before the command. */
const NVM_VERSION = /^(?:v?\d[\d.]*|node|stable|default|system|lts\/.+)$/;

/** Returns the file name of the executable `word`, without its directory or a Windows extension. */
export function getProgramName(word: string): string {
  return word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).replace(/\.(?:exe|cmd)$/i, "");
}

/** Lists the commands that `program` runs when given `args` and `stdinText`. It is empty if `program` is not a wrapper. */
export function listWrappedCommands(program: string, args: string[], stdinText?: string): WrappedCommand[] {
  if (program === "eval") return [{ script: args.join(" ") }];
  if (program === "find") return listFindActions(args);
  if (SHELL.test(program)) return listShellCommands(args, stdinText);
  if (/^python[\d.]*$/.test(program)) {
    const index = args.findIndex((arg) => !/^-[BbEIOqSsu]+$/.test(arg));
    return args[index] === "-m" ? [{ words: args.slice(index + 1), isInEnvironment: true }] : [];
  }
  const { flags, operands: [first] } = parseArguments(program, args, 1);
  const hasFlag = (...names: string[]): boolean => flags.some(({ name }) => names.includes(name));
  if (program === "command" && hasFlag("-v", "-V") || program === "sudo" && hasFlag("-l", "-e")) return [];
  const splitString = program === "env" && flags.find(({ name }) => name === "-S" || name === "--split-string")?.value;
  if (splitString) return [{ script: splitString }];
  if (!first) return [];
  if (program === "watch") return [{ script: args.slice(first.index).join(" ") }];

  const subcommand = `${program} ${first.text}`;
  if (subcommand === "mise exec" || subcommand === "mise x") {
    return args.includes("--") ? [{ words: args.slice(args.indexOf("--") + 1) }] : [];
  }
  const isInEnvironment = ENVIRONMENT_RUNNERS.has(subcommand);
  const operandCount = isInEnvironment ? 1 : OPERAND_COUNTS.get(program) ?? OPERAND_COUNTS.get(subcommand);
  if (operandCount === undefined) return [];
  const start = parseArguments(program, args, operandCount + 1).operands[operandCount]?.index ?? args.length;
  const words = args.slice(start);
  const programIndex = words.findIndex((word) => !/^\w+=/.test(word) && !(program === "nvm" && NVM_VERSION.test(word)));
  // A package runner accepts a version, as in `npx prettier@3`.
  const name = words[programIndex]?.replace(/(?<=\w)@[\w.^~-]+$/, "");
  return name ? [{ words: [name, ...words.slice(programIndex + 1)], isInEnvironment }] : [];
}

function listShellCommands(args: string[], stdinText: string | undefined): WrappedCommand[] {
  const { flags, operands: [first] } = parseArguments("sh", args, 1);
  const names = flags.map(({ name }) => name);
  // `-n` only checks the syntax.
  if (names.includes("-n")) return [];
  const commandFlag = flags.find(({ name }) => name === "-c" || name === "--command");
  // With `-s` the operands are arguments for a script on stdin.
  const isScriptFile = first && !commandFlag && !names.includes("-s") && !["-", "/dev/stdin"].includes(first.text);
  if (isScriptFile) return [{ words: args.slice(first.index) }];
  const script = commandFlag ? commandFlag.value ?? first?.text : stdinText;
  if (script === undefined) return [];
  const options = [names.includes("-e") && "-e", flags.some(({ value }) => value === "pipefail") && "-o pipefail"];
  return [{ script: options.some(Boolean) ? `set ${options.filter(Boolean).join(" ")}\n${script}` : script }];
}

function listFindActions(args: string[]): WrappedCommand[] {
  return args.flatMap((arg, index) => {
    if (!/^-(?:exec|ok)(?:dir)?$/.test(arg)) return [];
    const words = args.slice(index + 1);
    const end = words.findIndex((word) => word === ";" || word === "+");
    return end < 0 ? [] : { words: words.slice(0, end) };
  });
}
