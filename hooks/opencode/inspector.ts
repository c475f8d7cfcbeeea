import { createProblem, type Diagnostic } from "../../core/agent/diagnostic.ts";
import type { InstallInspector } from "../../core/agent/inspector.ts";
import type { InstallScope } from "../../core/projects/receipts.ts";
import { catchError } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { getErrorMessage } from "../../core/util/text.ts";
import { inspectScripts } from "../common/script_inspection.ts";
import { getPluginPath } from "./installer.ts";
import { getDatabasePath } from "./paths.ts";
import { generatePluginSource } from "./plugin.ts";
import { queryHeaders } from "./queries.ts";
import { getDatabaseStamp } from "./sqlite.ts";

export const inspectInstallations: InstallInspector = (host, project) => {
  const { installs, findings } = inspectScripts({
    agent: "opencode",
    userFile: getPluginPath(host),
    projectFile: getPluginPath(host, project),
    // The second of two copies disables itself.
    slot: "plugin",
    generateSource: generatePluginSource,
    mismatchMessage: "is not the plugin that this Debrief writes, and OpenCode silently skips a plugin with an error",
    checkLoading: (scope) => checkDisablingVariables(host, scope),
  });
  return { installs, findings: [...findings, ...installs.length ? checkDatabase(host) : []] };
};

function checkDisablingVariables({ env }: Host, scope: InstallScope): Diagnostic[] {
  return ["OPENCODE_PURE", ...scope === "user" ? [] : ["OPENCODE_DISABLE_PROJECT_CONFIG"]]
    .filter((name) => /^(1|true)$/i.test(env[name] ?? ""))
    .map((name) => createProblem(`${name} is set, so OpenCode does not load the plugin`, `Unset ${name}`));
}

function checkDatabase(host: Host): Diagnostic[] {
  const database = getDatabasePath(host);
  const findings: Diagnostic[] = [];
  catchError(
    () => database && getDatabaseStamp(database) && queryHeaders(host, database, []),
    (error) => findings.push(createProblem(getErrorMessage(error), "Put the current `opencode` program on PATH")),
  );
  return findings;
}
