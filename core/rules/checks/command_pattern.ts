import { parse } from "unbash";
import { type Flag, type Operand, parseArguments, type ParsedArguments } from "../../util/command_arguments.ts";
import { parseCommandLine, type SimpleCommand } from "../../util/shell.ts";
import { CONTROL_CHARACTER } from "./check.ts";

/** Equivalent spellings. The key is a program, its subcommand if the spelling depends on it, and the alias. */
const ALIASES = new Map(Object.entries({
  "npm i": "install",
  "npm add": "install",
  "npm t": "test",
  "npm run-script": "run",
  "npm -g": "--global",
  "pnpm i": "install",
  "bun i": "install",
  "npm -h": "--help",
  "git -h": "--help",
  "terraform -help": "--help",
  "docker compose -v": "--volumes",
  "git push -f": "--force",
  "git push -d": "--delete",
  "git clean -f": "--force",
  "git add -f": "--force",
  "git add -A": "--all",
  "git commit -a": "--all",
  "git commit -m": "--message",
  "git commit -n": "--no-verify",
  "rm -r": "--recursive",
  "rm -R": "--recursive",
  "rm -f": "--force",
  "sed -i": "--in-place",
}));

/** The programs and subcommands whose operands are a list, so that the operand in a pattern may be at any index. */
const LIST_COMMANDS = new Set(
  ("rm rmdir cat cp mv touch chmod chown make mvn mvnw gradle gradlew add install uninstall remove push checkout restore")
    .split(" "),
);

/** The scripts for which `run` is optional. Another name may be a built-in command, as in `pnpm deploy`. */
const OPTIONAL_RUN =
  /^(?:npm run (?:test|start)|(?:pnpm|yarn) run (?:build|dev|format|lint|start|test|typecheck|.+:.*))$/;

export interface CommandPattern {
  /** The pattern itself, as a command. */
  command: SimpleCommand;
  /** Wildcard patterns such as `*git*push*`. The text of a matching command matches at least one. */
  filters: string[];
  matches(command: SimpleCommand): boolean;
}

/** Compiles a pattern such as `git push --force`. Throws an error that names the cause if it is not one plain command. */
export function compileCommandPattern(pattern: string): CommandPattern {
  const reason = findPatternError(pattern);
  const [command] = parseCommandLine(pattern).commands;
  if (reason || !command) {
    throw new Error(`Cannot use the command pattern ${JSON.stringify(pattern)}: ${reason ?? "expected a command"}`);
  }
  // Further arguments are always allowed, so a final `*` adds nothing.
  const args = command.args.at(-1) === "*" ? command.args.slice(0, -1) : command.args;
  const expected = parseCanonicalArguments({ ...command, args });
  const shortOperands = removeOptionalRun(command.program, expected.operands);
  return {
    command,
    filters: listFilters(command.program, { ...expected, operands: shortOperands }),
    matches(candidate) {
      if (command.path.startsWith("/") ? candidate.path !== command.path : candidate.program !== command.program) {
        return false;
      }
      // A final `--` is all that separates `git checkout --` from a change of branch.
      if (args.at(-1) === "--" && !candidate.args.includes("--")) return false;
      const actual = parseCanonicalArguments(candidate);
      // After a further operand, as in `npx tsx main.ts --help`, the flag may belong to another program.
      if (hasHelpFlag(actual) && !hasHelpFlag(expected) && actual.operands.length <= expected.operands.length) {
        return false;
      }
      return expected.flags.every((flag) => hasFlag(actual, flag)) &&
        (hasOperands(command.program, actual.operands, expected.operands) ||
          hasOperands(command.program, removeOptionalRun(command.program, actual.operands), shortOperands));
    },
  };
}

function removeOptionalRun(program: string, operands: Operand[]): Operand[] {
  return OPTIONAL_RUN.test(`${program} ${operands[0]?.text} ${operands[1]?.text}`) ? operands.slice(1) : operands;
}

function listFilters(program: string, { flags, operands }: ParsedArguments): string[] {
  const subcommand = operands[0]?.text ?? "";
  if (!/^\w[\w:.-]*$/.test(subcommand)) return [flags.length ? `*${program} *-*` : `*${program}*`];
  const aliases = [...ALIASES].flatMap(([key, name]) =>
    name === subcommand && key.startsWith(`${program} `) ? key.slice(program.length + 1) : []
  );
  // Each filter that a command passes starts a process, and that of the alias `i` already passes `install`.
  const spellings = aliases.some((alias) => subcommand.startsWith(alias)) ? [] : [subcommand];
  return [...spellings, ...aliases.map((alias) => ` ${alias}`)].map((spelling) => `*${program}*${spelling}*`);
}

