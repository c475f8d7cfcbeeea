import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { COMMAND_GROUPS, EXAMPLES, formatHelp, formatOverview } from "../cli/help.ts";
import { COMMANDS, loadAllCommands } from "../cli/registry.ts";
import { createSandbox, POSIX } from "./support/sandbox.ts";

const commands = await loadAllCommands();

Deno.test("formatOverview lists every command except the internal ones", () => {
  const listedNames = Object.values(COMMAND_GROUPS).flatMap(Object.keys);
  assertEquals(Object.keys(COMMANDS).filter((name) => !listedNames.includes(name)), [
    "statusline",
    "hook",
    "skill",
    "worker",
  ]);
  for (const name of listedNames) assert(name in COMMANDS && formatOverview().includes(`\n  ${name}  `), name);
});

Deno.test("search takes a help flag after -- as its query", async () => {
  await using sandbox = createSandbox();
  assertMatch(await sandbox.runSuccessfully(["search", "--", "--help"]), /^No matches/);
  assertMatch(await sandbox.runSuccessfully(["search", "--help", "--", "x"]), /^Usage: debrief search/);
});

Deno.test("formatHelp fits every command in 80 columns", () => {
  const texts = [...Object.keys(COMMANDS), ...Object.keys(commands)].map((name) => formatHelp(name, commands));
  assertEquals([formatOverview(), ...texts].join("\n").split("\n").filter(({ length }) => length > 80), []);
});

Deno.test("EXAMPLES use only the flags of their command", () => {
  for (const example of EXAMPLES) {
    const [first = "", second] = example.split(" ");
    const { flags = {} } = commands[`${first} ${second}`] ?? commands[first] ?? {};
    const names = Object.keys(flags).map((flag) => `--${flag.split(" ")[0]}`);
    assertEquals(example.split(" ").filter((word) => word.startsWith("--") && !names.includes(word)), [], example);
  }
});

Deno.test("--help prints the usage, subcommands and examples of a command", async () => {
  await using sandbox = createSandbox();
  assertStringIncludes(await sandbox.runSuccessfully([]), "Corrections and rules:\n");
  assertMatch(
    await sandbox.runSuccessfully(["reflect", "--help"]),
    /^Usage: debrief reflect SUBCOMMAND[^]*\n {2}scan /,
  );
  assertMatch(await sandbox.runSuccessfully(["help", "rules", "add"]), /^Usage: debrief rules add TEXT[^]*Examples:/);
});

Deno.test("completions bash completes commands, subcommands, flags and values", POSIX, async () => {
  await using sandbox = createSandbox();
  const script = await sandbox.runSuccessfully(["completions", "bash"]);
  for (
    const [line, expected] of [
      ["rep", "report replay"],
      ["wor", ""],
      ["rules sh", "show share"],
      ["rules import ''", ""],
      ["report --json --al", "--all-projects"],
      ["report --json --by br", "branch"],
      ["resume abc --agent cod", "codex"],
      ["config set search", "search.keep_text"],
    ]
  ) {
    const stdin =
      `${script}\nCOMP_WORDS=(debrief ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _debrief; echo "\${COMPREPLY[*]}"`;
    assertEquals((await sandbox.exec("bash", [], { stdin })).out.trim(), expected);
  }
});
