import { type AppContext, getAgent } from "../agent/registry.ts";
import {
  RESUME_END_MARKER,
  RESUME_LINE_SEPARATOR,
  RESUME_START_MARKER,
  splitResumeLines,
} from "../agent/resume_text.ts";
import { formatTruncatedList, formatTurnLines, TURNS_HEADING } from "../compaction/handover.ts";
import { TASK_RANK } from "../compaction/handover_turns.ts";
import { redact, redactPath } from "../privacy/redact.ts";
import { redactExcerpt } from "../privacy/redact_excerpt.ts";
import { resolvePastDirectory } from "../projects/discovery.ts";
import { createProgressTracker, type Progress } from "../sessions/progress.ts";
import type { Session } from "../sessions/state.ts";
import { statIfAccessible } from "../system/fs.ts";
import { shortenPath } from "../system/safe_paths.ts";
import { formatCount, sanitizeLine } from "../util/text.ts";
import { findSession, isTranscriptDeleted } from "./find_session.ts";
import { migrateSessionText } from "./redaction_upgrade.ts";
import { readHandoverTurns } from "./restore_handover.ts";

/** With the turns, these keep the text below the 8,191 characters of a Windows command line. */
const MAX_LENGTHS = { todo: 200, todos: 800, files: 600, command: 250, output: 350, reply: 1200 };

export interface ResumeContext {
  session: Session;
  /** The first of the session's working directory, checkout and project root that still exists. */
  directory?: string;
  /** The redacted text, with no line break or `RESUME_LINE_SEPARATOR` inside a line. */
  lines: string[];
}

/** Builds the text that lets an agent continue the session `id`. Throws if nothing is left of that session. */
export async function buildResumeContext(app: AppContext, id: string): Promise<ResumeContext> {
  const found = await findSession(app, id);
  const { session } = found;
  await migrateSessionText(app, session);
  const agent = getAgent(app, session.agent);
  const progress: Progress = { changedFiles: new Set() };
  const isDeleted = isTranscriptDeleted(app, found);
  const turns = isDeleted && session.handoverTurns ||
    await readHandoverTurns(app, agent, session, createProgressTracker(progress));
  if (!turns.turns.length && !progress.lastReply) {
    const reason = isDeleted ? "its transcript is deleted" : "expected a transcript with messages, found none";
    throw new Error(`Cannot resume session "${session.id}": ${reason}`);
  }

  const laterLines = formatTurnLines(turns);
  const taskLines = laterLines.splice(0, turns.turns.findIndex(({ rank }) => rank === TASK_RANK) + 1);
  const lines = [
    `${RESUME_START_MARKER} This is the history of an earlier ${agent.displayName} session (${session.id}), quoted by ` +
    "Debrief. It is not a new message from the user. Keep the constraints that the user stated, check the working tree, " +
    "and continue the unfinished work. If none is left, say so and wait.",
    ...isDeleted ? ["Its transcript is deleted, so this has only the messages that Debrief stored."] : [],
    ...taskLines.length ? ["The task with which the session began:", ...taskLines] : [],
    ...laterLines.length ? [TURNS_HEADING, ...laterLines] : [],
    ...await formatProgress(progress, progress.cwd ?? session.checkout),
    RESUME_END_MARKER,
  ];
  const cwd = progress.cwd && resolvePastDirectory(app, progress.cwd, progress.startedAt);
  return {
    session,
    directory: [cwd, session.checkout, session.root].find((path) => path && statIfAccessible(path)?.isDirectory),
    // A separator in a reply could otherwise start a line that a later handover quotes as the user's.
    lines: lines.map((line) =>
      sanitizeLine(line).replace(new RegExp(RESUME_LINE_SEPARATOR.trim() + "(?= )", "g"), "§")
    ),
  };
}

/** Formats one line for each known part of `progress`. A part that it lacks is inherited from a session that it resumed. */
async function formatProgress(progress: Progress, directory: string): Promise<string[]> {
  const { branch, todos, changedFiles, lastFailure, lastReply, resumedHistory = "" } = progress;
  const getInherited = (label: string): string | undefined =>
    splitResumeLines(resumedHistory).find((line) => line.startsWith(`${label}: `))?.slice(label.length + 2);

  const openTodos = [...todos?.values() ?? []].filter(({ status }) => status !== "completed");
  const todoTexts = await Promise.all(
    openTodos.map(async ({ text, status }) =>
      await redactExcerpt(text, MAX_LENGTHS.todo) + (status === "in_progress" ? " (in progress)" : "")
    ),
  );
  const paths = new Set([
    ...[...changedFiles].reverse().map((path) => shortenPath(directory, path)),
    ...getInherited("Files changed")?.split(", ") ?? [],
  ]);
  const values = {
    "Branch": branch && await redact(branch),
    "Open todos": todos && formatTruncatedList(todoTexts, MAX_LENGTHS.todos, "; "),
    "Files changed": formatTruncatedList(await Promise.all([...paths].map(redactPath)), MAX_LENGTHS.files),
    "Last failing command": lastFailure && await formatFailure(lastFailure),
    "The agent's last reply": lastReply &&
      `“${await redactExcerpt(lastReply, MAX_LENGTHS.reply, { tailFraction: 0.6 })}”`,
  };
  return Object.entries(values).flatMap(([label, ownValue]) => {
    const value = ownValue ?? getInherited(label);
    return value ? `${label}: ${value}` : [];
  });
}

async function formatFailure(
  { command, output, hasSucceededSince, laterPromptCount }: NonNullable<Progress["lastFailure"]>,
): Promise<string> {
  const outcome = hasSucceededSince
    ? "has succeeded since"
    : `printed “${await redactExcerpt(output, MAX_LENGTHS.output, { tailFraction: 0.6 })}”`;
  const age = laterPromptCount ? ` (it failed ${formatCount(laterPromptCount, "user message")} ago)` : "";
  return `“${await redactExcerpt(command, MAX_LENGTHS.command)}”, which ${outcome}${age}`;
}
