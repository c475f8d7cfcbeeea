import { join } from "@std/path";
import { readText, statIfExists, writeFileDurably } from "../system/fs.ts";
import { getSlashedRelativePath, resolveWithinRoot } from "../system/safe_paths.ts";
import type { Project } from "./discovery.ts";

const BLOCK_START = "# >>> debrief";
const BLOCK_END = "# <<< debrief";

/** Adds `paths` to Debrief's block in the repository's `info/exclude`, or removes them unless `isExcluded`. */
export function setGitExclusion(
  project: Project,
  checkout: string,
  paths: string[],
  { isExcluded }: { isExcluded: boolean },
): void {
  // A stored `project` may name a repository that was deleted.
  if (!project.git || !paths.length || !statIfExists(project.git)) return;
  const file = resolveWithinRoot(project.git, join("info", "exclude"));
  const text = readText(file) ?? "";
  const blockPattern = new RegExp(`^${BLOCK_START}\\r?\\n([^]*?)^${BLOCK_END}\\r?\\n`, "m");
  const existingPatterns = blockPattern.exec(text)?.[1]?.split(/\r?\n/).filter(Boolean) ?? [];
  const requestedPatterns = paths.map((path) =>
    `/${getSlashedRelativePath(checkout, path).replace(/[\r\n]/g, "?").replace(/[[*\\]| $/g, "\\$&")}`
  );
  const patterns = isExcluded
    ? [...new Set([...existingPatterns, ...requestedPatterns])]
    : existingPatterns.filter((pattern) => !requestedPatterns.includes(pattern));
  const managedBlock = patterns.length ? [BLOCK_START, ...patterns, BLOCK_END, ""].join("\n") : "";
  const editedText = blockPattern.test(text)
    ? text.replace(blockPattern, () => managedBlock)
    : text + (managedBlock && /[^\n]$/.test(text) ? "\n" : "") + managedBlock;
  if (editedText !== text) writeFileDurably(file, editedText);
}
