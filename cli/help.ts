// The text of `debrief --help` and `debrief COMMAND --help`.
import type { Commands } from "./command.ts";
import { wrapText } from "./view/wrap.ts";

const HELP_WIDTH = 80;

/** The summary of each command that a user runs, by group. The internal commands are in no group. */
export const COMMAND_GROUPS: Record<string, Record<string, string>> = {
  "Getting started": {
    init: "Install the hooks and skills in your agents",
    doctor: "Test the installation, and show how to fix problems",
    config: "Show or change settings",
  },
  "Corrections and rules": {
    corrections: "Show the corrections that you repeat, by topic",
    rules: "Add, test, share and measure rules",
    reflect: "Review corrections and proposed rules",
  },
  "Sessions and cost": {
    status: "Show the current session",
    sessions: "List past sessions",
    search: "Find sessions by text or by changed file",
    show: "Show a session turn by turn",
    resume: "Continue a session in a fresh context, in any agent",
    report: "Show tokens, cost and tool failures as a table",
    dashboard: "Open charts and sessions in a browser",
  },
  "Feedback and sync": {
    feedback: "List and export feedback on your tools",
    setup: "Choose where session metrics are sent",
    sync: "Send queued metrics now",
  },
  "Claude Code plugin": {
    claude: "Start Claude Code with the plugin",
    plugin: "Install or remove the plugin",
    templates: "Copy the plugin's templates into this project",
  },
  "Other commands": {
    handover: "Show the context that is restored after a compaction",
    replay: "Show which reminders a transcript would have triggered",
    projects: "List or merge projects",
    completions: "Print shell completions",
    uninstall: "Remove the hooks and skills, and keep your data",
    purge: "Erase stored data",
  },
};

/** Command lines without the program name. Each is shown in the help of its command and of that command's parent. */
export const EXAMPLES = [
  "init --user",
  "init --codex --shared",
  "doctor --claude",
  "config set feedback.min_messages 50",
  "config set reflect.backup true --user",
  "config set transcripts.claude ~/archive/claude",
  "corrections --since 30d",
  "rules add 'Use pnpm' --deny-command 'npm install'",
  "rules add 'Lint first' --require 'task lint' --before 'git commit'",
  "rules test --deny-path 'generated/**'",
  "rules import rules.json --dry-run",
  "sessions --since 7d --sort cost",
  "search 'connection reset'",
  "search --file src/app.ts",
  "show 3fa85f64",
  "resume 3fa85f64 --agent codex",
  "report --by branch --since last-month",
  "report --by command --limit 10",
  "dashboard --all-projects",
  "setup --otlp http://localhost:4318",
  "projects merge ~/old/app ~/new/app",
];

const OVERVIEW_EXAMPLES = [
  "init",
  "corrections",
  "rules add 'Use pnpm' --deny-command 'npm install'",
  "report --by branch --since 7d",
];

/** Formats `rows` of a name and its description below `title`. Returns "" if there are none. */
function formatSection(title: string, rows: [string, string][], allNames = rows.map(([name]) => name)): string {
  const indent = " ".repeat(Math.max(0, ...allNames.map(({ length }) => length)) + 4);
  const lines = rows.map(([name, text]) => wrapText(`  ${name}`.padEnd(indent.length) + text, HELP_WIDTH, indent));
  return rows.length ? [`${title}:`, ...lines].join("\n") : "";
}

function formatExamples(examples: string[]): string {
  return examples.length ? ["Examples:", ...examples.map((example) => `  debrief ${example}`)].join("\n") : "";
}

export function formatOverview(): string {
  const names = Object.values(COMMAND_GROUPS).flatMap(Object.keys);
  return [
    "Correct a coding agent once, and every agent stays corrected.",
    "Usage: debrief COMMAND [FLAGS]",
    ...Object.entries(COMMAND_GROUPS).map(([title, group]) => formatSection(title, Object.entries(group), names)),
    formatExamples(OVERVIEW_EXAMPLES),
    "Run `debrief COMMAND --help` for its subcommands and flags.",
  ].join("\n\n");
}

/** Formats the help of `name`, which is one of `commands` or the parent of some. */
export function formatHelp(name: string, commands: Commands): string {
  const { description = "", operands, flags } = commands[name] ?? {};
  const subcommands = Object.entries(commands).filter(([other]) => other.startsWith(`${name} `))
    .map((
      [other, { description }],
    ): [string, string] => [other.slice(name.length + 1), description.split("\n")[0] ?? ""]);
  const subcommandSyntax = commands[name] ? "[SUBCOMMAND]" : "SUBCOMMAND";
  return [
    ["Usage: debrief", name, subcommands.length && subcommandSyntax, operands, flags && "[FLAGS]"].filter(Boolean).join(
      " ",
    ),
    wrapText(description, HELP_WIDTH),
    formatSection("Subcommands", subcommands),
    formatSection("Flags", Object.entries(flags ?? {}).map(([flag, text]) => [`--${flag}`, text])),
    formatExamples(EXAMPLES.filter((example) => example.startsWith(`${name} `))),
  ].filter(Boolean).join("\n\n");
}
