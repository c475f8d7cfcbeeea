import type { AgentAdapter } from "../agent/adapter.ts";
import type { Installer, InstallTarget } from "../agent/installer.ts";
import type { AppContext } from "../agent/registry.ts";
import { type FileChange, findReceipt, planInstall, planRemoval } from "../install/plan.ts";
import { createInstallTarget } from "../install/target.ts";
import type { InstallScope, Receipt } from "../projects/receipts.ts";
import { findOnPath } from "../system/executable.ts";
import { statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

export interface PendingInstall {
  agent: AgentAdapter;
  installer: Installer;
  target: InstallTarget;
  /** The receipt of the install that this one replaces. */
  previous?: Receipt;
}

/** Returns the agents whose executable or home directory exists, or the first agent if there are none. */
export async function detectInstalledAgents(app: AppContext): Promise<AgentAdapter[]> {
  const detected: AgentAdapter[] = [];
  for (const agent of app.agents) {
    const { command, getHomeDir } = await agent.loadInstaller();
    if (findOnPath(app, command).length || statIfExists(getHomeDir(app))) detected.push(agent);
  }
  return detected.length ? detected : app.agents.slice(0, 1);
}

/** Validates an install without writing, so that a file that cannot be edited throws before any prompt or change. */
export async function prepareInstall(
  host: Host,
  agent: AgentAdapter,
  { scope, liveTools }: Pick<InstallTarget, "liveTools"> & { scope: InstallScope },
): Promise<PendingInstall> {
  const installer = await agent.loadInstaller();
  const target = createInstallTarget(host, agent, scope);
  const previous = findReceipt(host, installer, target);
  target.liveTools = liveTools || Boolean(previous?.liveTools);
  target.statusline = Boolean(previous?.statusline);
  planInstall(host, installer, target);
  return { agent, installer, target, previous };
}

/** Writes the files of a prepared install. A shared install first removes the local one, as they have common files. */
export function applyInstall(host: Host, { agent, installer, target }: PendingInstall): FileChange[] {
  const local = target.scope === "shared" && findReceipt(host, installer, createInstallTarget(host, agent, "local"));
  const removal = local ? planRemoval(host, installer, local) : undefined;
  removal?.apply();
  const install = planInstall(host, installer, target);
  install.apply();
  return [...removal?.changes ?? [], ...install.changes];
}
