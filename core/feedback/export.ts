import { findPatternLeak } from "../privacy/pattern_leaks.ts";
import { listProjectNames } from "../privacy/project_names.ts";
import type { Project } from "../projects/discovery.ts";
import { formatCount, getErrorMessage } from "../util/text.ts";
import { readDailyFeedback } from "./daily_file.ts";
import { filterSentences, listSentences } from "./experience.ts";
import { buildSections, joinSections } from "./markdown.ts";
import type { FeedbackFile } from "./paths.ts";
import type { SessionFeedback } from "./session_feedback.ts";

export interface FeedbackExport {
  /** The Markdown to share; empty if the files contain no session. */
  text: string;
  dates: string[];
  /** Descriptions of the content that was omitted from `text`. */
  left_out: string[];
}

/** Merges `files` into one text for sharing. It is generated from their records, so it contains no user notes. */
export async function exportFeedback(project: Project, files: FeedbackFile[]): Promise<FeedbackExport> {
  const projectNames = listProjectNames(project);
  const parts: SessionFeedback[] = [];
  const dates: string[] = [];
  const omissions: string[] = [];
  for (const file of files) {
    try {
      const day = readDailyFeedback(file);
      // Check again, because a file may come from the repository or predate the project's current name.
      const rejected = new Set<string>();
      for (const part of day.parts) {
        if (!part.experience) continue;
        for (const [, text] of listSentences(part.experience)) {
          if (await findPatternLeak(text, projectNames)) rejected.add(text);
        }
        part.experience = filterSentences(part.experience, (text) => !rejected.has(text));
      }
      parts.push(...day.parts);
      if (day.parts.length) dates.push(day.date);
      if (day.preamble.trim() || day.notes.length) omissions.push(`${day.date}: text that Debrief did not write`);
      if (rejected.size) {
        omissions.push(`${day.date}: ${formatCount(rejected.size, "sentence")} that could identify the project`);
      }
    } catch (error) {
      omissions.push(`${file.date}: ${getErrorMessage(error)}`);
    }
  }
  const title = `Feedback for ${[...new Set([dates[0], dates.at(-1)])].join(" to ")}`;
  return { text: parts.length ? joinSections(buildSections(title, parts)) : "", dates, left_out: omissions };
}
