import { join, resolve, SEPARATOR } from "@std/path";
import * as v from "valibot";
import { readUserConfig } from "../config/user_config.ts";
import { catchError, type ErrorHandler, listDirectory, statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { COMPRESSED_SUFFIX } from "./transcript_file.ts";

const Directory = v.pipe(v.string(), v.trim(), v.nonEmpty("expected a directory, got an empty string"));

const ExtraDirectories = v.record(
  v.string(),
  v.union(
    [v.array(Directory), v.pipe(Directory, v.transform((directory) => [directory]))],
    "expected a list of directories",
  ),
  "expected an object with a list of directories for each agent",
);

/** Resolves `path` against `baseDirectory`, after replacing a leading `~` with the home directory. */
export function resolveUserPath({ home }: Host, baseDirectory: string, path: string): string {
  return resolve(baseDirectory, path.replace(/^~(?=$|[/\\])/, () => home));
}

/** Returns the `transcripts` section of the user config, which lists extra directories by agent name. */
export function readExtraDirectories(host: Host): Record<string, string[]> {
  return readUserConfig(host, "transcripts", ExtraDirectories) ?? {};
}

/** Returns those `subdirectoryNames` that exist in `path`, if it is an agent's home, and otherwise `path` itself. */
export function resolveExtraDirectory(host: Host, path: string, subdirectoryNames: string[]): string[] {
  const directory = resolveUserPath(host, host.home, path);
  if (!statIfExists(directory)?.isDirectory) {
    throw new Error(`${directory}: the "transcripts" setting names it, but it is not a directory`);
  }
  const subdirectories = subdirectoryNames.map((name) => join(directory, name)).filter(statIfExists);
  return subdirectories.length ? subdirectories : [directory];
}

/**
 * Lists the JSONL files below `directories`, following symlinks. A compressed file is listed under its uncompressed
 * name. An unreadable directory is skipped, and its error is passed to `onError`.
 */
export function listJsonlFiles(directories: string[], onError?: ErrorHandler): string[] {
  const paths = new Set<string>();
  const visitedTargets = new Set<string>();

  function isNewLinkedDirectory(path: string, parent: string): boolean {
    if (!statIfExists(path)?.isDirectory) return false;
    const target = join(Deno.realPathSync(path), SEPARATOR);
    if (visitedTargets.has(target) || join(Deno.realPathSync(parent), SEPARATOR).startsWith(target)) return false;
    visitedTargets.add(target);
    return true;
  }

  function visitDirectory(directory: string): void {
    for (const { name, isDirectory, isSymlink } of catchError(() => listDirectory(directory), onError) ?? []) {
      const path = directory + SEPARATOR + name;
      if (isDirectory) visitDirectory(path);
      else if (name.endsWith(".jsonl")) paths.add(path);
      else if (name.endsWith(`.jsonl${COMPRESSED_SUFFIX}`)) paths.add(path.slice(0, -COMPRESSED_SUFFIX.length));
      else if (isSymlink && catchError(() => isNewLinkedDirectory(path, directory), onError)) visitDirectory(path);
    }
  }

  directories.forEach(visitDirectory);
  return [...paths];
}
