// Resolves feedback paths. A repository can set `feedback.dir`, so the directory may also contain the user's files.
import { join } from "@std/path";
import type { Settings } from "../config/settings.ts";
import type { Project } from "../projects/discovery.ts";
import { setGitExclusion } from "../projects/git_exclude.ts";
import { listDirectory, readText, statIfExists, TEMP_SUFFIX } from "../system/fs.ts";
import { ensureIgnoredDirectory, resolveWithoutSymlinks } from "../system/safe_paths.ts";

const FILE_NAME_PATTERN = /^feedback-(\d{4}-\d\d-\d\d)\.md$/;
const FILE_NAME_GLOB = "feedback-????-??-??.md";

export interface FeedbackFile {
  date: string;
  path: string;
}

export function getFeedbackDir(root: string, settings: Settings): string {
  return resolveWithoutSymlinks(root, settings["feedback.dir"], "feedback");
}

export function getFeedbackFile(root: string, settings: Settings, date: string): FeedbackFile {
  const path = resolveWithoutSymlinks(root, join(settings["feedback.dir"], `feedback-${date}.md`), "feedback");
  if (statIfExists(path)?.isFile === false) throw new Error(`Cannot use ${path}: expected a regular file`);
  return { date, path };
}

/** Returns the daily files, oldest first, excluding symlinks. */
export function listFeedbackFiles(root: string, settings: Settings): FeedbackFile[] {
  const directory = getFeedbackDir(root, settings);
  return listDirectory(directory).flatMap(({ name, isFile }) => {
    const date = FILE_NAME_PATTERN.exec(name)?.[1];
    return date && isFile ? { date, path: join(directory, name) } : [];
  }).sort((a, b) => a.date < b.date ? -1 : 1);
}

/** Makes git ignore the daily files, and no other file in their directory. Call it after writing a daily file. */
export function hideFeedbackFromGit(project: Project, settings: Settings): void {
  const directory = ensureIgnoredDirectory(
    project.root,
    settings["feedback.dir"],
    `/${FILE_NAME_GLOB}\n/*${TEMP_SUFFIX}`,
  );
  const ignorePatterns = readText(join(directory, ".gitignore"))?.split(/\r?\n/) ?? [];
  if (ignorePatterns.includes("*") || ignorePatterns.includes(`/${FILE_NAME_GLOB}`)) return;
  setGitExclusion(project, project.root, [join(directory, FILE_NAME_GLOB)], { isExcluded: true });
}
