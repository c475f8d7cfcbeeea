import { join } from "@std/path";
import { createPending, createProblem, type Diagnostic } from "../../core/agent/diagnostic.ts";
import { describeInitInstallation, type Installation, type InstallInspector } from "../../core/agent/inspector.ts";
import { INSTALL_SCOPES } from "../../core/projects/receipts.ts";
import { catchError } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { readJsonc } from "../../core/system/json_file.ts";
import { isAtOrInside } from "../../core/system/safe_paths.ts";
import { toArray, toObject, toText } from "../../core/util/json.ts";
import { inspectHooks, readStrictJson } from "../common/hook_inspection.ts";
import { getHookFilePath } from "./installer.ts";
import { getCopilotHome } from "./paths.ts";

export const inspectInstallations: InstallInspector = (host, project) => {
  const installs: Installation[] = [];
  const findings: Diagnostic[] = [];
  for (const scope of INSTALL_SCOPES) {
    const file = getHookFilePath(host, scope, project);
    const { hooks, findings: hookWarnings } = inspectHooks(host, file, readStrictJson(file).hooks);
    findings.push(...hookWarnings);
    if (!hooks.length) continue;
    installs.push({ ...describeInitInstallation("copilot", scope), file, hooks });
    if (scope !== "user") findings.push(...checkTrust(host, project.checkout));
  }
  return {
    installs,
    findings: installs.length ? [...findings, ...checkHooksEnabled(project.checkout)] : findings,
  };
};

function checkTrust(host: Host, checkout: string): Diagnostic[] {
  const { trustedFolders } = toObject(readJsonc(join(getCopilotHome(host), "config.json")));
  const trustedDirectories = toArray(trustedFolders).flatMap((path) =>
    catchError(() => Deno.realPathSync(toText(path))) ?? []
  );
  if (trustedDirectories.some((directory) => isAtOrInside(directory, checkout))) return [];
  const fix = "Start copilot here, and trust the directory for future sessions";
  return [createPending("Copilot CLI runs the project's hooks once it trusts the directory", fix)];
}

/** Reports `disableAllHooks` in the project settings file with the highest precedence that sets it. */
function checkHooksEnabled(checkout: string): Diagnostic[] {
  const readSetting = (path: string): unknown => toObject(readJsonc(path)).disableAllHooks;
  const path = ["settings.local.json", "settings.json"].map((name) => join(checkout, ".github", "copilot", name))
    .find((path) => readSetting(path) !== undefined);
  return path && readSetting(path) === true
    ? [createProblem(`Copilot CLI runs no hook, because ${path} sets disableAllHooks`, "Remove that setting")]
    : [];
}
