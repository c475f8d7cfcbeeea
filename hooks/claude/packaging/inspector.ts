import { join } from "@std/path";
import { createProblem, createWarning } from "../../../core/agent/diagnostic.ts";
import type { InspectionResult, Installation } from "../../../core/agent/inspector.ts";
import { openCopyRecords } from "../../../core/install/copies.ts";
import { selectTemplates } from "../../../core/install/templates.ts";
import { listDirectory, statIfExists } from "../../../core/system/fs.ts";
import type { Host } from "../../../core/system/host.ts";
import { readJsonc } from "../../../core/system/json_file.ts";
import { type JsonObject, toArray, toObject } from "../../../core/util/json.ts";
import { getErrorMessage } from "../../../core/util/text.ts";
import { inspectHooks, readStrictJson } from "../../common/hook_inspection.ts";
import {
  getLauncherPluginDir,
  getManualPluginDir,
  HOOKS_FILE,
  isDebriefPlugin,
  MANIFEST,
  PLUGIN,
  readTemplateSource,
} from "./files.ts";

type PluginCopy = Pick<Installation, "name" | "repair" | "removal"> & { directory: string; id?: string };

function listPluginDirs(parent: string): string[] {
  return listDirectory(parent).map(({ name }) => join(parent, name)).filter(isDebriefPlugin);
}

/** Lists the plugin copies that Claude Code installed from a marketplace, with their ids. */
export function listMarketplaceCopies(host: Host): { id: string; directory: string }[] {
  const { plugins } = toObject(readJsonc(join(host.claudeConfigDir, "plugins", "installed_plugins.json")));
  return Object.entries(toObject(plugins)).filter(([id]) => id.startsWith(`${PLUGIN.name}@`))
    .map(([id, installs]) => ({ id, directory: String(toObject(toArray(installs)[0]).installPath) }));
}

/** Returns whether a copy of the plugin is installed, in any way but `--plugin-dir`. */
export function hasPlugin(host: Host): boolean {
  return listMarketplaceCopies(host).length > 0 || isDebriefPlugin(getLauncherPluginDir(host)) ||
    listPluginDirs(join(host.claudeConfigDir, "skills")).length > 0;
}

/** Lists the plugin copies that Claude Code may load, in order of precedence. */
function listPluginCopies(host: Host, customDirs: string[], enabled: JsonObject): PluginCopy[] {
  const recordedDirs = openCopyRecords(host).read().copies.map((record) => record.folder);
  const describeManagedCopy = (name: string, directory: string, command: string, id: string): PluginCopy[] => {
    const repair = `Delete the file if you edited it, and run \`debrief ${command}\``;
    const isPresent = statIfExists(directory) && (recordedDirs.includes(directory) || isDebriefPlugin(directory));
    return isPresent ? [{ name, directory, id, repair, removal: "`debrief plugin uninstall`" }] : [];
  };
  const describeCustomCopy = (directory: string, id?: string): PluginCopy => (
    {
      name: `plugin in ${directory}`,
      directory,
      id,
      repair: "Write or copy that plugin again",
      removal: `stop using ${directory}`,
    }
  );
  const skillsId = `${PLUGIN.name}@skills-dir`;
  return [
    ...customDirs.map((directory) => describeCustomCopy(directory)),
    ...describeManagedCopy(
      "plugin, when started by `debrief claude`",
      getLauncherPluginDir(host),
      "claude --version",
      `${PLUGIN.name}@inline`,
    ),
    ...listMarketplaceCopies(host).filter(({ id }) => id in enabled).map(({ id, directory }) => ({
      name: `plugin ${id}`,
      directory,
      id,
      repair: `Run \`claude plugin uninstall ${id}\` and \`claude plugin install ${id}\``,
      removal: `\`claude plugin uninstall ${id}\``,
    })),
    ...describeManagedCopy("plugin", getManualPluginDir(host), "plugin install", skillsId),
    ...listPluginDirs(join(host.claudeConfigDir, "skills")).filter((directory) =>
      directory !== getManualPluginDir(host)
    )
      .map((directory) => describeCustomCopy(directory, skillsId)),
  ];
}

/** Inspects each plugin copy. `enabled` is `enabledPlugins`, merged from all settings files. */
export function inspectPlugins(host: Host, customDirs: string[], enabled: JsonObject): InspectionResult {
  const installs: Installation[] = [];
  const findings = listPluginDirs(join(host.claudeConfigDir, "plugins")).map((directory) =>
    createProblem(
      `Claude Code loads no plugin that was copied to ${directory}`,
      "Delete it, and run `debrief plugin install`",
    )
  );
  for (const { directory, id, ...copy } of listPluginCopies(host, customDirs, enabled)) {
    if (id && enabled[id] === false) {
      findings.push(
        createWarning(`The plugin ${id} is disabled`, `If you want it, run \`claude plugin enable ${id}\``),
      );
      continue;
    }
    const file = join(directory, HOOKS_FILE);
    try {
      readStrictJson(join(directory, MANIFEST));
      const { hooks, findings: hookWarnings } = inspectHooks(host, file, readStrictJson(file).hooks);
      findings.push(...hookWarnings);
      if (!hooks.length) throw new Error(`${file} is missing, or has no Debrief hook`);
      installs.push({ ...copy, file, hooks, slot: "plugin" });
      selectTemplates(readTemplateSource(directory));
    } catch (error) {
      findings.push(createProblem(getErrorMessage(error), copy.repair));
    }
  }
  return { installs, findings };
}
