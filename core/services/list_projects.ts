import { resolve } from "@std/path";
import type { AppContext } from "../agent/registry.ts";
import { refreshHistory } from "../history/refresh.ts";
import { findProject } from "../projects/discovery.ts";
import { refreshProjects } from "../projects/refresh.ts";
import { listLocalRoots, listProjectRoots } from "../projects/registry.ts";
import { findEntry, readRegistry } from "../projects/registry_file.ts";
import { openRules } from "../rules/rule_store.ts";
import { catchError, type ErrorHandler, isPresent } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

export interface ProjectListing {
  root: string;
  /** Whether the directory at `root` exists. */
  exists: boolean;
  session_count: number;
  /** Null if the rules cannot be read. */
  rule_count: number | null;
  last_active: string | null;
  /** The clones and worktrees that were merged into the project. */
  merged_roots: string[];
}

/** Lists the projects that have sessions or stored data, most recently active first. */
export async function listProjects(app: AppContext, onError: ErrorHandler): Promise<ProjectListing[]> {
  refreshProjects(app);
  const { sessions, errors } = await refreshHistory(app);
  errors.forEach((error) => onError(error));
  const sessionsByRoot = Map.groupBy(
    sessions.filter(({ root, buckets }) => root && buckets.length),
    ({ root }) => root,
  );
  return [...new Set([...sessionsByRoot.keys(), ...listProjectRoots(app)])].map((root) => {
    const summaries = sessionsByRoot.get(root) ?? [];
    const lastActiveAt = summaries.reduce((latest, { lastFactAt }) => Math.max(latest, lastFactAt), 0);
    return {
      root,
      exists: isPresent(root),
      session_count: summaries.length,
      rule_count: catchError(openRules(app, root, "project").read, onError)?.rules.length ?? null,
      last_active: lastActiveAt ? new Date(lastActiveAt).toISOString() : null,
      merged_roots: listLocalRoots(app, root).slice(1),
    };
  }).sort((a, b) => (b.last_active ?? "").localeCompare(a.last_active ?? "") || a.root.localeCompare(b.root));
}

/** Returns the root of the project that `path` names: a directory, or the root of one that is gone. */
export function resolveProjectRoot(host: Host, projects: ProjectListing[], path: string): string {
  const directory = resolve(host.cwd, path);
  if (isPresent(directory) || findEntry(readRegistry(host), directory)?.mergedInto) {
    const project = projects.find(({ merged_roots }) => merged_roots.includes(directory));
    return project?.root ?? findProject(host, directory).root;
  }
  if (projects.some(({ root }) => root === directory)) return directory;
  throw new Error(`Cannot find the project "${path}": expected a directory, or a path that \`debrief projects\` lists`);
}