function findPatternError(pattern: string): string | undefined {
  if (CONTROL_CHARACTER.test(pattern)) return "expected one line without control characters";
  const { errors, commands: [statement, ...otherStatements] } = parse(pattern);
  if (errors?.[0]) return `expected shell syntax, got an error: ${errors[0].message}`;
  if (!statement) return "expected a command";
  const { command, background } = statement;
  if (command.type !== "Command" || background || otherStatements.length) {
    return "expected one program and its arguments, without operators such as | or &&; use one check for each command";
  }
  if (command.prefix.length || command.redirects.length) return "expected no variable assignment or redirection";
  if (/\$\(|`/.test(pattern)) return "expected no command substitution";
  if (/\w\.\*[\w-]|\\s[+*]/.test(pattern)) return "expected words separated by spaces, got a regular expression";
  const name = command.name?.value ?? "";
  if (!/^(?!-)[\w.+@~/\xa0-\uffff-]*[\w+\xa0-\uffff]$/.test(name)) {
    return `expected a program name without wildcards or a regular expression, got "${name}"`;
  }
}

function parseCanonicalArguments({ program, args }: SimpleCommand): ParsedArguments {
  const parsed = parseArguments(program, args);
  const [subcommand] = parsed.operands;
  if (subcommand) subcommand.text = ALIASES.get(`${program} ${subcommand.text}`) ?? subcommand.text;
  for (const flag of parsed.flags) {
    flag.name = ALIASES.get(`${program} ${subcommand?.text} ${flag.name}`) ?? ALIASES.get(`${program} ${flag.name}`) ??
      flag.name;
  }
  return parsed;
}

const hasHelpFlag = ({ flags }: ParsedArguments): boolean => flags.some(({ name }) => name === "--help");

/** Returns whether `word` equals `pattern`, in which `*` stands for any text. A leading `./` is ignored. */
function matchesWord(pattern: string, word: string): boolean {
  const normalizePath = (text: string): string => text.replace(/^\.\/(?=.)|(?<=.)\/$/g, "");
  const [first = "", ...parts] = normalizePath(pattern).split("*");
  const text = normalizePath(word);
  const last = parts.pop();
  if (last === undefined) return text === first;
  let offset = first.length;
  for (const part of parts) {
    const index = text.indexOf(part, offset);
    if (index < 0) return false;
    offset = index + part.length;
  }
  return text.startsWith(first) && text.slice(offset).endsWith(last);
}

function hasFlag({ flags, operands }: ParsedArguments, expected: Flag): boolean {
  return flags.some((flag) => {
    if (!matchesWord(expected.name, flag.name)) return false;
    const value = flag.value ?? operands.find(({ precedingFlag }) => precedingFlag === flag)?.text;
    if (expected.value === undefined) return flag.value !== "false";
    return value !== undefined && matchesWord(expected.value, value);
  });
}

/** Returns whether `actual` starts with the `expected` operands, apart from flag values and other items of a list. */
function hasOperands(program: string, actual: Operand[], expected: Operand[]): boolean {
  let isList = LIST_COMMANDS.has(program);
  let start = 0;
  return expected.every(({ text, precedingFlag }) => {
    const remaining = actual.slice(start);
    const index = remaining.findIndex((operand) => matchesWord(text, operand.text));
    if (index < 0) return false;
    const isSameFlagValue = precedingFlag && precedingFlag.name === remaining[index]?.precedingFlag?.name;
    if (!isList && !isSameFlagValue && !remaining.slice(0, index).every(isProbableFlagValue)) return false;
    if (!isList) start += index + 1;
    isList ||= LIST_COMMANDS.has(text);
    return true;
  });
}

/** Returns whether `operand` is a toolchain such as `+nightly`, or follows a flag and cannot be a subcommand. */
function isProbableFlagValue({ text, precedingFlag }: Operand): boolean {
  return text.startsWith("+") || precedingFlag !== undefined && !/^[a-z][a-z:-]*$/.test(text);
}
