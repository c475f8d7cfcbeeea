import { type Command, forEachChild, parse, type Statement, type SyntaxNode } from "unbash";
import { getProgramName, listWrappedCommands } from "./command_wrappers.ts";

/** The limit on nested wrappers, which bounds the work for a line such as `eval eval eval ...`. */
const MAX_WRAPPER_DEPTH = 8;

/** One program invocation. Quotes are removed, and expansions such as `$HOME` remain as they were written. */
export interface SimpleCommand {
  /** The first word, and its file name: `/usr/bin/npm` and `npm`. */
  path: string;
  program: string;
  args: string[];
  /** Whether the command only runs others, which follow it in the list, as `sudo` and `bash -c` do. */
  isWrapper: boolean;
  /** Whether it runs in the project's environment, as in `uv run pytest`, `python -m pytest` or `.venv/bin/pytest`. */
  isInEnvironment: boolean;
  /** The commands of the line that must have succeeded for this one to run. */
  prerequisites: SimpleCommand[];
}

export interface CommandLine {
  /** Every command that the line can run, including those in substitutions and behind wrappers. */
  commands: SimpleCommand[];
  /** The commands that succeeded if the line's exit code is 0. `a | tail` and `a; b` prove nothing about `a`. */
  impliedSuccesses: SimpleCommand[];
}

interface Scope {
  /** The output list, which all scopes of a line share. */
  commands: SimpleCommand[];
  prerequisites: SimpleCommand[];
  /** The state of `set -e` and `set -o pipefail`, which the scopes of one shell share. */
  options: { errexit?: boolean; pipefail?: boolean };
  wrapperDepth: number;
  isInEnvironment: boolean;
}

/** Parses a Bash command line, and never throws. A line with a syntax error has no commands. */
export function parseCommandLine(line: string): CommandLine {
  const commands: SimpleCommand[] = [];
  try {
    const scope = { commands, prerequisites: [], options: {}, wrapperDepth: 0, isInEnvironment: false };
    return { commands, impliedSuccesses: visitNode(parse(line), scope) };
  } catch {
    // Extreme nesting overflows the stack.
    return { commands: [], impliedSuccesses: [] };
  }
}

function addPrerequisites(scope: Scope, commands: SimpleCommand[]): Scope {
  return commands.length ? { ...scope, prerequisites: [...scope.prerequisites, ...commands] } : scope;
}

/** Appends the commands of `node` to `scope.commands`, and returns those that succeeded if `node` did. */
function visitNode(node: SyntaxNode, scope: Scope): SimpleCommand[] {
  switch (node.type) {
    case "Script":
      return node.errors?.length ? [] : visitStatements(node.commands, { ...scope, options: { ...scope.options } });
    case "CompoundList":
      return visitStatements(node.commands, scope);
    case "Subshell":
      return visitNode(node.body, { ...scope, options: { ...scope.options } });
    case "BraceGroup":
      return visitNode(node.body, scope);
    case "Redirected":
      node.redirects.forEach((redirect) => visitNode(redirect, scope));
      return visitNode(node.command, scope);
    case "Pipeline": {
      const successes = node.commands.map((command, index) =>
        command.type === "Command"
          ? visitCommand(command, scope, getLiteralOutput(node.commands[index - 1]))
          : visitNode(command, scope)
      );
      if (node.prefixes.some(({ type }) => type === "Negation")) return [];
      return scope.options.pipefail ? successes.flat() : successes.at(-1) ?? [];
    }
    case "AndOr": {
      let successes: SimpleCommand[] = [];
      for (const [index, command] of node.commands.entries()) {
        if (node.operators[index - 1] !== "||") {
          successes = [...successes, ...visitNode(command, addPrerequisites(scope, successes))];
        } else {
          visitNode(command, scope);
          if (!isFailingExit(command)) successes = [];
        }
      }
      return successes;
    }
    case "If":
      visitNode(node.then, addPrerequisites(scope, visitNode(node.clause, scope)));
      for (const branch of [...node.elif, node.else]) if (branch) visitNode(branch, scope);
      return [];
    case "Command":
      return visitCommand(node, scope);
    default:
      forEachChild(node, (child) => void visitNode(child, scope));
      return [];
  }
}

