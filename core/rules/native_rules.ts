// A personal rule with `paths` is also a file in the rule directory of each agent that loads rules by path. The files
// are derived from the store. Where one is missing, as in a new worktree, the hook delivers the rule instead.
import { dirname, join } from "@std/path";
import type { AgentAdapter } from "../agent/adapter.ts";
import type { AppContext } from "../agent/registry.ts";
import type { Project } from "../projects/discovery.ts";
import { setGitExclusion } from "../projects/git_exclude.ts";
import { isPathTracked } from "../projects/git_index.ts";
import { locateProject, readGitPointer } from "../projects/location.ts";
import { listLocalRoots, listProjectRoots } from "../projects/registry.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError, isPresent, listDirectory, readText, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { removeWithEmptyParents, resolveWithoutSymlinks } from "../system/safe_paths.ts";
import { appendChecksum, hasValidChecksum } from "../util/checksum.ts";
import { getErrorMessage } from "../util/text.ts";
import { escapeRuleText } from "./rule_block.ts";
import { openRules, type Rule, type RuleScope } from "./rule_store.ts";

type PathRules = NonNullable<AgentAdapter["pathRules"]>;

export const NATIVE_RULE_FILE_NAME = /^debrief-r-\w+\.md$/;
const getFileName = ({ id }: Rule): string => `debrief-${id}.md`;

function formatFile(pathRules: PathRules, { text, paths }: Rule): string {
  return appendChecksum(pathRules.formatFile(escapeRuleText(text), paths));
}

function getDirectory(host: Host, pathRules: PathRules, scope: RuleScope, checkout: string): string {
  return scope === "all"
    ? pathRules.getUserDirectory(host)
    : resolveWithoutSymlinks(checkout, pathRules.projectDirectory, "a personal rule");
}

/** Returns whether `agent` loads the current version of `rule` from its own rule directory. */
export function hasNativeRule(
  host: Host,
  { pathRules }: AgentAdapter,
  checkout: string,
  rule: Rule & { scope: RuleScope },
): boolean {
  if (!pathRules || !rule.paths.length) return false;
  return catchError(() => readText(join(getDirectory(host, pathRules, rule.scope, checkout), getFileName(rule)))) ===
    formatFile(pathRules, rule);
}

/** Lists the existing work trees of the project at `root`, and of the clones that were merged into it. */
function listCheckouts(host: Host, root: string): Project[] {
  return listLocalRoots(host, root).filter(isPresent).flatMap((localRoot) => {
    const main = locateProject(host, localRoot);
    // The root of a bare repository is its git directory.
    const git = main.git ?? localRoot;
    const linkedCheckouts = listDirectory(join(git, "worktrees"))
      .flatMap(({ name }) => catchError(() => readGitPointer(join(git, "worktrees", name), "gitdir")) ?? [])
      .filter(isPresent).map((pointer) => locateProject(host, dirname(pointer)))
      .filter((worktree) => worktree.root === localRoot);
    const isBare = !main.git && isPresent(join(localRoot, "HEAD"));
    return isBare ? linkedCheckouts : [main, ...linkedCheckouts];
  });
}

/**
 * Makes the native files of `scope` match `rules`, by default the stored ones. A file that was edited, or that git
 * tracks, is left unchanged. Returns one message for each directory that could not be updated.
 */
export function syncNativeRules(
  app: AppContext,
  root: string,
  scope: RuleScope,
  rules: Rule[] = openRules(app, root, scope).read().rules,
): string[] {
  const pathScopedRules = rules.filter(({ enabled, file, paths }) => enabled && !file && paths.length);
  const errors: string[] = [];

  function syncDirectory(pathRules: PathRules, project: Project): void {
    const { checkout } = project;
    const directory = getDirectory(app, pathRules, scope, checkout);
    const expectedFiles = new Map(pathScopedRules.map((rule) => [getFileName(rule), formatFile(pathRules, rule)]));
    const existingNames = listDirectory(directory).map(({ name }) => name).filter((name) =>
      NATIVE_RULE_FILE_NAME.test(name)
    );
    for (const name of new Set([...existingNames, ...expectedFiles.keys()])) {
      const path = resolveWithoutSymlinks(directory, name, "a personal rule");
      const [actual, expected] = [readText(path), expectedFiles.get(name)];
      if (actual === expected) continue;
      if (actual !== undefined && (!hasValidChecksum(actual) || isPathTracked(path, checkout))) {
        errors.push(`${path} was edited or is tracked, so it was not updated`);
        continue;
      }
      if (scope === "project") setGitExclusion(project, checkout, [path], { isExcluded: expected !== undefined });
      if (expected) writeFileDurably(path, expected);
      else removeWithEmptyParents(path, scope === "all" ? dirname(directory) : checkout);
    }
  }

  for (const pathRules of app.agents.flatMap(({ pathRules }) => pathRules ?? [])) {
    for (const project of scope === "all" ? [{ root, checkout: app.home }] : listCheckouts(app, root)) {
      catchError(() => syncDirectory(pathRules, project), (error) => {
        if (pathScopedRules.length) errors.push(getErrorMessage(error));
      });
    }
  }
  return errors;
}

/** Removes the native files of the project at `root` or, if it is undefined, all of them. The rules stay stored. */
export function removeNativeRules(app: AppContext, root: string | undefined): void {
  if (!root) syncNativeRules(app, app.home, "all", []);
  for (const projectRoot of root ? [root] : listProjectRoots(app)) {
    tryOrLog(app, () => syncNativeRules(app, projectRoot, "project", []));
  }
}
