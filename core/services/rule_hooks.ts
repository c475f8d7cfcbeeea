// Keeps each agent's check hooks equal to what the enabled checks need: none if there is no check.
import type { AgentAdapter } from "../agent/adapter.ts";
import type { Installer, ManagedFile } from "../agent/installer.ts";
import type { AppContext } from "../agent/registry.ts";
import {
  type CheckHookRecord,
  listOriginalEmptyContainers,
  openCheckHookRecords,
  writeCheckHookFile,
} from "../install/check_hook_files.ts";
import { findReceipt, getBaseDir } from "../install/plan.ts";
import { createInstallTarget } from "../install/target.ts";
import { findLocalProject, findProject, isHomeDirectory, type Project } from "../projects/discovery.ts";
import { isPathTracked } from "../projects/git_index.ts";
import { isRepositoryMissing } from "../projects/location.ts";
import { INSTALL_SCOPES, type InstallScope, openReceipts } from "../projects/receipts.ts";
import { listProjectRoots } from "../projects/registry.ts";
import { createCallFilter } from "../rules/checks/call_filter.ts";
import type { Check } from "../rules/checks/check.ts";
import { openRules, type RuleScope } from "../rules/rule_store.ts";
import { getStableExecutablePath } from "../system/executable.ts";
import { catchError, type ErrorHandler, isPresent, readText } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { getErrorMessage } from "../util/text.ts";

const NOT_INSTALLED_NOTE = "No agent enforces the checks in this project yet: run `debrief init`.";

/** The enabled checks of a project, or without `project` those for all projects. */
interface CheckSet {
  project?: Project;
  checks: Check[];
  /** The subset of `checks` that applies only to `project`. */
  projectChecks: Check[];
}

/** The checks that the hooks in the file at `path` must enforce. */
type Assignment = Pick<CheckHookRecord, "path" | "project"> & { checks: Check[] };

/**
 * Adds, updates and removes the check hooks of `app.agents` in all known projects. Returns the lines to show to the user:
 * errors, and the changes and remaining steps except those of `quietAgents`. It never throws, and an error in one file
 * does not affect the others.
 */
export async function updateRuleHooks(app: AppContext, quietAgents: AgentAdapter[] = []): Promise<string[]> {
  const notes: string[] = [];
  const onError = (error: unknown): void => void notes.push(`Cannot update the check hooks. ${getErrorMessage(error)}`);
  const installers = await Promise.all(app.agents.map((agent) => agent.loadInstaller()));
  const records = openCheckHookRecords(app);
  catchError(() => {
    const recordedProjects = records.read().files.map(({ project }) => project);
    const checkSets = listCheckSets(app, recordedProjects, onError);
    if (!recordedProjects.length && !checkSets.length) return;
    const { root } = findLocalProject(app);
    records.update(({ files }) => {
      for (const [index, agent] of app.agents.entries()) {
        const installer = installers[index];
        const changes = installer ? updateAgentHooks(app, agent, installer, { checkSets, files, onError }) : [];
        if (!quietAgents.includes(agent)) notes.push(...changes);
      }
      const hasChecks = checkSets.some(({ project }) => (project?.root ?? root) === root);
      const hasHooks = files.some(({ project }) => (project?.root ?? root) === root);
      if (hasChecks && !hasHooks && !notes.length) notes.push(NOT_INSTALLED_NOTE);
    });
  }, onError);
  return [...new Set(notes)];
}

function listCheckSets(host: Host, recordedProjects: (Project | undefined)[], onError: ErrorHandler): CheckSet[] {
  // A shared rule counts even if the current branch lacks it, because another branch may have it.
  const readChecks = (root: string, scope: RuleScope): Check[] =>
    catchError(openRules(host, root, scope).read, onError)?.rules.flatMap((rule) => rule.enabled ? rule.checks : []) ??
      [];
  const globalChecks = readChecks("", "all");
  const checkouts = [
    host.cwd,
    ...listProjectRoots(host),
    ...[...recordedProjects, ...openReceipts(host).read().installs.map(({ project }) => project)]
      .flatMap((project) => project?.checkout ?? []),
  ];
  const existingCheckouts = [...new Set(checkouts)].filter((checkout) => isPresent(checkout));
  const projectSets = existingCheckouts.map((checkout) => {
    const project = findLocalProject(host, checkout);
    const projectChecks = readChecks(findProject(host, checkout).root, "project");
    // The files of the home directory are those for all projects.
    return {
      project: isHomeDirectory(host, project) ? undefined : project,
      checks: [...projectChecks, ...globalChecks],
      projectChecks,
    };
  });
  return [{ checks: globalChecks, projectChecks: [] }, ...projectSets].filter(({ checks }) => checks.length);
}

