import { dirname, resolve } from "@std/path";
import { getStorePath } from "../store/layout.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError, isPresent, resolveRealPath } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { readJsonc } from "../system/json_file.ts";
import { toArray, toObject, toText } from "../util/json.ts";
import { MISSING_FILE_ID, readIdentity, readRemotes, writeMarker } from "./identity.ts";
import { locateProject, type Project } from "./location.ts";
import { applyRenames } from "./moves.ts";
import { isOutdated, reconcileLocation } from "./reconcile.ts";
import { ensureEntry, findEntry, getMergeTarget, getRevision, readRegistry, updateRegistry } from "./registry_file.ts";
import { listStoredProjects } from "./stored_projects.ts";

export { Project } from "./location.ts";

/**
 * Returns the project that contains `directory`. If it has moved, or has replaced another project at its path, that is
 * recorded in the store. Nothing is written to the repository.
 */
export function findProject(host: Host, directory: string = host.cwd): Project {
  const location = locateProject(host, directory);
  if (!readRegistry(host).projects.length) tryOrLog(host, () => importProjects(host));
  if (isOutdated(readRegistry(host), location)) recordLocations(host, [location]);
  const registry = readRegistry(host);
  const entry = findEntry(registry, location.root);
  const root = entry ? getMergeTarget(registry, entry).root : location.root;
  const registryRevision = getRevision(registry);
  return {
    ...location,
    ...root !== location.root && { root, localRoot: location.localRoot ?? location.root },
    ...registryRevision && { registryRevision },
  };
}

/** Like `findProject`, for a project that is about to get data: it is registered, and its repository gets a marker. */
export function registerProject(host: Host, directory: string = host.cwd): Project {
  const project = findProject(host, directory);
  const location = project.localRoot ? locateProject(host, directory) : project;
  const entry = findEntry(readRegistry(host), location.root);
  const isRegistered = entry && (!entry.git || entry.marker && entry.marker === readIdentity(entry).marker) &&
    String(entry.remotes) === String(readRemotes(entry.git));
  if (isRegistered || !isPresent(location.root)) return project;
  tryOrLog(host, () =>
    updateRegistry(host, (registry) => {
      const updated = reconcileLocation(host, registry, location);
      if (updated.git) updated.marker ??= writeMarker(updated.git);
    }));
  return findProject(host, directory);
}

/** Like `findProject`, with `root` as the directory of the settings, hooks and feedback files that apply there. */
export function findLocalProject(host: Host, directory: string = host.cwd): Project {
  const { localRoot, ...project } = findProject(host, directory);
  return { ...project, root: localRoot ?? project.root };
}

/** Returns a caching function that finds the project of a session that started in `directory` at `startedAt`. */
export function createPastProjectFinder(host: Host): (directory: string, startedAt?: number) => Project {
  const projects = new Map<string, Project>();

  function findCachedProject(directory: string): Project {
    let project = projects.get(directory);
    if (project) return project;
    // A missing directory has no `.git` to find, so the innermost registered root that contains it is used.
    for (let path = directory; !project && path !== dirname(path) && !isPresent(path); path = dirname(path)) {
      if (findEntry(readRegistry(host), path)) project = findProject(host, path);
    }
    projects.set(directory, project ??= findProject(host, directory));
    return project;
  }

  return (directory, startedAt = 0) => {
    const path = resolve(host.cwd, directory);
    // This records a replacement at the path, whose move may apply to the session.
    findCachedProject(path);
    return findCachedProject(applyLaterRenames(host, path, startedAt));
  };
}

function applyLaterRenames(host: Host, path: string, startedAt: number): string {
  return applyRenames(readRegistry(host).moves.filter(({ until }) => startedAt < until), path);
}

/** Returns the current path of the `directory` in which a session started at `startedAt`. */
export function resolvePastDirectory(host: Host, directory: string, startedAt = 0): string {
  // This records a replacement at the path.
  findProject(host, directory);
  return applyLaterRenames(host, directory, startedAt);
}

/** Registers the existing `locations` in one write. A failure is logged. */
export function recordLocations(host: Host, locations: Project[]): void {
  if (!locations.length) return;
  tryOrLog(
    host,
    () => updateRegistry(host, (registry) => locations.forEach((item) => reconcileLocation(host, registry, item))),
  );
}

/** Creates the registry for a store that names its projects only by path, or whose registry was lost. */
function importProjects(host: Host): void {
  const readFields = (name: "userConfig" | "receipts"): Record<string, unknown> =>
    toObject(catchError(() => readJsonc(getStorePath(host, name))));
  const storedProjects = listStoredProjects(host);
  const roots = new Set([
    ...storedProjects.map(({ root }) => root),
    ...Object.keys(toObject(toObject(readFields("userConfig").sync).projects)),
    ...toArray(readFields("receipts").installs).map((receipt) => toText(toObject(toObject(receipt).project).root)),
  ].filter((root) => root === resolve(root)));
  if (!roots.size) return;
  updateRegistry(host, (registry) => {
    if (registry.projects.length) return;
    for (const project of storedProjects) {
      if (!findEntry(registry, project.root)) registry.projects.push({ ...project, since: host.now() });
    }
    for (const root of roots) {
      if (isPresent(root)) catchError(() => reconcileLocation(host, registry, locateProject(host, root)));
      // The directory was moved or deleted, so one that appears there later is another. Its disk may be unmounted if
      // the parent is missing too.
      else if (isPresent(dirname(root))) ensureEntry(registry, root, host.now()).rootFileId = MISSING_FILE_ID;
    }
  });
}

/** Returns whether `root` is the home directory, which is not a project. */
export function isHomeDirectory(host: Host, { root }: Project): boolean {
  return root === resolveRealPath(host.home);
}
