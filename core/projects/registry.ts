// Maps a project's current root to its files in the store.
import { dirname } from "@std/path";
import { type DocumentFormat, type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath, type StoreFileName } from "../store/layout.ts";
import { catchError, isPresent, readText, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { findProject, recordLocations, registerProject } from "./discovery.ts";
import { locateProject } from "./location.ts";
import {
  findEntry,
  getMergeTarget,
  getProjectId,
  type ProjectEntry,
  readRegistry,
  type Registry,
} from "./registry_file.ts";
import { listStoredProjects } from "./stored_projects.ts";

function listMergedEntries(registry: Registry, root: string): ProjectEntry[] {
  const id = getProjectId(registry, root);
  return registry.projects.filter(({ mergedInto }) => mergedInto === id);
}

/** Returns the id of the project at `root`, followed by the ids of the projects that were merged into it. */
export function listProjectIds(host: Host, root: string): [string, ...string[]] {
  const registry = readRegistry(host);
  return [getProjectId(registry, root), ...listMergedEntries(registry, root).map(({ id }) => id)];
}

/** Returns `root`, and the roots of the clones and worktrees that were merged into it, which have files of their own. */
export function listLocalRoots(host: Host, root: string): string[] {
  return [root, ...listMergedEntries(readRegistry(host), root).map((entry) => entry.root)];
}

/** Returns the store directory of the project at `root`. */
export function getProjectDir(host: Host, root: string): string {
  return dirname(getStorePath(host, "projectRoot", getProjectId(readRegistry(host), root)));
}

/** Opens the document `name` of the project at `root`. An update also registers the project. */
export function openProjectDocument<T extends object>(
  host: Host,
  root: string,
  name: StoreFileName,
  format: DocumentFormat<T>,
): JsonDocument<T> {
  const getPath = (file: StoreFileName): string => getStorePath(host, file, getProjectId(readRegistry(host), root));
  return {
    read: () => openDocument(host, getPath(name), format).read(),
    update(change, options) {
      // Reading history fills the other documents, and must write nothing to the repository.
      if (name === "projectRules" && findProject(host, root).root === root) registerProject(host, root);
      if (!findEntry(readRegistry(host), root) && isPresent(root)) recordLocations(host, [locateProject(host, root)]);
      if (catchError(() => readText(getPath("projectRoot"))) !== root) writePrivateFile(getPath("projectRoot"), root);
      return openDocument(host, getPath(name), format).update(change, options);
    },
  };
}

/** Lists the current roots of the projects that have files in the store. */
export function listProjectRoots(host: Host): string[] {
  const registry = readRegistry(host);
  const roots = listStoredProjects(host).flatMap(({ id, root }) => {
    const entry = registry.projects.find((other) => other.id === id);
    if (entry) return getMergeTarget(registry, entry).root;
    return getProjectId(registry, root) === id ? root : [];
  });
  return [...new Set(roots)];
}
