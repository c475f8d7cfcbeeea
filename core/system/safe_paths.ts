// A repository controls its paths and symlinks, so every write or deletion in a project uses these functions.
import { dirname, isAbsolute, join, relative, resolve, SEPARATOR } from "@std/path";
import { ignoreNotFound, isSymlink, listDirectory, removePath, writeFileDurably } from "./fs.ts";

/** Returns whether `path` is lexically below `root` and outside `.git`. */
export function isInside(root: string, path: string): boolean {
  const relativePath = relative(root, path);
  const segments = relativePath.split(SEPARATOR);
  return relativePath !== "" && !isAbsolute(relativePath) && segments[0] !== ".." &&
    !segments.some((segment) => /^\.git$/i.test(segment));
}

/** Like `isInside`, but also accepts `root` itself. */
export function isAtOrInside(root: string, path: string): boolean {
  return path === root || isInside(root, path);
}

/** Returns whether the normalized `path` starts with all segments of `prefix`. Unlike `isInside`, it accepts `.git`. */
export function hasPathPrefix(path: string, prefix: string): boolean {
  return (path + SEPARATOR).startsWith(prefix + SEPARATOR);
}

/** Returns the absolute `path` relative to `directory`, with `/` as the separator. */
export function getSlashedRelativePath(directory: string, path: string): string {
  return relative(directory, path).replaceAll("\\", "/");
}

/** Returns `path` relative to `directory` if it is absolute and inside it, and otherwise unchanged. */
export function shortenPath(directory: string | undefined, path: string): string {
  return directory && isAbsolute(path) && isInside(directory, path) ? relative(directory, path) : path;
}

/** Lists the components of `path` below `root` that are symlinks. */
export function findSymlinksInPath(root: string, path: string): string[] {
  let current = root;
  return relative(root, path).split(SEPARATOR).map((segment) => current = join(current, segment)).filter(isSymlink);
}

/** Returns whether `link` resolves to an existing path inside `root`. */
export function isSymlinkWithinRoot(root: string, link: string): boolean {
  const target = ignoreNotFound(() => Deno.realPathSync(link));
  return target !== undefined && isInside(Deno.realPathSync(root), target);
}

/** Resolves `path` against `root`. Throws if the result, or a symlink in it, is outside `root`. */
export function resolveWithinRoot(root: string, path: string): string {
  const absolutePath = resolve(root, path);
  if (!isInside(root, absolutePath)) throw new Error(`Refusing ${absolutePath}: it is outside the project's own files`);
  const link = findSymlinksInPath(root, absolutePath).find((link) => !isSymlinkWithinRoot(root, link));
  if (link) throw new Error(`Refusing ${absolutePath}: the symlink ${link} leads outside the project`);
  return absolutePath;
}

/** Like `resolveWithinRoot`, but rejects every symlink, which could point to a user's file. `subject` is for errors. */
export function resolveWithoutSymlinks(root: string, path: string, subject: string): string {
  const absolutePath = resolveWithinRoot(root, path);
  const [link] = findSymlinksInPath(root, absolutePath);
  if (link) throw new Error(`Refusing ${absolutePath}: ${subject} never goes through a symlink, and ${link} is one`);
  return absolutePath;
}

/**
 * Creates a git-ignored directory at `path` in `root`, and returns its absolute path. If the directory already contains
 * files, they are the user's, so only names that match `pattern` are ignored.
 */
export function ensureIgnoredDirectory(root: string, path: string, pattern: string): string {
  const directory = resolveWithinRoot(root, path);
  const names = listDirectory(directory).map((entry) => entry.name);
  if (!names.includes(".gitignore")) {
    writeFileDurably(join(directory, ".gitignore"), names.length ? `/.gitignore\n${pattern}\n` : "*\n");
  }
  return directory;
}

/** Removes `path`, and each parent directory below `base` that becomes empty. */
export function removeWithEmptyParents(path: string, base: string): void {
  removePath(path);
  for (
    let current = dirname(path);
    isInside(base, current) && !isSymlink(current) && !listDirectory(current).length;
    current = dirname(current)
  ) {
    removePath(current);
  }
}
