// Decides which registry entry a directory is: the same project, a moved one, a copy, or another one at a used path.
import { dirname } from "@std/path";
import { catchError, isPresent, resolveRealPath } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { type Identity, MISSING_FILE_ID, readIdentity, readRemotes } from "./identity.ts";
import type { Project } from "./location.ts";
import { mergeEntries } from "./merge.ts";
import { appendMove, ensureEntry, findEntry, getProjectId, type ProjectEntry, type Registry } from "./registry_file.ts";

const hasSameMarker = (a: Identity, b: Identity): boolean => a.marker !== undefined && a.marker === b.marker;
const hasSameFileId = (a: Identity, b: Identity): boolean => a.gitFileId !== undefined && a.gitFileId === b.gitFileId;

/** Returns whether the directory at the root of `entry`, which has `identity`, is still that project. */
function isSameProject(entry: ProjectEntry, identity: Identity): boolean {
  if (entry.marker || entry.gitFileId) return hasSameMarker(entry, identity) || hasSameFileId(entry, identity);
  if (entry.rootFileId === MISSING_FILE_ID || entry.mergedInto && identity.git && !entry.git) return false;
  return !entry.rootFileId || !identity.rootFileId || entry.rootFileId === identity.rootFileId;
}

/** Returns the entry of the repository with `identity` if the repository is no longer at that entry's root. */
function findMovedEntry({ projects }: Registry, identity: Identity): ProjectEntry | undefined {
  return [hasSameFileId, hasSameMarker].flatMap((isMatch) =>
    projects.filter((entry) =>
      isMatch(entry, identity) &&
      // A symlink may keep the old path valid.
      !(resolveRealPath(entry.root) === entry.root && isMatch(entry, readIdentity(entry)))
    )
  )[0];
}

/** Returns the identity at `location`. A bare repository's own directory has no `.git` that leads to it. */
function readLocationIdentity(location: Project, entry: ProjectEntry | undefined): Identity {
  const bareDir = entry?.git && [entry.git, dirname(entry.git)].includes(location.root) ? entry.git : undefined;
  return readIdentity({ root: location.root, git: location.git ?? bareDir });
}

/** Returns whether `location` is a bare repository's worktree that may have data as a project of its own. */
function isUnassignedWorktree(registry: Registry, { localRoot, root }: Project): boolean {
  return localRoot !== undefined && getProjectId(registry, localRoot) !== getProjectId(registry, root);
}

/** Returns whether `registry` is wrong about `location`. An unregistered project is no reason to write it. */
export function isOutdated(registry: Registry, location: Project): boolean {
  const entry = findEntry(registry, location.root);
  if (!entry && !registry.projects.length) return false;
  const identity = readLocationIdentity(location, entry);
  if (!entry) return findMovedEntry(registry, identity) !== undefined;
  if (!identity.rootFileId && !isPresent(location.root)) return false;
  return !isSameProject(entry, identity) || isUnassignedWorktree(registry, location) ||
    (["git", "gitFileId", "rootFileId"] as const).some((field) => entry[field] !== identity[field]);
}

/** Updates `registry` with the existing directory `location`, and returns its entry. It writes to no repository. */
export function reconcileLocation(host: Host, registry: Registry, location: Project): ProjectEntry {
  const { root, localRoot } = location;
  const now = host.now();
  let entry = findEntry(registry, root);
  const identity = readLocationIdentity(location, entry);
  if (entry && !isSameProject(entry, identity)) {
    displaceEntry(registry, entry, now);
    entry = undefined;
  }
  // The marker of an entry can also be in a copy, so a moved repository never replaces a matching entry.
  const moved = entry ? undefined : findMovedEntry(registry, identity);
  if (moved) renameEntry(registry, moved, root, now);
  entry = ensureEntry(registry, root, now);

  const original = registry.projects.find((other) => other !== entry && hasSameMarker(other, identity));
  Object.assign(entry, {
    git: identity.git,
    marker: original ? undefined : identity.marker,
    gitFileId: identity.gitFileId,
    rootFileId: identity.rootFileId,
    remotes: readRemotes(identity.git),
    copiedFrom: original?.id ?? entry.copiedFrom,
  });

  if (localRoot && isUnassignedWorktree(registry, location)) {
    const previous = findEntry(registry, localRoot);
    const worktree = readIdentity({ root: localRoot });
    if (previous && (previous.mergedInto || !isSameProject(previous, worktree))) displaceEntry(registry, previous, now);
    mergeEntries(host, registry, { kind: "worktree", from: localRoot, to: root });
    ensureEntry(registry, localRoot, now).rootFileId = worktree.rootFileId;
  }
  return entry;
}

/** Frees the root of `entry`, which another directory now uses. The project keeps its data until it is seen again. */
function displaceEntry(registry: Registry, entry: ProjectEntry, now: number): void {
  renameEntry(registry, entry, `${entry.root}@${entry.id.slice(-8)}`, now);
}

function renameEntry(registry: Registry, entry: ProjectEntry, root: string, now: number): void {
  // The sessions of a directory that was created at the old path are not the moved project's.
  const info = catchError(() => Deno.lstatSync(entry.root));
  const createdAt = Number(info?.birthtime);
  const isReused = info?.isDirectory && createdAt > entry.since && createdAt < now;
  appendMove(registry, { kind: "rename", from: entry.root, to: root, until: isReused ? createdAt : now }, now);
  Object.assign(entry, { root, since: now, git: undefined });
}
