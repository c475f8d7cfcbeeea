import { join } from "@std/path";
import { loadUserSettings, type Settings } from "../config/settings.ts";
import { findLocalProject } from "../projects/discovery.ts";
import { isUntrackedFile } from "../projects/git_index.ts";
import { getLockName, withLock } from "../store/lock.ts";
import { tryOrLog } from "../store/log.ts";
import { readText, removePath } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { isInside } from "../system/safe_paths.ts";
import { hasValidChecksum } from "../util/checksum.ts";
import { DAY_MS, formatLocalDay } from "../util/time.ts";
import { type FeedbackFile, getFeedbackDir, listFeedbackFiles } from "./paths.ts";

/**
 * Returns the files older than `retention_days`. `managed` can be deleted without confirmation; `unmanaged` are
 * edited, tracked by git or not written by Debrief.
 */
export function findExpiredFeedback(
  host: Host,
  root: string,
  settings: Settings,
): { managed: FeedbackFile[]; unmanaged: FeedbackFile[] } {
  const retentionDays = settings["feedback.retention_days"] || Infinity;
  const today = Date.parse(formatLocalDay(host.now()));
  const expiredFiles = listFeedbackFiles(root, settings).filter(({ date }) =>
    today - Date.parse(date) > retentionDays * DAY_MS
  );
  const isManaged = expiredFiles.length > 0 && isManagedDirectory(host, root, settings);
  const isManagedFile = ({ path }: FeedbackFile): boolean =>
    isManaged && hasValidChecksum(tryOrLog(host, () => readText(path)) ?? "") && isUntrackedFile(path);
  const managedFiles = expiredFiles.filter(isManagedFile);
  return { managed: managedFiles, unmanaged: expiredFiles.filter((file) => !managedFiles.includes(file)) };
}

/**
 * Returns whether retention applies to `feedback.dir`. A shared file could name the user's archive or a nested project's
 * feedback, so its directory must belong to this project and have the `.gitignore` that Debrief writes with feedback.
 */
function isManagedDirectory(host: Host, root: string, settings: Settings): boolean {
  if (settings["feedback.dir"] === loadUserSettings(host, root)["feedback.dir"]) return true;
  const dir = getFeedbackDir(root, settings);
  return !isInside(root, findLocalProject(host, dir).root) && isUntrackedFile(join(dir, ".gitignore"));
}

export function deleteFeedbackFiles(host: Host, root: string, files: FeedbackFile[]): void {
  if (files.length) withLock(host, getLockName("feedback", root), () => files.forEach(({ path }) => removePath(path)));
}

/** Deletes the unedited feedback files under `root` that are older than `retention_days`. */
export function expireFeedback(host: Host, root: string, settings: Settings): void {
  deleteFeedbackFiles(host, root, findExpiredFeedback(host, root, settings).managed);
}
