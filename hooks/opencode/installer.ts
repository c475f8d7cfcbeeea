import { join } from "@std/path";
import type { Installer } from "../../core/agent/installer.ts";
import { createManagedFile } from "../../core/install/managed_file.ts";
import type { Project } from "../../core/projects/discovery.ts";
import { catchError, isSymlink, listDirectory, readText } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { readJsonc } from "../../core/system/json_file.ts";
import { toObject } from "../../core/util/json.ts";
import { createShellCallPayload } from "../common/hook_inspection.ts";
import { createSkillFiles, createSkillFormatter, listSkills } from "../skills/stubs.ts";
import { generateCheckPluginSource } from "./check_plugin.ts";
import { getConfigDirectory } from "./paths.ts";
import { generatePluginSource } from "./plugin.ts";

const CHECK_PLUGIN_NAME = "debrief-checks.js";
/** What OpenCode's npm install writes into each configuration directory. */
const NPM_FILE_NAMES = ["node_modules", "package.json", "package-lock.json", "bun.lock", ".gitignore"];

function getInstallDirectory(host: Host, project?: Project): string {
  return project ? join(project.checkout, ".opencode") : getConfigDirectory(host);
}

export function getPluginPath(host: Host, project?: Project): string {
  return join(getInstallDirectory(host, project), "plugins", "debrief.js");
}

/** Lists the files that OpenCode generated in `directory`, unless the user has files or dependencies there. */
function listNpmFiles(directory: string): string[] {
  const listNames = (path: string): string[] => listDirectory(path).map(({ name }) => name);
  const hasUserFiles = listNames(directory).some((name) => name !== "plugins" && !NPM_FILE_NAMES.includes(name)) ||
    listNames(join(directory, "plugins")).some((name) => name !== CHECK_PLUGIN_NAME);
  const ignoredNames = readText(join(directory, ".gitignore"))?.split("\n") ?? [];
  const { dependencies, ...otherFields } = toObject(readJsonc(join(directory, "package.json")));
  const isGenerated = ignoredNames.includes(".gitignore") &&
    ignoredNames.every((name) => NPM_FILE_NAMES.includes(name)) &&
    Object.keys({ ...toObject(dependencies), ...otherFields }).every((name) => name === "@opencode-ai/plugin");
  if (hasUserFiles || !isGenerated || isSymlink(directory)) return [];
  return listNames(directory).filter((name) => name !== "plugins").map((name) => join(directory, name));
}

export const installer: Installer = {
  command: "opencode",
  getHomeDir: getConfigDirectory,

  listManagedFiles(host, { scope, project, program, liveTools, skill }) {
    const scopeProject = scope === "user" ? undefined : project;
    const directory = getInstallDirectory(host, scopeProject);
    const source = generatePluginSource(program, { liveTools });
    const skills = listSkills(skill);
    const formatSkill = createSkillFormatter("opencode", program);
    return [
      { ...createManagedFile(getPluginPath(host, scopeProject), source, "script"), isEssential: true },
      ...createSkillFiles(directory, skills, formatSkill),
      // OpenCode also loads other agents' skills with these names. A command takes precedence over all of them.
      ...skills.map((skill) => createManagedFile(join(directory, "commands", `${skill.name}.md`), formatSkill(skill))),
    ];
  },

  listByproducts: (host, { scope, project }) =>
    scope === "user" ? [] : catchError(() => listNpmFiles(getInstallDirectory(host, project))) ?? [],

  checkHooks: {
    getPath: (host, project) => join(getInstallDirectory(host, project), "plugins", CHECK_PLUGIN_NAME),
    createProbePayload: (command) => createShellCallPayload("bash", command),
    // A plugin in a project would start an npm install there.
    canUseProjectFile: (scope) => scope !== "user",
    createFile: (_host, path, program, filter) =>
      createManagedFile(path, generateCheckPluginSource(program, filter), "script"),
    nextStep: "Restart a running OpenCode.",
  },

  listNextSteps: () => [
    "its next start waits for an npm install",
    "With any plugin, OpenCode installs @opencode-ai/plugin from npm. Offline, it waits about 100 s for that.",
  ],
};
