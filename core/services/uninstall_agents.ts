import type { InstallTarget } from "../agent/installer.ts";
import { type AppContext, getAgent } from "../agent/registry.ts";
import { getAutoReflectPath } from "../config/auto_reflect.ts";
import { getUserConfigPath } from "../config/user_config.ts";
import { openCopyRecords, removeCopies } from "../install/copies.ts";
import { type FileChange, planRemoval } from "../install/plan.ts";
import { createInstallTarget } from "../install/target.ts";
import { findProject } from "../projects/discovery.ts";
import { isRepositoryMissing, type Project } from "../projects/location.ts";
import { openReceipts } from "../projects/receipts.ts";
import { refreshProjects } from "../projects/refresh.ts";
import { listProjectRoots } from "../projects/registry.ts";
import { openRules, type Rule, type RuleScope } from "../rules/rule_store.ts";
import { getStorePath } from "../store/layout.ts";
import { catchError, statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

/** The installs to remove. Undefined selects the local and shared installs of the current project. */
type RemovalScope = "user" | "shared" | "all" | undefined;

export interface Removal {
  title: string;
  remove(): FileChange[] | Promise<FileChange[]>;
}

/** The records of a missing repository stay, because a moved one is recognized when it is next used. */
function skipRepository({ checkout }: Project): FileChange[] {
  return [{ path: checkout, action: "left", reason: "it is missing; if it has moved, run `debrief uninstall` there" }];
}

/** Returns one removal for each install of `app.agents` in `scope`. */
export function listAgentRemovals(app: AppContext, scope: RemovalScope): Removal[] {
  refreshProjects(app);
  const targets: InstallTarget[] = scope === "all"
    ? openReceipts(app).read().installs.filter(({ agent }) => app.agents.some(({ name }) => name === agent))
    : app.agents.flatMap((agent) =>
      (scope ? [scope] : ["local", "shared"] as const).map((scope) => createInstallTarget(app, agent, scope))
    );
  return targets.map((target) => {
    const agent = getAgent(app, target.agent);
    return {
      title: agent.displayName,
      async remove() {
        if (target.scope !== "user" && isRepositoryMissing(target.project)) return skipRepository(target.project);
        const plan = planRemoval(app, await agent.loadInstaller(), target);
        plan.apply();
        return plan.changes;
      },
    };
  });
}

/** Returns one removal for each copy of the plugin or its templates in `scope`. */
export function listCopyRemovals(host: Host, scope: RemovalScope): Removal[] {
  return openCopyRecords(host).read().copies
    .filter((copy) => scope === "all" || !scope && copy.folder === findProject(host).checkout)
    .map(({ project, folder: directory }) => ({
      title: project ? "Templates" : "Plugin",
      remove: () => project && isRepositoryMissing(project) ? skipRepository(project) : removeCopies(host, directory),
    }));
}

/** Lists every stored rule; `root` is empty for a rule of all projects. An unreadable file is passed to `onError`. */
export function listAllStoredRules(host: Host, onError: (error: unknown) => void): (Rule & { root: string })[] {
  const readRules = (root: string, scope: RuleScope): (Rule & { root: string })[] =>
    catchError(openRules(host, root, scope).read, onError)?.rules.map((rule) => ({ ...rule, root })) ?? [];
  return [...readRules("", "all"), ...listProjectRoots(host).flatMap((root) => readRules(root, "project"))];
}

/** Lists the files that neither `uninstall` nor `purge` deletes: the configuration, the project registry and the executable. */
export function listRetainedFiles(host: Host): string[] {
  const configPaths = [
    getUserConfigPath(host),
    getStorePath(host, "cues"),
    getStorePath(host, "projectRegistry"),
    getAutoReflectPath(host),
  ];
  return [...configPaths.filter((path) => statIfExists(path)), host.executablePath];
}
