// The evidence of which repository a directory holds. A commit can change none of it except the remotes, which any
// repository can copy, so those never transfer rules or consent.
import { join } from "@std/path";
import { catchError, isSymlink, readText, removePath, statIfAccessible, writePrivateFile } from "../system/fs.ts";
import { hashTextToHex } from "../util/hash.ts";
import type { Project } from "./location.ts";

const MARKER_NAME = "debrief-id";

/** The file id of a root that was missing when it was registered. It matches no directory. */
export const MISSING_FILE_ID = "missing";

export interface Identity {
  /** Git's common directory. Undefined outside git. */
  git?: string;
  /** The random text of the marker file in `git`. It survives a move to another file system, and also a copy. */
  marker?: string;
  /** The file id of `git`. */
  gitFileId?: string;
  /** The file id of the root directory. */
  rootFileId?: string;
}

/** Returns the inode number and creation time of `path`, which a rename keeps and a copy does not. */
function readFileId(path: string): string | undefined {
  const info = statIfAccessible(path);
  // File systems reuse inode numbers, so one identifies nothing without the creation time.
  return Number(info?.birthtime) ? `${info?.ino ?? 0}-${Number(info?.birthtime)}` : undefined;
}

export function readIdentity({ root, git }: Pick<Project, "root" | "git">): Identity {
  const rootFileId = readFileId(root);
  // A symlink, as from an unpacked archive, can point to any repository.
  if (!git || catchError(() => Deno.lstatSync(git).isSymlink) !== false) return { rootFileId };
  const markerPath = join(git, MARKER_NAME);
  const marker = catchError(() => isSymlink(markerPath) ? undefined : readText(markerPath)?.trim()) || undefined;
  return { git, marker, gitFileId: readFileId(git), rootFileId };
}

/** Writes a new marker into `git` and returns it. Returns undefined if the repository is read-only. */
export function writeMarker(git: string): string | undefined {
  const marker = crypto.randomUUID();
  return catchError(() => (writePrivateFile(join(git, MARKER_NAME), `${marker}\n`), marker));
}

export function removeMarker(git: string): void {
  removePath(join(git, MARKER_NAME));
}

/** Hashes a remote's `url`, which may contain credentials. Its SSH and HTTPS forms have the same hash. */
export function hashRemoteUrl(url: string): string {
  const address = url.trim().toLowerCase().replace(/^\w[\w+]*:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?/, "$1")
    .replace(/^(?:[^/@]*@)?([^/:]+):\/?/, "$1/");
  return hashTextToHex(address.replace(/\/*(\.git)?\/*$/, ""));
}

/** Returns the hashes of the remote URLs of the repository whose common directory is `git`. */
export function readRemotes(git: string | undefined): string[] {
  const config = git && catchError(() => readText(join(git, "config"))) || "";
  return [...config.matchAll(/^\s*\[remote [^[]*?^\s*url\s*=\s*"?([^"\r\n]+)/gm)]
    .map(([, url = ""]) => hashRemoteUrl(url));
}
