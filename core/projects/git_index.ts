// Reads git's index (gitformat-index) directly: a hook starts no process, and the result does not depend on PATH.
import { basename, dirname, join, resolve } from "@std/path";
import { ignoreNotFound, listDirectory, readText, statIfExists } from "../system/fs.ts";
import { getSlashedRelativePath, isInside } from "../system/safe_paths.ts";

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const EXTENDED_FLAG = 0x4000;

/** Returns the paths whose first byte passes `isCandidate` in an index of version 2, 3 or 4. Throws on other input. */
export function parseGitIndex(bytes: Uint8Array, hashBytes: number, isCandidate: (byte: number) => boolean): string[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const decoder = new TextDecoder();
  const [signature, version] = [decoder.decode(bytes.subarray(0, 4)), view.getUint32(4)];
  if (signature !== "DIRC" || version < 2 || version > 4) {
    throw new Error(`Cannot parse the git index: expected DIRC version 2 to 4, got ${signature} version ${version}`);
  }
  const paths: string[] = [];
  let offset = HEADER_BYTES;
  const name: number[] = [];
  for (let remainingCount = view.getUint32(8); remainingCount > 0; remainingCount--) {
    const entryOffset = offset;
    offset += STAT_BYTES + hashBytes;
    offset += view.getUint16(offset) & EXTENDED_FLAG ? 4 : 2;
    // Version 4 stores the number of bytes to strip from the previous name as a varint, then the suffix to append.
    let stripCount = -1;
    for (let hasMore = version === 4; hasMore; offset++) {
      stripCount = (stripCount + 1) * 128 + (view.getUint8(offset) & 127);
      hasMore = view.getUint8(offset) > 127;
    }
    const end = bytes.indexOf(0, offset);
    if (end < 0) throw new Error(`Cannot parse the git index: expected a NUL after offset ${offset}`);
    name.length = version === 4 ? name.length - stripCount : 0;
    while (offset < end) name.push(view.getUint8(offset++));
    if (isCandidate(name[0] ?? 0)) paths.push(decoder.decode(new Uint8Array(name)));
    offset = version === 4 ? end + 1 : entryOffset + ((end - entryOffset + 8) & ~7);
  }
  return paths;
}

/** Returns the paths that the repository at `checkout` tracks. Throws if its index cannot be read. */
export function listTrackedPaths(checkout: string, isCandidate: (byte: number) => boolean): string[] {
  const dotGit = join(checkout, ".git");
  const gitDir = statIfExists(dotGit)?.isFile ? resolve(checkout, readText(dotGit)?.slice(7).trim() ?? "") : dotGit;
  Deno.lstatSync(join(gitDir, "HEAD"));
  const commonDir = resolve(gitDir, readText(join(gitDir, "commondir"))?.trim() ?? "");
  const hashBytes = /^\s*objectformat\s*=\s*sha256/im.test(readText(join(commonDir, "config")) ?? "") ? 32 : 20;
  // With core.splitIndex, most entries are in a shared index file.
  return listDirectory(gitDir).filter(({ name }) => /^(index|sharedindex\.\w+)$/.test(name))
    .flatMap(({ name }) => parseGitIndex(Deno.readFileSync(join(gitDir, name)), hashBytes, isCandidate));
}

/** Folds the spellings that name one file on a case-insensitive file system. */
function normalizePath(path: string): string {
  return path.normalize("NFKC").toLowerCase();
}

function isInIndex(checkout: string, path: string): boolean {
  const expected = normalizePath(getSlashedRelativePath(checkout, path));
  // Decoding every path would dominate a hook's time in a large repository.
  const isCandidate = (byte: number): boolean => byte > 127 || String.fromCharCode(byte).toLowerCase() === expected[0];
  // A sparse index has one entry, ending in a slash, for a whole directory.
  return listTrackedPaths(checkout, isCandidate).map(normalizePath)
    .some((entry) => entry === expected || entry.endsWith("/") && expected.startsWith(entry));
}

/**
 * Returns whether a repository that contains `path` tracks it, or undefined if an index cannot be read. With `topDir`,
 * only the repositories at or below it count. Symlinks in the directory of `path` are resolved; `path` itself is not.
 */
export function isPathTracked(path: string, topDir?: string): boolean | undefined {
  try {
    const resolveLinks = (dir: string): string => ignoreNotFound(() => Deno.realPathSync(dir)) ?? dir;
    const realPath = join(resolveLinks(dirname(path)), basename(path));
    const realTopDir = topDir && resolveLinks(topDir);
    for (let at = realPath; at !== dirname(at) && (!realTopDir || isInside(realTopDir, at)); at = dirname(at)) {
      if (statIfExists(join(dirname(at), ".git")) && isInIndex(dirname(at), realPath)) return true;
    }
    return false;
  } catch {
    return undefined;
  }
}

/** Returns true only if no repository tracks the existing file that `path` resolves to, so that retention may change it. */
export function isUntrackedFile(path: string): boolean {
  const realPath = ignoreNotFound(() => Deno.realPathSync(path));
  return realPath !== undefined && isPathTracked(realPath) === false;
}
