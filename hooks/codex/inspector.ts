import { join } from "@std/path";
import { createPending, createProblem, createWarning, type Diagnostic } from "../../core/agent/diagnostic.ts";
import { describeInitInstallation, type Installation, type InstallInspector } from "../../core/agent/inspector.ts";
import { findOnPath } from "../../core/system/executable.ts";
import { ignoreNotFound, readText, statIfExists } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import type { Project } from "../../core/projects/discovery.ts";
import { toObject } from "../../core/util/json.ts";
import { formatCount, getErrorMessage } from "../../core/util/text.ts";
import { isManagedHandler, listHandlers } from "../common/hook_config.ts";
import { inspectHooks, readStrictJson } from "../common/hook_inspection.ts";
import { queryApprovals } from "./approvals.ts";
import { readConfig } from "./config.ts";
import { getCodexHome } from "./paths.ts";

const APPROVAL_FIX = "Start codex here, trust the directory, and approve Debrief's hooks on its review screen";

export const inspectInstallations: InstallInspector = async (host, project) => {
  const installs: Installation[] = [];
  const loadableInstalls: Installation[] = [];
  const findings: Diagnostic[] = [];
  // In a linked worktree, Codex loads the hooks of the main checkout, and only if it has a `.codex` of its own.
  for (const directory of new Set([getCodexHome(host), join(project.root, ".codex")])) {
    const file = join(directory, "hooks.json");
    const definitions = readStrictJson(file).hooks;
    const { hooks, findings: hookWarnings } = inspectHooks(host, file, definitions);
    const projectScope = hooks[0]?.program === "debrief" ? "shared" : "local";
    const scope = directory === getCodexHome(host) ? "user" : projectScope;
    findings.push(...hookWarnings);
    if (!hooks.length) continue;
    const install = { ...describeInitInstallation("codex", scope), file, hooks };
    installs.push(install);
    const lacksWindowsCommand = Deno.build.os === "windows" &&
      listHandlers(definitions).some(({ handler }) => isManagedHandler(host, handler) && !handler.commandWindows);
    if (lacksWindowsCommand) {
      findings.push(createProblem(`${file} has hooks without commandWindows, which PowerShell needs`, install.repair));
    }
    if (readText(file)?.startsWith("\uFEFF")) {
      const message = `Codex loads no hook from ${file}: it starts with a byte order mark`;
      findings.push(createProblem(message, install.repair));
    } else loadableInstalls.push(install);
  }
  if (loadableInstalls.length) {
    findings.push(...await checkApprovals(host, project, loadableInstalls).catch(reportQueryError));
  }
  return { installs, findings };
};

function reportQueryError(error: unknown): Diagnostic[] {
  return [createWarning(`Cannot ask Codex whether the hooks are approved: ${getErrorMessage(error)}`, APPROVAL_FIX)];
}

/** Returns whether the config enables hooks and has no trust decision for `project`, so that Codex prompts for one. */
async function isTrustUndecided(host: Host, { root, checkout }: Project): Promise<boolean> {
  const { features, projects } = await readConfig(host);
  return toObject(features).hooks !== false &&
    [root, checkout].every((directory) => !toObject(toObject(projects)[directory]).trust_level);
}

async function checkApprovals(host: Host, project: Project, installs: Installation[]): Promise<Diagnostic[]> {
  const { checkout } = project;
  const [program] = findOnPath(host, "codex");
  if (!program) throw new Error("`codex` is not on PATH");
  const approvals = await queryApprovals(host, program, checkout);
  const isUndecided = await isTrustUndecided(host, project);
  const getRealPath = (path: string): string | undefined => ignoreNotFound(() => Deno.realPathSync(path));
  return installs.flatMap(({ file }) => {
    const managedHooks = approvals.filter(({ sourcePath, command }) =>
      getRealPath(sourcePath) === getRealPath(file) && /debrief.* hook/.test(command ?? "")
    );
    const isProjectFile = file !== join(getCodexHome(host), "hooks.json");
    if (!managedHooks.length && isProjectFile && !statIfExists(join(checkout, ".codex"))) {
      const fix = `Run \`debrief init --codex\` in ${checkout}, or \`debrief init --codex --user\``;
      return createProblem(`Codex does not load ${file} in a linked worktree that has no .codex directory`, fix);
    }
    const isPending = managedHooks.length
      ? managedHooks.every(({ enabled, trustStatus }) => enabled && trustStatus === "untrusted")
      : isProjectFile && isUndecided;
    if (isPending) return createPending(`Codex runs the hooks in ${file} once you approve them`, APPROVAL_FIX);
    if (!managedHooks.length) {
      const message =
        `Codex does not load ${file}: the project is not trusted, or features.hooks is false in config.toml`;
      return createProblem(message, APPROVAL_FIX);
    }
    const { length } = managedHooks.filter(({ enabled, trustStatus }) =>
      !enabled || /untrusted|modified/.test(trustStatus)
    );
    return length
      ? createProblem(
        `Codex skips ${formatCount(length, "hook")} in ${file}: not approved, changed since, or disabled`,
        APPROVAL_FIX,
      )
      : [];
  });
}
