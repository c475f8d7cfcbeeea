import type { Project } from "../projects/discovery.ts";
import type { InstallScope } from "../projects/receipts.ts";
import type { Host } from "../system/host.ts";
import type { JsonObject } from "../util/json.ts";
import type { Diagnostic } from "./diagnostic.ts";

/** An installed hook. Its `command` runs only `program`, which is named like a Debrief binary. */
export interface InstalledHook {
  /** The agent's name for the event, and a sample payload. */
  event: string;
  payload: JsonObject;
  program: string;
  command: string[];
  timeoutMs: number;
}

/** A file that registers Debrief's hooks with an agent. */
export interface Installation {
  name: string;
  file: string;
  /** The agent loads only one of the installations that share a `slot`. */
  slot?: string;
  hooks: InstalledHook[];
  /** The instructions for repairing and for removing the installation. */
  repair: string;
  removal: string;
}

/** Returns the name and instructions of the installation that `init` creates for `agent` and `scope`. */
export function describeInitInstallation(
  agent: string,
  scope: InstallScope,
): Pick<Installation, "name" | "repair" | "removal"> {
  const flags = `--${agent}${scope === "local" ? "" : ` --${scope}`}`;
  return {
    name: `${scope} install`,
    repair: `Run \`debrief init ${flags}\``,
    removal: `\`debrief uninstall ${flags}\``,
  };
}

export interface InspectionResult {
  installs: Installation[];
  findings: Diagnostic[];
}

/** Finds the hooks that an agent loads in `project`, and what prevents loading. `plugins` are the user's `--plugin-dir`. */
export type InstallInspector = (
  host: Host,
  project: Project,
  plugins: string[],
) => InspectionResult | Promise<InspectionResult>;
