import { DEFAULT_SETTINGS } from "../../../core/config/settings.ts";

const INSTRUCTIONS = `# Project instructions

<!-- A starting point for CLAUDE.md or AGENTS.md. It is sent with every request, so keep only what the agent would otherwise
get wrong, and delete each heading that you leave empty. -->

## Commands

- Run one test:
- Run everything that must pass before a commit:

## Project layout

<!-- Only what the directory names do not show: the entry point, and files that are generated and by what. -->

## Rules

<!-- One line each, with its reason: "Use pnpm: npm rewrites the lock file." /reflect drafts more from your
corrections. -->

## Ask before

<!-- What is costly to undo: migrations, new dependencies, public interfaces, anything that pushes or deploys. -->
`;

const BRIEF = `# Task brief

<!-- Fill this in and paste it as the first prompt. Most corrections answer something that a brief left out. -->

**Goal.** What a user can do afterwards that they cannot do now:

**Today.** What happens, with the command and its exact output:

**Start here.** The files that matter, and existing code to imitate:

**Leave alone.** Files, interfaces and behavior that must not change:

**Already tried.** What failed, and how:

**Done when.** A command that fails now and must pass:

**Stop and ask if.** The discovery that would change the plan:
`;

const HANDOVER = `# Handover

<!-- For work that another session or person will finish. Ask the agent to fill it in. -->

## Goal, in the user's words

## State

<!-- The branch, what is committed and what is not, and the last test run with its result. -->

## Corrections and rules

<!-- Paste the output of \`debrief handover\`, which quotes them exactly. -->

## Decisions and dead ends

<!-- Each with its reason, so that nobody tries it again. -->

## The next step

<!-- One action that can be started without a question. -->
`;

const RETROSPECTIVE = `# Retrospective

<!-- Fifteen minutes, once a week. Take the metrics from the commands, not from memory. -->

| Question                                        | Command                                 | Answer |
| ----------------------------------------------- | --------------------------------------- | ------ |
| Which session cost most, and was it worth that? | \`debrief report --by session --since 7d\` |        |
| Which tool failed most?                         | \`debrief report --by tool --since 7d\`    |        |
| Which rules did you have to repeat?             | \`debrief reflect status\`                 |        |
| Which pain points recurred?                     | \`debrief feedback list\`                  |        |

## One change for next week

<!-- A rule that keeps being broken is better made a test, a lint rule or a hook. -->

## Did last week's change help?
`;

function formatSettingsExample(): string {
  const getDefaults = (name: string): object =>
    Object.fromEntries(
      Object.entries(DEFAULT_SETTINGS).flatMap(([key, value]) =>
        key.startsWith(`${name}.`) ? [[key.split(".")[1], value]] : []
      ),
    );
  return JSON.stringify({ feedback: getDefaults("feedback"), reflect: getDefaults("reflect") }, null, 2) + "\n";
}

/** The templates that the plugin ships. None is named CLAUDE.md, which Claude Code would load as instructions. */
export const TEMPLATES: Record<string, string> = {
  "instructions.md": INSTRUCTIONS,
  "task-brief.md": BRIEF,
  "handover.md": HANDOVER,
  "retrospective.md": RETROSPECTIVE,
  "settings.example.json": formatSettingsExample(),
};
