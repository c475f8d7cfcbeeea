import { loadDecompressor } from "../core/transcripts/transcript_file.ts";
import { parseArgs } from "@std/cli/parse-args";
import { getErrorMessage, sanitizeLine } from "../core/util/text.ts";
import { VERSION } from "../core/version.ts";
import { AGENTS, createAppContext } from "../hooks/registry.ts";
import { type Command, type Commands, type Invocation, UsageError } from "./command.ts";
import { getCurrentHost } from "./current_host.ts";
import { createProgressReporter, print, printError } from "./io.ts";
import { COMMANDS, loadAllCommands, SUBCOMMANDS } from "./registry.ts";

/** Runs a command line, and returns its exit code. Every error is printed here. */
export async function dispatchCommand(args: string[]): Promise<number> {
  const [first = "--help", second = ""] = args[0] === "help" ? [...args.slice(1), "--help"] : args;
  let name = "";
  try {
    if (first === "--version" || first === "-V") {
      return printAndSucceed(`debrief ${VERSION} (Deno ${Deno.version.deno}, ${Deno.build.target})`);
    }
    if (isHelp(first)) return printAndSucceed((await import("./help.ts")).formatOverview());
    if (!Object.hasOwn(COMMANDS, first)) throw new UsageError(`Unknown command "${first}"`);
    name = first;
    const { commands = {} } = await (SUBCOMMANDS[`${first} ${second}`] ?? COMMANDS[first])?.() ?? {};
    if (`${first} ${second}` in commands) name = `${first} ${second}`;
    const command = commands[name];
    const rest = args[0] === "help" ? ["--help"] : args.slice(name.split(" ").length);
    if (!command && isHelp(second)) return await printHelp(name, commands);
    if (!command) {
      throw new UsageError(
        `Cannot select a subcommand: expected one of ${Object.keys(commands).join(", ")}; got "${second}"`,
      );
    }
    if (isHelpRequest(command, rest)) return await printHelp(name, commands);
    const invocation = parseInvocation(command, rest);
    await loadDecompressor();
    for (const agent of AGENTS) await agent.preload?.(invocation.app);
    return await command.run(invocation) ?? 0;
  } catch (error) {
    printError(`debrief: ${getErrorMessage(error).split("\n").map(sanitizeLine).join("\n")}`);
    if (!(error instanceof UsageError)) return 1;
    printError(`See \`debrief ${name && `${name} `}--help\`.`);
    return 2;
  }
}

const isHelp = (arg?: string): boolean => arg === "--help" || arg === "-h";
const printAndSucceed = (text: string): number => (print(text), 0);

/** An argument after `--` is an operand. Among the arguments for another program, a help flag must be the only one. */
function isHelpRequest({ forwardsArgs }: Command, args: string[]): boolean {
  if (forwardsArgs) return args.length === 1 && isHelp(args[0]);
  return isHelp(args.find((arg) => arg === "--" || isHelp(arg)));
}

function parseInvocation(command: Command, args: string[]): Invocation {
  const declaredFlags = Object.keys(command.flags ?? {}).map((flag) => flag.split(" "));
  const valueFlags = declaredFlags.flatMap(([name = "", value]) => value ? name : []);
  const parsed: { _: unknown[]; [flag: string]: unknown } = parseArgs(command.forwardsArgs ? [] : args, {
    boolean: declaredFlags.flatMap(([name = "", value]) => value ? [] : name),
    string: [...valueFlags, "_"],
    collect: valueFlags,
    unknown(arg) {
      if (/^-./.test(arg)) throw new UsageError(`Unknown flag ${arg}`);
    },
  });
  const getFlagValues = (flag: string): string[] =>
    [parsed[flag] ?? []].flat().filter((value) => typeof value === "string");
  const emptyFlag = valueFlags.find((flag) => getFlagValues(flag).includes(""));
  if (emptyFlag) throw new UsageError(`Cannot parse --${emptyFlag}: expected a value`);

  const operands = command.forwardsArgs ? args : parsed._.map(String);
  const operandSyntax = command.operands ?? "";
  const operandNames = operandSyntax.split(" ").filter(Boolean);
  const missingName = operandNames[operands.length];
  if (missingName && /^\w/.test(missingName)) throw new UsageError(`Missing ${missingName}`);
  const extraOperand = operandSyntax.includes("...") ? undefined : operands[operandNames.length];
  if (extraOperand !== undefined) throw new UsageError(`Unexpected argument "${extraOperand}"`);
  return {
    app: { ...createAppContext(getCurrentHost()), reportProgress: createProgressReporter("Reading transcripts") },
    loadAllCommands,
    operands,
    getFlagValues,
    getFlag: (flag) => getFlagValues(flag).at(-1),
    hasFlag: (flag) => parsed[flag] === true,
  };
}

async function printHelp(name: string, commands: Commands): Promise<number> {
  return printAndSucceed((await import("./help.ts")).formatHelp(name, commands));
}
