import type { Settings } from "../config/settings.ts";
import { readDailyFeedback } from "../feedback/daily_file.ts";
import type { FeedbackFile } from "../feedback/paths.ts";
import { deleteFeedbackFiles, findExpiredFeedback } from "../feedback/retention.ts";
import { mergePainPoints } from "../feedback/session_feedback.ts";
import { readText } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hasValidChecksum } from "../util/checksum.ts";
import { InvalidDataError } from "../util/schema.ts";

/** A row of `feedback list`. */
export interface FeedbackFileInfo extends FeedbackFile {
  sessions: number;
  pain_points: number;
  state: "unedited" | "edited" | "foreign" | "damaged";
}

/** Counts the sessions and pain points in `file`, and detects whether it was edited. */
export function inspectFeedbackFile(file: FeedbackFile): FeedbackFileInfo {
  try {
    const { parts } = readDailyFeedback(file);
    const info = { ...file, sessions: parts.length, pain_points: mergePainPoints(parts).length };
    if (!parts.length) return { ...info, state: "foreign" };
    return { ...info, state: hasValidChecksum(readText(file.path) ?? "") ? "unedited" : "edited" };
  } catch (error) {
    if (!(error instanceof InvalidDataError)) throw error;
    return { ...file, sessions: 0, pain_points: 0, state: "damaged" };
  }
}

/** Deletes expired feedback. A file that is edited, committed or not Debrief's is deleted only if `shouldDelete`. */
export function cleanUpFeedback(
  host: Host,
  root: string,
  settings: Settings,
  { dryRun, shouldDelete }: { dryRun: boolean; shouldDelete(path: string): boolean },
): { deleted: string[]; kept: string[] } {
  const { managed, unmanaged } = findExpiredFeedback(host, root, settings);
  const files = [...managed, ...unmanaged.filter(({ path }) => shouldDelete(path))];
  if (!dryRun) deleteFeedbackFiles(host, root, files);
  const deleted = files.map(({ path }) => path);
  return { deleted, kept: unmanaged.map(({ path }) => path).filter((path) => !deleted.includes(path)) };
}
