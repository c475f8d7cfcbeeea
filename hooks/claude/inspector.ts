import { join } from "@std/path";
import { createPending, createProblem, type Diagnostic } from "../../core/agent/diagnostic.ts";
import { describeInitInstallation, type Installation, type InstallInspector } from "../../core/agent/inspector.ts";
import { getSettingsPaths } from "../../core/config/settings.ts";
import type { Project } from "../../core/projects/discovery.ts";
import type { InstallScope } from "../../core/projects/receipts.ts";
import { type Host, isDisableValue } from "../../core/system/host.ts";
import { readJsonc } from "../../core/system/json_file.ts";
import { isAtOrInside } from "../../core/system/safe_paths.ts";
import { type JsonObject, toObject } from "../../core/util/json.ts";
import { getErrorMessage } from "../../core/util/text.ts";
import { inspectHooks } from "../common/hook_inspection.ts";
import { inspectPlugins } from "./packaging/inspector.ts";
import { findSkippedHooks, readValidatedSettings } from "./settings_validation.ts";
import { checkVersion } from "./version_check.ts";

/** The directories of managed settings, which take precedence over all others. */
const MANAGED_SETTINGS_DIRS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode",
  windows: "C:\\Program Files\\ClaudeCode",
};

type SettingsLayer = { path: string; settings: JsonObject };

export const inspectInstallations: InstallInspector = async (host, project, plugins) => {
  const { user, local } = getSettingsPaths(host, project.root);
  const files = new Map<string, InstallScope | undefined>([
    [user, "user"],
    [getSettingsPaths(host, project.checkout).shared, project.checkout === host.home ? "user" : "shared"],
    [local, "local"],
    [join(MANAGED_SETTINGS_DIRS[Deno.build.os] ?? "/etc/claude-code", "managed-settings.json"), undefined],
  ]);
  const layers: SettingsLayer[] = [];
  const installs: Installation[] = [];
  const findings: Diagnostic[] = [];
  const hookFindings: Diagnostic[] = [];
  for (const [path, scope] of files) {
    try {
      const settings = readValidatedSettings(path);
      const { hooks, findings: hookWarnings } = inspectHooks(host, path, settings.hooks);
      layers.push({ path, settings });
      hookFindings.push(...hookWarnings, ...findSkippedHooks(path, settings));
      if (hooks.length && scope) installs.push({ ...describeInitInstallation("claude", scope), file: path, hooks });
    } catch (error) {
      const message = `Claude Code ignores a whole settings file. ${getErrorMessage(error)}`;
      findings.push(
        createProblem(message, "Correct the file: Claude Code requires strict JSON and values of the expected types"),
      );
    }
  }

  const pluginResult = inspectPlugins(
    host,
    plugins,
    Object.assign({}, ...layers.map(({ settings }) => toObject(settings.enabledPlugins))),
  );
  installs.push(...pluginResult.installs);
  findings.push(...pluginResult.findings, ...hookFindings);
  if (installs.length) {
    findings.push(...checkDisabledHooks(layers), ...checkTrust(host, project), ...await checkVersion(host, installs));
  }
  return { installs, findings };
};

function checkDisabledHooks(layers: SettingsLayer[]): Diagnostic[] {
  const disableSettings: Record<string, (settings: JsonObject) => unknown> = {
    disableAllHooks: (settings) => settings.disableAllHooks,
    "env.DEBRIEF_DISABLE": (settings) => toObject(settings.env).DEBRIEF_DISABLE,
  };
  const managed = layers.find(({ path }) => path.endsWith("managed-settings.json"));
  return [
    ...Object.entries(disableSettings).flatMap(([key, getValue]) => {
      const effectiveLayer = layers.findLast(({ settings }) => getValue(settings) !== undefined);
      return effectiveLayer && isDisableValue(getValue(effectiveLayer.settings))
        ? createProblem(`${key} in ${effectiveLayer.path} stops every hook`, "Remove it")
        : [];
    }),
    ...managed?.settings.allowManagedHooksOnly
      ? [
        createProblem(
          `allowManagedHooksOnly in ${managed.path} stops every hook`,
          "Ask your administrator to allow Debrief's",
        ),
      ]
      : [],
  ];
}

/** Reports an untrusted directory as pending, because Claude Code prompts for trust, and print mode needs none. */
function checkTrust(host: Host, { root, checkout }: Project): Diagnostic[] {
  const { projects } = toObject(
    readJsonc(join(host.env.CLAUDE_CONFIG_DIR ? host.claudeConfigDir : host.home, ".claude.json")),
  );
  const isTrusted = Object.entries(toObject(projects)).some(([directory, state]) =>
    toObject(state).hasTrustDialogAccepted &&
    [root, checkout, host.cwd].some((path) => isAtOrInside(join(directory), path))
  );
  const message =
    "Claude Code does not trust this directory yet, and runs no hook in an interactive session until it does";
  return isTrusted ? [] : [createPending(message, "Start claude here, and accept the trust prompt")];
}
