import { dirname, join, SEPARATOR } from "@std/path";
import { toObject } from "../util/json.ts";
import { sleepSync } from "../util/time.ts";

/** The mode of every file in the store. */
export const OWNER_ONLY_MODE = 0o600;

/** Returns the result of `action`, or undefined if it fails because a path does not exist. */
export function ignoreNotFound<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || toObject(error).code === "ENOTDIR") return undefined;
    throw error;
  }
}

export function statIfExists(path: string): Deno.FileInfo | undefined {
  return ignoreNotFound(() => Deno.statSync(path));
}

/** Like `statIfExists`, but a path that cannot be accessed counts as missing. */
export function statIfAccessible(path: string): Deno.FileInfo | undefined {
  return catchError(() => Deno.statSync(path));
}

/** Returns whether `path` exists and can be accessed. */
export function isPresent(path: string): boolean {
  return statIfAccessible(path) !== undefined;
}

/** Resolves the symlinks in `path`. A path that is missing or cannot be accessed is returned unchanged. */
export function resolveRealPath(path: string): string {
  return catchError(() => Deno.realPathSync(path)) ?? path;
}

export function isSymlink(path: string): boolean {
  return ignoreNotFound(() => Deno.lstatSync(path).isSymlink) ?? false;
}

/** Returns the text at `path`, including any byte order mark, or undefined if it is missing. Throws on a non-file. */
export function readText(path: string): string | undefined {
  const info = statIfExists(path);
  if (info && !info.isFile) throw new Error(`Cannot read ${path}: it is not a file`);
  return info && ignoreNotFound(() => Deno.readTextFileSync(path));
}

/** Lists the entries of `path`. A missing directory has none. */
export function listDirectory(path: string): Deno.DirEntry[] {
  return ignoreNotFound(() => [...Deno.readDirSync(path)]) ?? [];
}

export function removePath(path: string): void {
  ignoreNotFound(() => Deno.removeSync(path, { recursive: true }));
}

/** On Windows a rename fails while another process, such as antivirus software, has either file open. */
const RENAME_RETRY_DELAYS_MS = Deno.build.os === "windows" ? [5, 10, 20, 40, 80, 160, 320] : [];

/** Renames `oldPath` to `newPath`. Unless a path is missing, retries after each of `retryDelaysMs`. */
export function renamePath(oldPath: string, newPath: string, retryDelaysMs: number[] = RENAME_RETRY_DELAYS_MS): void {
  for (const delayMs of retryDelaysMs) {
    try {
      return Deno.renameSync(oldPath, newPath);
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) throw error;
      sleepSync(delayMs);
    }
  }
  Deno.renameSync(oldPath, newPath);
}

/** Runs `action`. If the parent directory of `path` is missing, creates it with owner-only access and retries. */
export function withParentDirectory<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return action();
  }
}

/** Atomically replaces an owner-only file without fsync. Use it for data that can be rebuilt. */
export function writePrivateFile(path: string, text: string): void {
  replaceAtomically(
    path,
    (temporaryPath) =>
      withParentDirectory(temporaryPath, () => Deno.writeTextFileSync(temporaryPath, text, { mode: OWNER_ONLY_MODE })),
  );
}

/** Creates or truncates an owner-only file in place, which needs no free disk space. */
export function writeEmpty(path: string): void {
  if (isSymlink(path)) throw new Error(`Cannot truncate ${path}: expected a file, got a symlink`);
  withParentDirectory(path, () => Deno.writeTextFileSync(path, "", { mode: OWNER_ONLY_MODE }));
}

/** Atomically replaces a file with fsync, preserving a symlink and an existing mode. `mode` applies to a new file. */
export function writeFileDurably(path: string, text: string, mode?: number): void {
  const target = isSymlink(path) ? ignoreNotFound(() => Deno.realPathSync(path)) : path;
  if (!target) throw new Error(`Cannot write ${path}: it is a symlink to a file that does not exist`);
  const targetMode = statIfExists(target)?.mode ?? mode;
  Deno.mkdirSync(dirname(target), { recursive: true, mode: mode === OWNER_ONLY_MODE ? 0o700 : undefined });
  // Retention deletes the temporary files in the store, whose directories can be large.
  if (mode !== OWNER_ONLY_MODE) catchError(() => removeStaleTemporaryFiles(dirname(target)));
  replaceAtomically(target, (temporaryPath) => {
    Deno.writeTextFileSync(temporaryPath, text, {
      mode: targetMode === undefined ? targetMode : OWNER_ONLY_MODE,
      createNew: true,
    });
    const file = Deno.openSync(temporaryPath, { write: true });
    try {
      file.syncSync();
    } finally {
      file.close();
    }
    if (targetMode !== undefined && Deno.build.os !== "windows") Deno.chmodSync(temporaryPath, targetMode & 0o7777);
  });
}

/** The suffix of a file that is still being written, or whose writer was killed. */
export const TEMP_SUFFIX = ".debrief-draft";

/** Returns the path of the temporary file that the process `pid` has for `path`. */
export function getTemporaryPath(path: string, pid: number = Deno.pid): string {
  return `${path}.${pid}${TEMP_SUFFIX}`;
}

/** Matches the suffix that a temporary file adds to the name of its target. */
export const TEMP_SUFFIX_PATTERN = /\.\d+\.debrief-draft$/;

/** The age at which a temporary file is assumed to have no running writer. */
const STALE_TEMP_FILE_MS = 10_000;

/** Deletes the temporary files that killed processes left in `directory`. */
function removeStaleTemporaryFiles(directory: string): void {
  for (const { name, isFile } of listDirectory(directory)) {
    if (!isFile || !TEMP_SUFFIX_PATTERN.test(name)) continue;
    const path = join(directory, name);
    if (Date.now() - (statIfExists(path)?.mtime?.getTime() ?? Infinity) > STALE_TEMP_FILE_MS) removePath(path);
  }
}

function replaceAtomically(path: string, write: (temporaryPath: string) => void): void {
  const temporaryPath = getTemporaryPath(path);
  try {
    write(temporaryPath);
    renamePath(temporaryPath, path);
  } catch (error) {
    removePath(temporaryPath);
    throw error;
  }
}

/** Receives the error of a step that was skipped. The message of a file system error names its path. */
export type ErrorHandler = (error: unknown) => void;

/** Returns the result of `action`. If it throws, passes the error to `onError` and returns undefined. */
export function catchError<T>(action: () => T, onError?: ErrorHandler): T | undefined {
  try {
    return action();
  } catch (error) {
    onError?.(error);
    return undefined;
  }
}

/**
 * Lists the files below `directory` whose names end with `suffix`. A symlink counts as a file. An unreadable directory
 * is skipped, and its error is passed to `onError`.
 */
export function listFilesRecursively(directory: string, suffix: string, onError?: ErrorHandler): string[] {
  return (catchError(() => listDirectory(directory), onError) ?? []).flatMap(({ name, isDirectory }) => {
    const path = directory + SEPARATOR + name;
    if (isDirectory) return listFilesRecursively(path, suffix, onError);
    return name.endsWith(suffix) ? path : [];
  });
}
