import type { AgentAdapter } from "../agent/adapter.ts";
import type { InstallTarget } from "../agent/installer.ts";
import { loadSettings } from "../config/settings.ts";
import { findLocalProject } from "../projects/discovery.ts";
import type { InstallScope } from "../projects/receipts.ts";
import { getStableExecutablePath } from "../system/executable.ts";
import type { Host } from "../system/host.ts";

/** Returns the install target of `agent` at `scope` for the current project, with optional features disabled. */
export function createInstallTarget(host: Host, agent: AgentAdapter, scope: InstallScope): InstallTarget {
  const project = findLocalProject(host);
  const skill = loadSettings(host, scope === "user" ? host.home : project.root).settings["feedback.skill"];
  const program = scope === "shared" ? "debrief" : getStableExecutablePath(host);
  return { agent: agent.name, scope, project, program, skill, liveTools: false, statusline: false };
}
