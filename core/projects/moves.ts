// Resolves stored paths to current ones. A stored path has the registry revision at which it was current, and only
// later moves apply to it, so a path that another repository has reused is never ambiguous.
import type { JsonDocument } from "../store/document.ts";
import type { Host } from "../system/host.ts";
import { hasPathPrefix } from "../system/safe_paths.ts";
import type { Project } from "./location.ts";
import { getRevision, type Move, readRegistry } from "./registry_file.ts";

export function listMovesSince(host: Host, revision = 0): Move[] {
  return readRegistry(host).moves.filter((move) => move.revision > revision);
}

/** Returns the path of the file or directory `path` after `moves`. */
export function applyRenames(moves: Move[], path: string): string {
  return moves.reduce(
    (current, { kind, from, to }) =>
      (kind === "rename" || kind === "relocation") && hasPathPrefix(current, from)
        ? to + current.slice(from.length)
        : current,
    path,
  );
}

/** Returns the root of the project at `root` after `moves`. A project nested in a moved one has its own move. */
export function applyMoves(moves: Move[], root: string): string {
  return moves.reduce((current, { from, to }) => current === from ? to : current, root);
}

/** Returns a stored `record`, such as a session or a ledger, with the current paths of its project. */
export function followMoves<T extends Partial<Project> & { root: string }>(host: Host, record: T): T {
  const moves = listMovesSince(host, record.registryRevision);
  if (!moves.length) return record;
  const root = applyMoves(moves, record.root);
  const moved = { ...record, root, registryRevision: moves.at(-1)?.revision };
  if (record.checkout === undefined) return moved;
  const localRoot = applyRenames(moves, record.localRoot ?? record.root);
  return {
    ...moved,
    checkout: applyRenames(moves, record.checkout),
    localRoot: localRoot === root ? undefined : localRoot,
  };
}

/** Updates the paths of an install's stored `project` in place, and returns the function that updates its other paths. */
export function followRenames(host: Host, project: Project): (path: string) => string {
  const moves = listMovesSince(host, project.registryRevision);
  const renamePath = (path: string): string => applyRenames(moves, path);
  project.root = renamePath(project.root);
  project.checkout = renamePath(project.checkout);
  project.git &&= renamePath(project.git);
  if (moves.length) project.registryRevision = moves.at(-1)?.revision;
  return renamePath;
}

/** Wraps `document` so that `updatePaths` runs on its data before each use. */
export function withCurrentPaths<T>(document: JsonDocument<T>, updatePaths: (data: T) => void): JsonDocument<T> {
  const prepare = (data: T): T => (updatePaths(data), data);
  return { read: () => prepare(document.read()), update: (change) => document.update((data) => change(prepare(data))) };
}

/** Returns the revision to store with a path that is current now. */
export function getRegistryRevision(host: Host): number | undefined {
  return getRevision(readRegistry(host));
}
