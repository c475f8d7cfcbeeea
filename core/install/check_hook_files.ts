// Writes the hooks that enforce checks. They change with the rules, so they are recorded apart from the install receipts.
import { dirname } from "@std/path";
import * as v from "valibot";
import type { ManagedFile } from "../agent/installer.ts";
import { Project } from "../projects/discovery.ts";
import { setGitExclusion } from "../projects/git_exclude.ts";
import { followRenames, withCurrentPaths } from "../projects/moves.ts";
import { getPreviousInstall, openReceipts } from "../projects/receipts.ts";
import { type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { isSymlink, readText, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { removeWithEmptyParents } from "../system/safe_paths.ts";
import { getBaseDir, readManagedFile, UNMANAGED_REASON } from "./plan.ts";

const CheckHookRecord = v.object({
  agent: v.string(),
  path: v.string(),
  /** The project that contains `path`. Undefined for a file in the agent's home directory. */
  project: v.optional(Project),
  /** The containers, and as "" the file, that were empty before the hooks were added. */
  emptyContainers: v.array(v.string()),
});
export type CheckHookRecord = v.InferOutput<typeof CheckHookRecord>;

export function openCheckHookRecords(host: Host): JsonDocument<{ files: CheckHookRecord[] }> {
  const schema = v.object({ files: v.optional(v.array(CheckHookRecord), () => []) });
  return withCurrentPaths(openDocument(host, getStorePath(host, "checkHooks"), { schema }), ({ files }) => {
    for (const file of files) if (file.project) file.path = followRenames(host, file.project)(file.path);
  });
}

/** Returns the containers that were empty before Debrief first edited `file`. */
export function listOriginalEmptyContainers(host: Host, file: ManagedFile): string[] {
  const text = readText(file.path);
  const recorded = openReceipts(host).read().installs.flatMap((receipt) =>
    getPreviousInstall(receipt, file.path)?.emptyContainers ?? []
  );
  return [...recorded, ...text === undefined ? [] : file.listEmptyContainers?.(text) ?? []];
}

/** Adds the hooks of `file`, or removes them unless `isInstalling`. Returns whether the file changed. */
export function writeCheckHookFile(
  host: Host,
  file: ManagedFile,
  { path, project, emptyContainers }: CheckHookRecord,
  { isInstalling }: { isInstalling: boolean },
): boolean {
  const location = project && { scope: "local" as const, project };
  const currentText = readManagedFile(host, location, file);
  const previous = { skill: "", emptyContainers, customEntries: [] };
  const text = isInstalling ? file.install(currentText, previous) : currentText && file.remove(currentText, previous);
  if (isInstalling && text === undefined) throw new Error(`Cannot edit ${path}: ${UNMANAGED_REASON}`);
  if (text === currentText) return false;

  const baseDir = location ? getBaseDir(host, location, path) : dirname(dirname(path));
  const isDeleted = text === undefined && !isSymlink(path);
  if (project && (isDeleted || currentText === undefined)) {
    setGitExclusion(project, baseDir, [path], { isExcluded: !isDeleted });
  }
  if (isDeleted) removeWithEmptyParents(path, baseDir);
  else writeFileDurably(path, text ?? "{}\n");
  return true;
}
