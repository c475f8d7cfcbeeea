import { basename, dirname, join, relative } from "@std/path";
import { locateProject, type Project } from "../../projects/location.ts";
import { catchError, isPresent } from "../../system/fs.ts";
import type { Host } from "../../system/host.ts";
import { isAtOrInside } from "../../system/safe_paths.ts";

/** Resolves the symlinks in the part of `path` that exists. */
function resolveExistingPart(path: string): string {
  return catchError(() => Deno.realPathSync(path)) ??
    (dirname(path) === path ? path : join(resolveExistingPart(dirname(path)), basename(path)));
}

/**
 * Converts absolute paths to paths that are relative to their checkout, and omits those outside the project. A file in a
 * symlinked directory has both its resolved path and the path through the link.
 */
export type PathRelativizer = (paths: string[]) => string[];

/** Creates the `PathRelativizer` for a session that was started in `cwd`. */
export function createPathRelativizer(host: Host, cwd: string): PathRelativizer {
  let sessionProject: Project | undefined;
  const relativeDirs = new Map<string, string[]>();

  function listRelativeDirs(directory: string): string[] {
    // A past session may have run in a worktree that has since been removed.
    sessionProject ??= isPresent(cwd)
      ? locateProject(host, cwd)
      : { root: cwd, checkout: resolveExistingPart(cwd), git: cwd };
    const realDir = resolveExistingPart(directory);
    const fileProject = locateProject(host, realDir);
    const isOtherCheckout = fileProject.git && (fileProject.root === sessionProject.root || !sessionProject.git);
    const { checkout } = isOtherCheckout ? fileProject : sessionProject;
    return [...new Set([realDir, directory])].filter((path) => isAtOrInside(checkout, path))
      .map((path) => relative(checkout, path));
  }

  return (paths) =>
    paths.flatMap((path) => {
      const directory = dirname(path);
      const directories = relativeDirs.get(directory) ?? listRelativeDirs(directory);
      relativeDirs.set(directory, directories);
      return directories.map((relativeDir) => join(relativeDir, basename(path)).replaceAll("\\", "/"));
    });
}
