import { join } from "@std/path";
import type { Installer } from "../../core/agent/installer.ts";
import { createManagedFile } from "../../core/install/managed_file.ts";
import type { Project } from "../../core/projects/discovery.ts";
import type { Host } from "../../core/system/host.ts";
import { createShellCallPayload } from "../common/hook_inspection.ts";
import { createSkillFiles, createSkillFormatter, listSkills } from "../skills/stubs.ts";
import { generateCheckExtensionSource } from "./check_extension.ts";
import { generateExtensionSource } from "./extension.ts";
import { getPiHome } from "./paths.ts";

function getInstallDirectory(host: Host, project?: Project): string {
  return project ? join(project.checkout, ".pi") : getPiHome(host);
}

export function getExtensionPath(host: Host, project?: Project): string {
  return join(getInstallDirectory(host, project), "extensions", "debrief.ts");
}

export const installer: Installer = {
  command: "pi",
  getHomeDir: getPiHome,

  listManagedFiles(host, { scope, project, program, liveTools, skill }) {
    const scopeProject = scope === "user" ? undefined : project;
    const source = generateExtensionSource(program, { liveTools });
    return [
      { ...createManagedFile(getExtensionPath(host, scopeProject), source, "script"), isEssential: true },
      ...createSkillFiles(
        getInstallDirectory(host, scopeProject),
        listSkills(skill),
        createSkillFormatter("pi", program),
      ),
    ];
  },

  checkHooks: {
    getPath: (host, project) => join(getInstallDirectory(host, project), "extensions", "debrief-checks.ts"),
    createProbePayload: (command) => createShellCallPayload("bash", command),
    // A project's extension needs the project's trust, and does not load in a subdirectory.
    canUseProjectFile: (scope) => scope !== "user",
    createFile: (_host, path, program, filter) =>
      createManagedFile(path, generateCheckExtensionSource(program, filter), "script"),
    nextStep: "In a running session, enter /reload.",
  },

  listNextSteps: ({ scope }) =>
    scope === "user" ? [] : [
      "start pi here and accept the trust prompt",
      "Pi must start in this directory. For subdirectories and worktrees too, run `debrief init --pi --user`.",
    ],
};
