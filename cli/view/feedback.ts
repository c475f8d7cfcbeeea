import { listSentences } from "../../core/feedback/experience.ts";
import { buildSections, joinSections } from "../../core/feedback/markdown.ts";
import type { PendingFeedback } from "../../core/feedback/save.ts";
import { mergePainPoints } from "../../core/feedback/session_feedback.ts";
import type { FeedbackFileInfo } from "../../core/services/feedback_files.ts";
import { formatCount } from "../../core/util/text.ts";
import { formatColumns } from "./columns.ts";

export function formatFeedbackContext({ day, part }: PendingFeedback): string {
  const painPoints = mergePainPoints(day.parts).map(({ id, what, sessions }) =>
    `- ${id} (${formatCount(sessions, "session")}): ${what}`
  );
  const submitted = part.experience ? listSentences(part.experience).map(([field, text]) => `- ${field}: ${text}`) : [];
  return [
    joinSections(
      buildSections("This session", [{ ...part, experience: undefined }]).filter(([key]) => key !== "Sessions"),
    ),
    `## Today's pain points\n\n${painPoints.join("\n") || "None yet."}`,
    ...submitted.length ? [`## What this session said earlier today\n\n${submitted.join("\n")}`] : [],
  ].join("\n\n");
}

export async function formatFeedbackList(directory: string, files: FeedbackFileInfo[]): Promise<string> {
  if (!files.length) return `No feedback in ${directory} yet.`;
  const rows = files.map(({ date, sessions, pain_points, state }) => [date, `${sessions}`, `${pain_points}`, state]);
  return `${await formatColumns(
    [["Day", "Sessions", "Pain points", "State"], ...rows],
    (column) => column === 1 || column === 2,
  )}\n\nIn ${directory}`;
}
