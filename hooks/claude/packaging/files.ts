// The plugin: the hooks and skills of `init` in one directory, with the templates.
import { join } from "@std/path";
import * as v from "valibot";
import { DEFAULT_SETTINGS, loadSettings } from "../../../core/config/settings.ts";
import { copyFiles } from "../../../core/install/copies.ts";
import type { FileChange } from "../../../core/install/plan.ts";
import { readTemplateConfig, type TemplateConfig } from "../../../core/install/template_config.ts";
import type { TemplateSource } from "../../../core/install/templates.ts";
import { getStorePath } from "../../../core/store/layout.ts";
import { getStableExecutablePath } from "../../../core/system/executable.ts";
import { OWNER_ONLY_MODE } from "../../../core/system/fs.ts";
import type { Host } from "../../../core/system/host.ts";
import { readJsonc } from "../../../core/system/json_file.ts";
import { parseWithSchema } from "../../../core/util/schema.ts";
import { VERSION } from "../../../core/version.ts";
import { listSkills } from "../../skills/stubs.ts";
import { buildHookHandlers, formatClaudeSkill } from "../installer.ts";
import { TEMPLATES } from "./templates.ts";

export const PLUGIN = {
  name: "debrief",
  version: VERSION,
  description: "Reflection reminders, a handover across compaction, and session metrics. Needs the debrief binary.",
  author: { name: "Debrief" },
};

export const MANIFEST = ".claude-plugin/plugin.json";
export const HOOKS_FILE = "hooks/hooks.json";
export const TEMPLATE_CONFIG = ".claude-plugin/local-install.json";

const TEMPLATE_DEFAULTS: TemplateConfig = {
  enabled: true,
  strategy: "hybrid",
  includes: ["claude-templates/**"],
  excludes: ["**/*.test.js", "**/.DS_Store", "**/node_modules/**"],
  targetDir: ".debrief",
  preserveStructure: true,
  overwritePolicy: "newer",
};

const README = `# Debrief for Claude Code

This plugin detects when a session is worth reflecting on, preserves your corrections across compaction, and stores
session metrics on your machine. Its hooks and skills call the \`debrief\` binary, so install that first.

The skills are \`/debrief:debrief\`, \`/debrief:reflect\` and \`/debrief:debrief-status\`. \`debrief doctor\` checks the
install. \`${TEMPLATE_CONFIG}\` selects which files \`debrief templates install\` copies into a project.
`;

/** Returns the plugin directory that `debrief claude` passes to Claude Code. */
export function getLauncherPluginDir(host: Host): string {
  return getStorePath(host, "launcherPluginDir");
}

/** Returns a directory in the user's skills, where Claude Code loads plugins. `init --user` uses `skills/debrief`. */
export function getManualPluginDir(host: Host): string {
  return join(host.claudeConfigDir, "skills", "debrief-plugin");
}

export function buildPluginFiles(
  program: string,
  { liveTools = false, skill = DEFAULT_SETTINGS["feedback.skill"] } = {},
): Record<string, string> {
  const formatJson = (data: object): string => JSON.stringify(data, null, 2) + "\n";
  const hooks = Object.entries(buildHookHandlers(program, { liveTools })).map((
    [event, handler],
  ) => [event, [{ hooks: [handler] }]]);
  return Object.fromEntries([
    ["README.md", README],
    [MANIFEST, formatJson(PLUGIN)],
    [TEMPLATE_CONFIG, formatJson(TEMPLATE_DEFAULTS)],
    [HOOKS_FILE, formatJson({ hooks: Object.fromEntries(hooks) })],
    ...listSkills(skill).map((skill) => [`skills/${skill.name}/SKILL.md`, formatClaudeSkill(skill, program)]),
    ...Object.entries(TEMPLATES).map(([name, text]) => [`claude-templates/${name}`, text]),
  ]);
}

/** Installs or updates the plugin in `directory`, preserving files that the user edited. */
export function installPlugin(host: Host, directory: string, { liveTools = false } = {}): FileChange[] {
  const skill = loadSettings(host, host.home).settings["feedback.skill"];
  const files = Object.entries(buildPluginFiles(getStableExecutablePath(host), { liveTools, skill }))
    .map(([name, text]) => ({ name, text, mode: OWNER_ONLY_MODE }));
  return copyFiles(host, { directory, version: VERSION, files, policy: "mirror" });
}

const Manifest = v.object({ name: v.string(), version: v.optional(v.string(), "0") }, "expected an object");

function readManifest(directory: string): v.InferOutput<typeof Manifest> {
  const path = join(directory, MANIFEST);
  const data = readJsonc(path);
  if (data === undefined) throw new Error(`Cannot use ${directory} as a plugin: ${MANIFEST} is missing or empty`);
  return parseWithSchema(Manifest, data, path);
}

export function isDebriefPlugin(directory: string): boolean {
  try {
    return readManifest(directory).name === PLUGIN.name;
  } catch {
    return false;
  }
}

export function readTemplateSource(directory: string): TemplateSource {
  const { version } = readManifest(directory);
  return { directory, version, config: readTemplateConfig(join(directory, TEMPLATE_CONFIG), TEMPLATE_DEFAULTS) };
}