/** Returns whether `agent` is installed at `scope` for `directory`. A teammate's shared install has no receipt. */
function isInstalled(
  host: Host,
  agent: AgentAdapter,
  installer: Installer,
  scope: InstallScope,
  directory = host.cwd,
): boolean {
  const target = createInstallTarget({ ...host, cwd: directory }, agent, scope);
  const [file] = installer.listManagedFiles(host, target);
  const text = file && readText(file.path);
  if (!file || !text) return false;
  // An agent may keep local and shared installs in one file, and only a local one is certain to have a receipt.
  return Boolean(findReceipt(host, installer, target)) || scope !== "local" && file.remove(text) !== text;
}

/** Assigns each check to a file that only this user has: the project's if possible, so that other projects run no hook. */
function assignChecks(
  host: Host,
  agent: AgentAdapter,
  installer: Installer,
  checkSets: CheckSet[],
  onError: ErrorHandler,
): Assignment[] {
  const { getPath, canUseProjectFile } = installer.checkHooks;
  const isInstalledForUser = catchError(
    () => isInstalled(host, agent, installer, "user") || installer.hasPlugin?.(host),
    onError,
  );
  return checkSets.flatMap(({ project, checks, projectChecks }) =>
    catchError((): Assignment[] => {
      if (!project) return isInstalledForUser ? [{ path: getPath(host), checks }] : [];
      const scope = isInstalledForUser
        ? "user"
        : INSTALL_SCOPES.find((scope) => isInstalled(host, agent, installer, scope, project.checkout));
      if (!scope) return [];
      const path = getPath(host, project);
      const isPersonal = canUseProjectFile(scope) &&
        !isPathTracked(path, getBaseDir(host, { scope: "local", project }, path));
      const file = isPersonal ? { path, project } : { path: getPath(host) };
      return [{ ...file, checks: isInstalledForUser ? projectChecks : checks }];
    }, onError) ?? []
  ).filter(({ checks }) => checks.length);
}

function listAssignedChecks(assignments: Assignment[], path: string): Check[] {
  return assignments.flatMap((assignment) => assignment.path === path ? assignment.checks : []);
}

/** Returns the program that the check hooks of `agent` run: that of its latest install, or else this one. */
export function getCheckProgram(host: Host, agent: AgentAdapter): string {
  const receipt = openReceipts(host).read().installs.findLast((receipt) =>
    receipt.agent === agent.name && receipt.scope !== "shared" && isPresent(receipt.program)
  );
  return receipt?.program ?? getStableExecutablePath(host);
}

/** Returns the files of `agent` that must enforce checks in `project`, as `updateRuleHooks` would write them. */
export function listCheckHookFiles(
  host: Host,
  agent: AgentAdapter,
  installer: Installer,
  { checkout }: Project,
  onError: ErrorHandler,
): ManagedFile[] {
  const checkSets = listCheckSets(host, openCheckHookRecords(host).read().files.map(({ project }) => project), onError);
  const assignments = assignChecks(host, agent, installer, checkSets, onError);
  const applicableSets = checkSets.filter(({ project }) => (project?.checkout ?? checkout) === checkout);
  const paths = new Set(assignChecks(host, agent, installer, applicableSets, onError).map(({ path }) => path));
  return [...paths].map((path) =>
    installer.checkHooks.createFile(
      host,
      path,
      getCheckProgram(host, agent),
      createCallFilter(listAssignedChecks(assignments, path)),
    )
  );
}

/** Updates the files of `agent` and their records in `files`. Returns the lines to show. */
function updateAgentHooks(
  host: Host,
  agent: AgentAdapter,
  installer: Installer,
  { checkSets, files, onError }: { checkSets: CheckSet[]; files: CheckHookRecord[]; onError: ErrorHandler },
): string[] {
  const { getPath, createFile, nextStep } = installer.checkHooks;
  const assignments = assignChecks(host, agent, installer, checkSets, onError);
  // A file in another home directory of the agent belongs to another environment, which updates it.
  // The record of a missing repository stays until it is found.
  const records = files.filter(({ agent: name, path, project }) =>
    name === agent.name && (project ? !isRepositoryMissing(project) : path === getPath(host))
  );
  const program = getCheckProgram(host, agent);
  const projectsByPath = new Map([...records, ...assignments].map(({ path, project }) => [path, project]));

  return [...projectsByPath].flatMap(([path, project]) =>
    catchError(() => {
      const checks = listAssignedChecks(assignments, path);
      const isInstalling = checks.length > 0;
      const file = createFile(host, path, program, createCallFilter(checks));
      const record = records.find((record) => record.path === path) ??
        { agent: agent.name, path, project, emptyContainers: listOriginalEmptyContainers(host, file) };
      const hasChanged = writeCheckHookFile(host, file, record, { isInstalling });
      if (!isInstalling) files.splice(files.indexOf(record), 1);
      else if (!files.includes(record)) files.push(record);
      if (!hasChanged) return [];
      return isInstalling
        ? [`${agent.displayName}: updated the check hooks in ${path}.${nextStep ? ` ${nextStep}` : ""}`]
        : [`${agent.displayName}: removed the check hooks from ${path}.`];
    }, onError) ?? []
  );
}
