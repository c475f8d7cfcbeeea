import type { Installer, InstallTarget, ManagedFile } from "../agent/installer.ts";
import { registerProject } from "../projects/discovery.ts";
import { setGitExclusion } from "../projects/git_exclude.ts";
import { isPathTracked } from "../projects/git_index.ts";
import { encodeKeptEntries, getPreviousInstall, openReceipts, type Receipt } from "../projects/receipts.ts";
import { isSymlink, readText, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { findSymlinksInPath, isInside, isSymlinkWithinRoot, removeWithEmptyParents } from "../system/safe_paths.ts";

/** The effect of an install or a removal on one file. The action `left` means that the file is skipped. */
export interface FileChange {
  path: string;
  action: "created" | "updated" | "removed" | "left";
  /** Why the file is skipped. */
  reason?: string;
  text?: string;
}

export const UNMANAGED_REASON = "Debrief did not write it, or it was edited";
export const TRACKED_REASON = "git tracks it";

/** Changes that are computed in advance, so that nothing is written unless all of them are valid. */
export interface InstallPlan {
  changes: FileChange[];
  apply(): void;
}

type InstallLocation = Pick<InstallTarget, "scope" | "project">;

/** Returns the directory that contains `path`: the home directory, the checkout or the project root. */
export function getBaseDir(host: Host, { scope, project }: InstallLocation, path: string): string {
  if (scope === "user") return host.home;
  return isInside(project.checkout, path) ? project.checkout : project.root;
}

/** Throws if a tracked symlink in `path` leaves the project. The user's own symlinks, as to dotfiles, are allowed. */
function checkSymlinks(host: Host, target: InstallLocation, path: string): void {
  if (target.scope === "user") return;
  const baseDir = getBaseDir(host, target, path);
  for (const link of findSymlinksInPath(baseDir, path)) {
    if (isSymlinkWithinRoot(baseDir, link) || isPathTracked(link, baseDir) === false) continue;
    throw new Error(`Refusing ${path}: the repository's symlink ${link} leads outside the project`);
  }
}

/** Reads a file for editing. Throws if it is not UTF-8, or if it leaves the project of `target`. */
export function readManagedFile(
  host: Host,
  target: InstallLocation | undefined,
  { path }: Pick<ManagedFile, "path">,
): string | undefined {
  if (target) checkSymlinks(host, target, path);
  const text = readText(path);
  if (text && /[\uFFFD\0]/.test(text)) throw new Error(`Cannot edit ${path}: it is not UTF-8 text`);
  return text;
}

/** Returns whether a local install would modify a tracked file that is not meant to be personal. */
function isTrackedInLocalInstall(host: Host, target: InstallTarget, path: string): boolean {
  return target.scope === "local" && !path.includes(".local.") &&
    Boolean(isPathTracked(path, getBaseDir(host, target, path)));
}

function matchesReceipt(receipt: Receipt, target: InstallTarget, managedFiles: ManagedFile[]): boolean {
  return receipt.agent === target.agent && receipt.scope === target.scope && receipt.place === managedFiles[0]?.path;
}

/** Returns the receipt of the install that `target` would replace. */
export function findReceipt(host: Host, installer: Installer, target: InstallTarget): Receipt | undefined {
  const managedFiles = installer.listManagedFiles(host, target);
  return openReceipts(host).read().installs.find((receipt) => matchesReceipt(receipt, target, managedFiles));
}

export function planInstall(host: Host, installer: Installer, target: InstallTarget): InstallPlan {
  const managedFiles = installer.listManagedFiles(host, target);
  const previousReceipt = findReceipt(host, installer, target);
  const kept = { ...previousReceipt?.kept };
  const changes = managedFiles.flatMap((managedFile): FileChange[] => {
    const { path } = managedFile;
    const currentText = readManagedFile(host, target, managedFile);
    const previous = getPreviousInstall(previousReceipt, path);
    const text = managedFile.install(currentText, previous);
    const hasManagedContent = currentText !== undefined && managedFile.remove(currentText, previous) !== currentText;
    const customEntries = managedFile.listCustomEntries?.(currentText ?? "", previous) ?? [];
    const isFirstEdit = currentText !== undefined && !(hasManagedContent && previous);
    const emptyContainers = isFirstEdit
      ? managedFile.listEmptyContainers?.(currentText)
      : kept[path] && previous?.emptyContainers;
    if (emptyContainers || customEntries.length) kept[path] = encodeKeptEntries(emptyContainers ?? [], customEntries);
    if (text === undefined) return [{ path, action: "left", reason: UNMANAGED_REASON }];
    if (text === currentText) return [];
    if (currentText === undefined) return [{ path, action: "created", text }];
    if (isTrackedInLocalInstall(host, target, path)) {
      if (hasManagedContent || !managedFile.isEssential) return [{ path, action: "left", reason: TRACKED_REASON }];
      throw new Error(`Cannot install privately into ${path}, which git tracks: use --user, or --shared for the team`);
    }
    return [{ path, action: "updated", text }];
  });

  return {
    changes,
    apply() {
      if (target.scope !== "user") registerProject(host, target.project.checkout);
      openReceipts(host).update((data) => {
        const receipt = { ...target, place: managedFiles[0]?.path ?? "", kept };
        const index = data.installs.findIndex((other) => matchesReceipt(other, target, managedFiles));
        data.installs[index < 0 ? data.installs.length : index] = receipt;
      });
      for (const { path, action, text } of changes) {
        if (action === "created" && target.scope === "local") {
          setGitExclusion(target.project, getBaseDir(host, target, path), [path], { isExcluded: true });
        }
        if (text !== undefined) writeFileDurably(path, text);
      }
    },
  };
}

/** Plans the removal of `requested`. No receipt is required, so a teammate can remove a shared install. */
export function planRemoval(host: Host, installer: Installer, requested: InstallTarget): InstallPlan {
  const receipt = findReceipt(host, installer, requested);
  const target = receipt ?? requested;
  const managedFiles = installer.listManagedFiles(host, target);
  const changes = managedFiles.flatMap((managedFile): FileChange[] => {
    const { path } = managedFile;
    const currentText = readManagedFile(host, target, managedFile);
    if (currentText === undefined) return [];
    const text = managedFile.remove(currentText, getPreviousInstall(receipt, path));
    if (text === currentText) {
      return receipt && !managedFile.listEmptyContainers
        ? [{ path, action: "left", reason: "it is not as Debrief wrote it" }]
        : [];
    }
    if (isTrackedInLocalInstall(host, target, path)) return [];
    return [
      text === undefined && !isSymlink(path)
        ? { path, action: "removed" }
        : { path, action: "updated", text: text ?? "{}\n" },
    ];
  });
  const removeFile = (path: string): void =>
    removeWithEmptyParents(path, target.scope === "user" ? installer.getHomeDir(host) : getBaseDir(host, target, path));

  return {
    changes,
    apply() {
      for (const { path, action, text } of changes) {
        if (text !== undefined) writeFileDurably(path, text);
        if (action === "removed") removeFile(path);
      }
      if (changes.some(({ action }) => action === "removed")) {
        installer.listByproducts?.(host, target).forEach(removeFile);
      }
      if (target.scope === "local") {
        for (const { path } of managedFiles.filter(({ path }) => !statIfExists(path))) {
          setGitExclusion(target.project, getBaseDir(host, target, path), [path], { isExcluded: false });
        }
      }
      if (receipt) {
        openReceipts(host).update((data) =>
          data.installs = data.installs.filter((other) => !matchesReceipt(other, target, managedFiles))
        );
      }
    },
  };
}
