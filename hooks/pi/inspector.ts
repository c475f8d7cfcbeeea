import { join } from "@std/path";
import { createPending, createProblem, createWarning, type Diagnostic } from "../../core/agent/diagnostic.ts";
import type { InstallInspector } from "../../core/agent/inspector.ts";
import { statIfExists } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { inspectScripts } from "../common/script_inspection.ts";
import { generateExtensionSource } from "./extension.ts";
import { getExtensionPath } from "./installer.ts";
import { getPiHome } from "./paths.ts";
import { findTrustDecision, readUserSettings } from "./settings.ts";

export const inspectInstallations: InstallInspector = (host, project) => {
  const { checkout } = project;
  const { installs, findings } = inspectScripts({
    agent: "pi",
    userFile: getExtensionPath(host),
    projectFile: getExtensionPath(host, project),
    generateSource: generateExtensionSource,
    mismatchMessage: "is not the extension that this Debrief writes, and an error in it stops Pi from starting",
    checkLoading: (scope) => scope === "user" ? [] : checkExtensionLoading(host, checkout),
  });
  const legacyDir = join(checkout, ".pi", "hooks");
  if (statIfExists(legacyDir)) {
    findings.push(
      createProblem(
        `Pi loads nothing from ${legacyDir}, and stops at a warning while it exists`,
        "Move that directory away",
      ),
    );
  }
  return { installs, findings };
};

/** Reports why Pi would not load the extension in `checkout`. */
function checkExtensionLoading(host: Host, checkout: string): Diagnostic[] {
  const decision = findTrustDecision(host, checkout);
  if (!decision && readUserSettings(host).defaultProjectTrust !== "always") {
    const fix = "Start pi here, and accept the trust prompt";
    return [createPending("Pi loads the extension once it trusts this project", fix)];
  }
  if (decision && !decision.isTrusted) {
    const fix = `Set "${decision.directory}" to true in ${join(getPiHome(host), "trust.json")}`;
    return [createProblem("Pi does not trust this project, and so skips its extension", fix)];
  }
  const fix = `Start pi in ${checkout}, or run \`debrief init --pi --user\``;
  return Deno.realPathSync(host.cwd) === checkout
    ? []
    : [createWarning("Started in this subdirectory, Pi loads no extension of the project", fix)];
}
