// Distinguishes the user's own files in a project from those that came with the repository, which give no consent.
import { join } from "@std/path";
import { findLocalProject, isHomeDirectory } from "../projects/discovery.ts";
import { isPathTracked } from "../projects/git_index.ts";
import { openReceipts } from "../projects/receipts.ts";
import { listDirectory, readText, statIfAccessible } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { findSymlinksInPath } from "../system/safe_paths.ts";

/**
 * Returns true only if the existing file `path` in `dir` is known to be the user's: git tracks neither it, its target
 * nor a symlink on its path. Outside git it may be from an unpacked archive, so `init` must have created it.
 */
export function isUserOwnedFile(host: Host, dir: string, path: string): boolean {
  try {
    const project = findLocalProject(host, dir);
    if (isHomeDirectory(host, project)) return true;
    if (!project.git) {
      return openReceipts(host).read().installs.some(({ place, kept }) => place === path && !kept[path]);
    }
    return [...findSymlinksInPath(project.checkout, path), Deno.realPathSync(path)]
      .every((candidate) => isPathTracked(candidate, project.checkout) === false);
  } catch {
    return false;
  }
}

const SHARED_HOOK_FILE = join(".claude", "settings.json");
/** The other files that can define hooks. Each is the user's unless it came with the repository. */
const HOOK_FILES = [".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml"];
const HOOK_DIRECTORIES = [".github/hooks", ".github/copilot", ".pi/extensions", ".opencode/plugins"];

function listHookFiles(baseDir: string): string[] {
  return [
    ...[SHARED_HOOK_FILE, ...HOOK_FILES].map((name) => join(baseDir, name)),
    ...HOOK_DIRECTORIES.map((name) => join(baseDir, name))
      .flatMap((directory) => listDirectory(directory).map(({ name }) => join(directory, name)))
      .filter((path) => statIfAccessible(path)?.isFile),
  ];
}

/** Returns the path of a shared file in the project at `dir` that defines a hook with `--backup`, if there is one. */
export function findSharedBackupHook(host: Host, dir: string): string | undefined {
  const project = findLocalProject(host, dir);
  if (isHomeDirectory(host, project)) return undefined;
  return [...new Set([dir, project.checkout, project.root])].flatMap((baseDir) =>
    listHookFiles(baseDir).filter((path) =>
      /\bhook\b[^{}]*--backup/.test(readText(path) ?? "") &&
      (path === join(baseDir, SHARED_HOOK_FILE) || !isUserOwnedFile(host, baseDir, path))
    )
  )[0];
}
