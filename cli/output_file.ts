import { basename, dirname, extname, join, parse, resolve } from "@std/path";
import { findProject, isHomeDirectory } from "../core/projects/discovery.ts";
import { ignoreNotFound, OWNER_ONLY_MODE, statIfExists, writeFileDurably } from "../core/system/fs.ts";
import type { Host } from "../core/system/host.ts";
import { findSymlinksInPath, isInside, isSymlinkWithinRoot } from "../core/system/safe_paths.ts";

/**
 * Writes `text` to the output file that the user named, and returns its absolute path. Every command uses it for such
 * a file, because a cloned repository can commit a symlink under a predictable name such as `report.html` or `out/`.
 */
export function writeOutputFile(
  host: Host,
  name: string,
  text: string,
  { overwrite, isPrivate }: { overwrite: boolean; isPrivate?: boolean },
): string {
  const path = resolve(host.cwd, name);
  const error = findSymlinkError(host, path);
  if (error) throw new Error(`Cannot write ${path}: ${error}`);
  const info = statIfExists(path);
  if (info && !overwrite) throw new Error(`Cannot write ${path}: it exists already`);
  if (info && !info.isFile) throw new Error(`Cannot write ${path}: expected a regular file`);
  // `writeFileDurably` keeps the mode of an existing file.
  if (info && isPrivate && Deno.build.os !== "windows") Deno.chmodSync(path, OWNER_ONLY_MODE);
  writeFileDurably(path, text, isPrivate ? OWNER_ONLY_MODE : undefined);
  return path;
}

/**
 * Describes the first unsafe symlink met while resolving `path`. A symlink in a project must stay in that project, and
 * one to a file must keep the extension, so that `report.html` cannot overwrite `.env`. Other symlinks are the user's.
 */
function findSymlinkError(host: Host, path: string): string | undefined {
  for (const link of findSymlinksInPath(parse(path).root, path)) {
    const directory = Deno.realPathSync(dirname(link));
    const target = ignoreNotFound(() => Deno.realPathSync(link));
    if (!target) return `the target of the symlink ${link} does not exist`;
    const checkout = findContainingCheckout(host, join(directory, basename(link)));
    if (checkout && !isSymlinkWithinRoot(checkout, link) && target !== checkout) {
      return `the symlink ${link} leads outside the project's files; to write to ${target}, pass that path`;
    }
    if (checkout && statIfExists(target)?.isFile && extname(target) !== extname(link)) {
      return `the symlink ${link} leads to a file of another type; to write to ${target}, pass that path`;
    }
    const error = findSymlinkError(host, resolve(directory, Deno.readLinkSync(link)));
    if (error) return error;
  }
}

/** Returns the git checkout that contains `path`, or else the current project if that contains it. */
function findContainingCheckout(host: Host, path: string): string | undefined {
  const nearest = findProject(host, dirname(path));
  const project = nearest.git ? nearest : findProject(host);
  return isInside(project.checkout, path) && !isHomeDirectory(host, project) ? project.checkout : undefined;
}
