// Names the commands of a shell call by program, subcommand and task. Ledgers store these names and outlive the
// transcript, so a word is kept only where its position and its form both say that it is a name.
import { type Operand, parseArguments } from "../util/command_arguments.ts";
import { parseCommandLine, type SimpleCommand } from "../util/shell.ts";
import type { CommandNames } from "./ledger.ts";

const toSet = (words: string): Set<string> => new Set(words.split(" "));

/** The programs whose first operand is a task. Yarn and pnpm run a script without `run`. */
const TASK_RUNNERS = toSet(
  "make gmake just task rake gradle gradlew mvn mvnw sbt mix mage poe invoke turbo nx yarn pnpm",
);
const SUBCOMMAND_PROGRAMS = toSet(
  "git gh glab hg svn jj npm bun deno cargo rustup go dotnet swift zig dart flutter pip pip3 pipx uv poetry pdm " +
    "conda ruff biome playwright gem bundle rails composer mise brew apt apt-get dnf docker docker-compose podman " +
    "kubectl helm terraform tofu pulumi aws gcloud az bazel nix systemctl tmux debrief",
);
/** The subcommands whose next operand is a task. */
const TASK_SUBCOMMANDS = /^(?:(?:npm|pnpm|yarn|bun|mise|turbo|nx|composer) run(?:-script)?|deno task)$/;
/** A word after any other flag may be that flag's value. */
const BOOLEAN_FLAGS = toSet(
  "--no-pager --no-optional-locks --silent --quiet --verbose --recursive --offline --locked --if-present " +
    "--workspaces --no-daemon --no-print-directory -q -r -s -B",
);

/** Shell housekeeping, which names a call only if it runs nothing else. */
const BUILTINS = toSet("cd pushd popd export unset set source . echo printf true false : [ test exit sleep read wait");
/** Utilities that usually prepare or filter the work of another command. */
const UTILITIES = toSet(
  "cat head tail grep egrep rg sed awk cut sort uniq wc tr tee jq less ls pwd mkdir date which dirname basename",
);

/** Agents repeat short lines often, and parsing one costs as much as reading several rows. */
const namesByLine = new Map<string, CommandNames>();
const MAX_CACHED_LINE_LENGTH = 200;
const MAX_CACHED_LINE_COUNT = 20_000;

const MAX_NAME_LENGTH = 40;
/** A part of a name is a word, or short as in `e2e`. A key or a hash has longer runs of letters and digits. */
const NAME_PART = /^(?:[A-Za-z][a-z]{0,14}(?:[A-Z][a-z]{1,14})*\d{0,3}|[A-Za-z\d]{0,5})\+*$/;

function isName(word: string, separators: RegExp): boolean {
  return /^\w/.test(word) && word.length <= MAX_NAME_LENGTH &&
    word.split(separators).every((part) => NAME_PART.test(part));
}

/** A word with a dot or a slash may be a file, so it is no subcommand or task. */
function isNameOperand(operand?: Operand): operand is Operand {
  if (!operand || !isName(operand.text.replace(/^:/, ""), /[-_:]/)) return false;
  return !operand.precedingFlag || BOOLEAN_FLAGS.has(operand.precedingFlag.name);
}

function getCommandName({ program, args }: SimpleCommand): string {
  if (!isName(program, /[-_.]/)) return "";
  if (!TASK_RUNNERS.has(program) && !SUBCOMMAND_PROGRAMS.has(program)) return program;
  const end = args.indexOf("--");
  const [first, second] = parseArguments(program, end < 0 ? args : args.slice(0, end)).operands
    .filter(({ text }) => !/^\w+=|^\+/.test(text));
  if (!isNameOperand(first)) return program;
  const name = `${program} ${first.text}`;
  return TASK_SUBCOMMANDS.test(name) && isNameOperand(second) ? `${name} ${second.text}` : name;
}

/** Returns the interpreter of a script, as in `bash FILE` and `uv run FILE`, where the file is an argument. */
function getNamedCommand(command: SimpleCommand, previous?: SimpleCommand): SimpleCommand {
  if (!previous?.isWrapper || !previous.args.includes(command.path)) return command;
  const isScript = /^(?:ba|da|z|k)?sh$/.test(previous.program)
    ? !previous.args.some((arg) => /^-\w*c/.test(arg))
    : command.isInEnvironment && command.program.includes(".");
  return isScript ? previous : command;
}

/**
 * Names the main commands of `line`. If it has only utilities or builtins, that is the first of them. A command whose
 * exit code the line ignores is listed apart, unless that holds for all of them.
 */
function parseCommandNames(line: string): CommandNames {
  const { commands, impliedSuccesses } = parseCommandLine(line);
  const named = commands.flatMap((command, index) =>
    command.isWrapper ? [] : {
      name: getCommandName(getNamedCommand(command, commands[index - 1])),
      isBuiltin: BUILTINS.has(command.program),
      setsExitCode: impliedSuccesses.includes(command),
    }
  ).filter(({ name }) => name);
  const main = named.filter(({ name, isBuiltin }) => !isBuiltin && !UTILITIES.has(name));
  if (!main.length) return [(named.find(({ isBuiltin }) => !isBuiltin) ?? named.at(-1))?.name ?? ""];
  const decisive = main.filter(({ setsExitCode }) => setsExitCode);
  const decisiveNames = new Set((decisive.length ? decisive : main).map(({ name }) => name));
  const otherNames = new Set(main.map(({ name }) => name).filter((name) => !decisiveNames.has(name)));
  return otherNames.size ? [[...decisiveNames].join(), [...otherNames].join()] : [[...decisiveNames].join()];
}

/** Returns the cached result of `parseCommandNames` for `line`. */
export function getCommandNames(line: string): CommandNames {
  const names = namesByLine.get(line) ?? parseCommandNames(line);
  if (line.length <= MAX_CACHED_LINE_LENGTH && namesByLine.size < MAX_CACHED_LINE_COUNT) namesByLine.set(line, names);
  return names;
}