function visitStatements(statements: readonly Statement[], scope: Scope): SimpleCommand[] {
  let required: SimpleCommand[] = [];
  let lastSuccesses: SimpleCommand[] = [];
  for (const { command, background } of statements) {
    const successes = visitNode(command, addPrerequisites(scope, required));
    lastSuccesses = background ? [] : successes;
    // `set -e` ignores a failure before the last command of an `&&` list.
    const exitsOnFailure = command.type === "AndOr"
      ? command.operators.at(-1) === "||" && isFailingExit(command.commands.at(-1))
      : scope.options.errexit;
    if (exitsOnFailure) required = [...required, ...lastSuccesses.splice(0)];
  }
  return [...required, ...lastSuccesses];
}

/** Returns whether `node`, placed after `||`, ends the shell with an exit code other than 0. */
function isFailingExit(node: SyntaxNode | undefined): boolean {
  if (node?.type === "BraceGroup") return isFailingExit(node.body.commands.at(-1)?.command);
  return node?.type === "Command" && node.name?.value === "exit" && node.args[0]?.text !== "0";
}

const listArguments = ({ args }: Command): string[] => args.map((arg) => arg.type === "Word" ? arg.value : arg.text);

/** Returns the text on the stdin of `node`: its heredoc or here-string or, if it has no input redirection, `pipedText`. */
function getStdinText({ redirects }: Command, pipedText?: string): string | undefined {
  const redirect = redirects.findLast(({ operator, descriptor }) =>
    operator.startsWith("<") && (!descriptor || descriptor.type === "FileDescriptor" && descriptor.value === 0)
  );
  if (!redirect) return pipedText;
  if (redirect.type !== "HereDoc") return redirect.type === "HereString" ? redirect.target?.value : undefined;
  const text = redirect.operator === "<<-" ? redirect.body.text.replace(/^\t+/gm, "") : redirect.body.text;
  return redirect.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, "$1");
}

/** Returns the stdout of `node` if the line contains it, as for `echo TEXT` and `cat <<EOF`. */
function getLiteralOutput(node: SyntaxNode | undefined): string | undefined {
  if (node?.type !== "Command" || node.redirects.some(({ operator }) => operator.includes(">"))) return undefined;
  if (node.name?.value === "echo") return listArguments(node).join(" ");
  return node.name?.value === "cat" && !node.args.length ? getStdinText(node) : undefined;
}

function visitCommand(node: Command, scope: Scope, pipedText?: string): SimpleCommand[] {
  forEachChild(node, (child) => void visitNode(child, scope));
  if (!node.name) return [];
  const args = listArguments(node);
  if (node.name.value === "set") {
    for (const [index, arg] of args.entries()) {
      if (/^[-+][a-z]*e/.test(arg)) scope.options.errexit = arg.startsWith("-");
      if (arg === "errexit" || arg === "pipefail") scope.options[arg] = args[index - 1]?.startsWith("-");
    }
  }
  return visitWords([node.name.value, ...args], scope, getStdinText(node, pipedText));
}

function visitWords([path, ...args]: string[], scope: Scope, stdinText?: string): SimpleCommand[] {
  if (!path) return [];
  const program = getProgramName(path);
  const wrappedCommands = scope.wrapperDepth < MAX_WRAPPER_DEPTH ? listWrappedCommands(program, args, stdinText) : [];
  const command: SimpleCommand = {
    path,
    program,
    args,
    isWrapper: wrappedCommands.length > 0 && program !== "find",
    isInEnvironment: scope.isInEnvironment || /(?:venv\/bin|node_modules\/\.bin)\/[^/]+$/.test(path),
    prerequisites: scope.prerequisites,
  };
  scope.commands.push(command);
  const successes = wrappedCommands.flatMap((wrapped) => {
    const isInEnvironment = scope.isInEnvironment || Boolean(wrapped.isInEnvironment);
    const innerScope = { ...scope, options: {}, wrapperDepth: scope.wrapperDepth + 1, isInEnvironment };
    if ("script" in wrapped) return visitNode(parse(wrapped.script), innerScope);
    // `xargs` consumes its stdin, and the other wrappers pass it on.
    return visitWords(wrapped.words, innerScope, program === "xargs" ? undefined : stdinText);
  });
  return command.isWrapper ? [command, ...successes] : [command];
}
