// Finds a project's directories from the file system alone. `discovery.ts` adds its identity.
import { basename, dirname, join, resolve } from "@std/path";
import * as v from "valibot";
import { catchError, isPresent, readText, resolveRealPath, statIfAccessible } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

/** The maximum time between the creation of a worktree's two pointer files by `git worktree add`. */
const WORKTREE_CREATION_MS = 1000;

export const Project = v.object({
  /** The directory that names the project: its main checkout, or the directory of a bare repository. */
  root: v.string(),
  /** The work tree in use: the root, or a linked worktree. */
  checkout: v.string(),
  /** Git's common directory, which all work trees share. */
  git: v.optional(v.string()),
  /** Replaces `root` as the directory of settings and files, in a bare repository's worktree or a merged clone. */
  localRoot: v.optional(v.string()),
  /** The registry's revision at which these paths were current. */
  registryRevision: v.optional(v.number()),
});
export type Project = v.InferOutput<typeof Project>;

/** Returns the directory that holds the settings, hooks and feedback files of a project or a session. */
export function getLocalRoot({ root, localRoot }: Pick<Project, "root" | "localRoot">): string {
  return localRoot ?? root;
}

/** Returns whether the repository of a stored `project` is gone from its path. It may be found again after a move. */
export function isRepositoryMissing({ checkout, git }: Project): boolean {
  return git !== undefined && !isPresent(git) && !isPresent(checkout);
}

/**
 * Returns the directories of the project that contains `directory`. Outside git, its root is the nearest ancestor with a
 * `.claude`, or else `directory`. A path that cannot be accessed counts as missing.
 */
export function locateProject(host: Host, directory: string): Project {
  const start = resolveRealPath(resolve(host.cwd, directory));
  const home = resolveRealPath(host.home);
  const ancestors = [start];
  // The search stops below HOME, so that a dotfiles repository there does not contain every project.
  for (let path = start; path !== home && dirname(path) !== path && dirname(path) !== home;) {
    ancestors.push(path = dirname(path));
  }
  // Moving a repository breaks the pointers of the worktrees inside it, until `git worktree repair`.
  let brokenCheckout: string | undefined;
  for (const checkout of ancestors) {
    const git = join(checkout, ".git");
    const info = statIfAccessible(git);
    if (info?.isDirectory) return { root: checkout, checkout: brokenCheckout ?? checkout, git };
    if (!info) continue;
    if (catchError(() => !isPresent(readGitPointer(checkout, ".git")))) brokenCheckout ??= checkout;
    else return catchError(() => resolveLinkedCheckout(checkout)) ?? { root: checkout, checkout };
  }
  const root = brokenCheckout ?? ancestors.find((path) => isPresent(join(path, ".claude"))) ?? start;
  return { root, checkout: root };
}

/** Returns the real path that git's pointer file `name` in `directory` refers to. */
export function readGitPointer(directory: string, name: string): string {
  return resolveRealPath(resolve(directory, (readText(join(directory, name)) ?? "").replace(/^gitdir:/, "").trim()));
}

/** Returns the project of a `checkout` whose `.git` is a file: a linked worktree or a submodule. */
function resolveLinkedCheckout(checkout: string): Project {
  const gitDir = readGitPointer(checkout, ".git");
  const git = readGitPointer(gitDir, "commondir");
  if (isRegisteredWorktree(gitDir, join(checkout, ".git")) && dirname(gitDir) === join(git, "worktrees")) {
    if (basename(git) === ".git") return { root: dirname(git), checkout, git };
    return { root: getRepositoryRoot(git), checkout, git, localRoot: checkout };
  }
  return { root: checkout, checkout, git: getRepositoryRoot(gitDir) === checkout ? gitDir : undefined };
}

/**
 * Returns whether git created the `.git` file at `path` for `gitDir`. An unpacked archive could point to any repository,
 * so `gitDir` must point back. After a plain `mv` it points to a missing file, and the creation times must match instead.
 */
function isRegisteredWorktree(gitDir: string, path: string): boolean {
  const registeredPath = readGitPointer(gitDir, "gitdir");
  if (registeredPath === path) return true;
  const getCreatedAt = (file: string): number => Number(statIfAccessible(file)?.birthtime) || NaN;
  return !isPresent(registeredPath) &&
    Math.abs(getCreatedAt(path) - getCreatedAt(join(gitDir, "commondir"))) < WORKTREE_CREATION_MS;
}

/** Returns the root of a repository whose common directory `git` is not named `.git`. */
function getRepositoryRoot(git: string): string {
  const worktree = /^\s*worktree = (.+)$/m.exec(readText(join(git, "config")) ?? "")?.[1];
  if (worktree) return resolveRealPath(resolve(git, worktree));
  return basename(git) === ".bare" ? dirname(git) : git;
}
