// An installed skill only names a command. Its instructions come from the binary, so an upgrade changes no file.
import { join } from "@std/path";
import type { ManagedFile } from "../../core/agent/installer.ts";
import { createManagedFile } from "../../core/install/managed_file.ts";
import { quotePowerShellArg, quoteShellArg } from "../../core/util/text.ts";

export interface Skill {
  name: string;
  description: string;
  /** The commands that the skill may run without a permission prompt. */
  commands: string[];
  /** Formats the command that prints the skill's instructions. `program` is shell-quoted. */
  formatCommand(program: string, agent: string): string;
}

const createCommandFormatter = (skill: string) => (program: string, agent: string): string =>
  `${program} skill ${skill} --agent ${agent} --as ${program}`;

const FEEDBACK: Skill = {
  name: "debrief",
  description:
    "Record how the tools worked in this session in today's private feedback file. Use it when the user asks.",
  commands: ["skill", "feedback context", "feedback add"],
  formatCommand: createCommandFormatter("debrief"),
};

const REFLECT: Skill = {
  name: "reflect",
  description:
    "Turn the user's corrections into rules that they approve. Also on, off, status, undo. Use it when the user asks.",
  // Except for `propose`, these only read. The agent prompts for permission before any rule or setting changes.
  commands: [
    "skill",
    ...["digest", "propose", "review", "status"].map((subcommand) => `reflect ${subcommand}`),
    ...["list", "show", "test"].map((subcommand) => `rules ${subcommand}`),
  ],
  formatCommand: createCommandFormatter("reflect"),
};

const STATUS: Skill = {
  name: "debrief-status",
  description: "Show this session's time, tokens, cost, tools, files and sync state. Use it when the user asks.",
  commands: ["skill"],
  formatCommand: createCommandFormatter("status"),
};

/** Lists the skills to install. A custom `feedbackName` adds an alias of the feedback skill. */
export function listSkills(feedbackName: string): Skill[] {
  return [FEEDBACK, REFLECT, STATUS, ...feedbackName === FEEDBACK.name ? [] : [{ ...FEEDBACK, name: feedbackName }]];
}

export function formatSkillFile(
  { name, description }: Skill,
  frontMatter: Record<string, string[]>,
  body: string,
): string {
  const fields = Object.entries({ description, ...frontMatter }).map(([key, value]) =>
    `${key}: ${JSON.stringify(value)}\n`
  );
  return `---\nname: ${name}\n${fields.join("")}---\n\n${body}\n`;
}

/** Creates a SKILL.md formatter for an agent whose model runs the command itself. `note` is appended. */
export function createSkillFormatter(
  agent: string,
  program: string,
  note = "",
  os: string = Deno.build.os,
): (skill: Skill) => string {
  const formatBlock = (language: string, command: string): string => `\`\`\`${language}\n${command}\n\`\`\``;
  // An unquoted program has the same command in both shells.
  const needsPowerShell = os === "windows" && quoteShellArg(program) !== program;
  return (skill) => {
    const powerShellCommand = `& ${skill.formatCommand(quotePowerShellArg(program), agent)}`;
    const paragraphs = [
      "Run this command, and follow what it prints:",
      formatBlock("sh", skill.formatCommand(quoteShellArg(program), agent)),
      ...needsPowerShell ? ["In PowerShell, run this instead:", formatBlock("powershell", powerShellCommand)] : [],
      ...note ? [note] : [],
    ];
    return formatSkillFile(skill, {}, paragraphs.join("\n\n"));
  };
}

export function createSkillFiles(
  directory: string,
  skills: Skill[],
  formatSkill: (skill: Skill) => string,
): ManagedFile[] {
  return skills.map((skill) =>
    createManagedFile(join(directory, "skills", skill.name, "SKILL.md"), formatSkill(skill))
  );
}
