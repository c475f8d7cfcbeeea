// Assigns history to projects. Grouping a deleted checkout with a live one is computed on read and never stored, so it
// transfers neither rules nor sync consent.
import { basename, dirname, join } from "@std/path";
import { catchError, isPresent, listDirectory } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hasPathPrefix } from "../system/safe_paths.ts";
import { findProject, recordLocations } from "./discovery.ts";
import { readRemotes } from "./identity.ts";
import { locateProject, type Project, readGitPointer } from "./location.ts";
import { followMoves, getRegistryRevision } from "./moves.ts";
import { findEntry, readRegistry } from "./registry_file.ts";

/** The fields by which a ledger or its summary names its project. */
export interface HistoryRecord extends Pick<Project, "root" | "registryRevision"> {
  /** The hash of the remote URL that the transcript recorded. */
  remote?: string;
}

interface LiveRepository {
  root: string;
  remotes: string[];
  /** Includes a deleted worktree until git prunes it. */
  worktrees: string[];
}

function listLiveRepositories(host: Host): LiveRepository[] {
  const { projects } = readRegistry(host);
  return [...projects, findProject(host)].flatMap(({ root, git }) => {
    if (!git || !isPresent(git)) return [];
    const directory = join(git, "worktrees");
    const worktrees = catchError(() =>
      listDirectory(directory).map(({ name }) => dirname(readGitPointer(join(directory, name), "gitdir")))
    );
    const targetId = findEntry(readRegistry(host), root)?.mergedInto;
    const targetRoot = projects.find(({ id }) => id === targetId)?.root ?? root;
    return { root: targetRoot, remotes: readRemotes(git), worktrees: worktrees ?? [] };
  });
}

/** Returns the current root of the project whose history includes `record`. */
export type RootResolver = (record: HistoryRecord) => string;

export function createRootResolver(host: Host): RootResolver {
  const roots = new Map<string, string>();
  let repositories: LiveRepository[] | undefined;

  function resolveRoot(record: HistoryRecord): string {
    const { root } = followMoves(host, record);
    const entry = findEntry(readRegistry(host), root);
    // A repository with a marker may have been moved, and keeps its own history until it is seen again.
    if (!root || entry?.marker || isPresent(root)) return root;
    repositories ??= listLiveRepositories(host);
    const owner = repositories.find(({ worktrees }) => worktrees.some((path) => hasPathPrefix(root, path)));
    const remote = record.remote ?? entry?.remotes?.[0] ?? "";
    const clones = repositories.filter(({ remotes }) => remotes.includes(remote));
    return (owner ?? clones.find((clone) => basename(clone.root) === basename(root)) ?? clones[0])?.root ?? root;
  }

  return ({ root, registryRevision, remote }) => {
    const key = `${registryRevision} ${remote} ${root}`;
    const currentRoot = roots.get(key) ?? resolveRoot({ root, registryRevision, remote });
    roots.set(key, currentRoot);
    return currentRoot;
  };
}

/** Returns `records` with the current root of each one's project. Registers those projects, so that they can move. */
export function resolveHistoryRoots<T extends HistoryRecord>(host: Host, records: T[]): T[] {
  findProject(host);
  const registry = readRegistry(host);
  const distinctRecords = new Map(records.map((record) => [`${record.registryRevision} ${record.root}`, record]));
  const newRoots = new Set(
    [...distinctRecords.values()].map((record) => followMoves(host, record).root)
      .filter((root) => root && !findEntry(registry, root) && isPresent(root)),
  );
  recordLocations(
    host,
    [...newRoots].flatMap((root) => {
      const location = locateProject(host, root);
      return location.checkout === root ? location : [];
    }),
  );
  const resolveRoot = createRootResolver(host);
  const registryRevision = getRegistryRevision(host);
  return records.map((record) => {
    const root = resolveRoot(record);
    return root === record.root ? record : { ...record, root, registryRevision };
  });
}
