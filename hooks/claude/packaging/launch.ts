import { resolve } from "@std/path";
import { isTreatedAsAttended } from "../../../core/config/policy.ts";
import { loadSettings } from "../../../core/config/settings.ts";
import { installTemplates } from "../../../core/install/templates.ts";
import { findLocalProject, isHomeDirectory } from "../../../core/projects/discovery.ts";
import type { Host } from "../../../core/system/host.ts";
import { getErrorMessage } from "../../../core/util/text.ts";
import { getLauncherPluginDir, installPlugin, isDebriefPlugin, readTemplateSource } from "./files.ts";

/** Installs the plugin and templates, and returns the arguments for `claude`. An error is a warning: it must start. */
export function prepareLaunch(host: Host, args: string[]): { args: string[]; warning?: string } {
  const flags = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  const pluginDirs = flags.flatMap((arg, index) =>
    (flags[index - 1] === "--plugin-dir" ? arg : /^--plugin-dir=(.+)/.exec(arg)?.[1]) ?? []
  );
  // A development copy of the plugin replaces the automatic one.
  if (pluginDirs.some((directory) => isDebriefPlugin(resolve(host.cwd, directory)))) return { args };

  const directory = getLauncherPluginDir(host);
  try {
    installPlugin(host, directory);
  } catch (error) {
    return { args, warning: `${getErrorMessage(error)}. Starting without the plugin` };
  }
  const launch = { args: ["--plugin-dir", directory, ...args] };
  try {
    const project = findLocalProject(host);
    const attended = !flags.some((flag) => ["-p", "--print", "-v", "--version"].includes(flag));
    if (
      !isHomeDirectory(host, project) && isTreatedAsAttended({ attended }, loadSettings(host, project.root).settings)
    ) {
      installTemplates(host, project, readTemplateSource(directory), { isAutomatic: true });
    }
    return launch;
  } catch (error) {
    return { ...launch, warning: `${getErrorMessage(error)}. Starting without the templates` };
  }
}
