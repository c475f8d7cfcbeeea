import type { AgentAdapter } from "../agent/adapter.ts";
import { createProblem, createWarning, type Diagnostic } from "../agent/diagnostic.ts";
import { describeInitInstallation, type Installation } from "../agent/inspector.ts";
import type { AppContext } from "../agent/registry.ts";
import { getAutoReflectPath } from "../config/auto_reflect.ts";
import { findLocalProject, type Project } from "../projects/discovery.ts";
import { getLocalRoot } from "../projects/location.ts";
import { openReceipts } from "../projects/receipts.ts";
import { checkInstructionPaths } from "../rules/stale_paths.ts";
import { listSessionKeys, readSession } from "../sessions/state.ts";
import { getCompactionLogPath, getLogPath } from "../store/log.ts";
import { statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { deduplicateBy } from "../util/arrays.ts";
import { type CheckHookJson, probeCheckHooks } from "./check_hook_probe.ts";
import { checkEnvironment, runCheck } from "./environment_checks.ts";
import { probeInstallation, type ProbeResult } from "./hook_probe.ts";

/** The events that the features depend on. Tool events are optional. */
const REQUIRED_EVENT_KINDS = ["session_start", "prompt", "stop", "precompact", "session_end"];

export interface Diagnosis {
  ok: boolean;
  paths: { project: string; store: string; log: string; reflect_state: string; compaction_log: string };
  installs: {
    agent: string;
    name: string;
    file: string;
    /** `ms` is absent if the probe did not pass, and `last_fired` if no session of this project has sent the event. */
    hooks: { event: string; ms?: number; last_fired?: string }[];
  }[];
  check_hooks: CheckHookJson[];
  findings: Diagnostic[];
}

export async function diagnoseInstallation(app: AppContext, pluginDirs: string[]): Promise<Diagnosis> {
  const project = findLocalProject(app);
  const installs: Diagnosis["installs"] = [];
  const checkHooks: CheckHookJson[] = [];
  const findings: Diagnostic[] = [];
  for (const agent of app.agents) {
    const checkAgent = async (): Promise<Diagnostic[]> => {
      const inspection = await (await agent.loadInspector())(app, project, pluginDirs);
      const lastEventTimes = inspection.installs.length ? getLastEventTimes(app, agent, project) : {};
      findings.push(...inspection.findings, ...checkEventCoverage(app, agent, inspection.installs));
      for (const install of inspection.installs) {
        const probeResult = await probeInstallation(app, agent, project, install);
        findings.push(...probeResult.findings);
        installs.push(toInstallationJson(app, agent, install, probeResult, lastEventTimes));
      }
      const [firstInstall] = inspection.installs;
      if (firstInstall) {
        const result = await probeCheckHooks(app, agent, project, firstInstall.repair);
        checkHooks.push(...result.checkHooks);
        findings.push(...result.findings);
      }
      return await checkMissingFiles(app, agent, project);
    };
    findings.push(...await runCheck(checkAgent));
  }
  if (!installs.length) {
    findings.push(createProblem("No Debrief hook is installed for this project", "Run `debrief init`"));
  }
  findings.push(...await checkEnvironment(app, project.root));
  findings.push(...await runCheck(() => checkInstructionPaths(app, project.checkout)));

  const paths = {
    project: project.root,
    store: app.storeDir,
    log: getLogPath(app),
    reflect_state: getAutoReflectPath(app),
    compaction_log: getCompactionLogPath(app),
  };
  const uniqueFindings = deduplicateBy(findings, ({ what }) => what);
  const ok = uniqueFindings.every(({ level }) => level !== "problem");
  return { ok, paths, installs, check_hooks: checkHooks, findings: uniqueFindings };
}

/** Returns the last time of each event kind from `agent` in the project. A hook cannot tell its installation. */
function getLastEventTimes(host: Host, agent: AgentAdapter, { root }: Project): Record<string, number> {
  const lastEventTimes: Record<string, number> = {};
  for (const key of listSessionKeys(host).filter((key) => key.startsWith(`${agent.name}-`))) {
    const session = readSession(host, key);
    if (!session || getLocalRoot(session) !== root) continue;
    for (const [kind, at] of Object.entries(session.lastEventAt)) {
      lastEventTimes[kind] = Math.max(lastEventTimes[kind] ?? 0, at);
    }
  }
  return lastEventTimes;
}

function toInstallationJson(
  host: Host,
  agent: AgentAdapter,
  { name, file, hooks }: Installation,
  { durationsMs }: ProbeResult,
  lastEventTimes: Record<string, number>,
): Diagnosis["installs"][number] {
  return {
    agent: agent.name,
    name,
    file,
    hooks: hooks.map(({ event, payload }, index) => {
      const at = lastEventTimes[agent.hooks.decodeEvent(payload, host).kind];
      return { event, ms: durationsMs[index], last_fired: at ? new Date(at).toISOString() : undefined };
    }),
  };
}

/** Reports the required events that `installs` have no hook for, and the events that have several. */
function checkEventCoverage(host: Host, agent: AgentAdapter, installs: Installation[]): Diagnostic[] {
  const [first] = installs;
  if (!first) return [];
  const loadedInstalls = installs.filter((install) =>
    !install.slot || install === installs.find(({ slot }) => slot === install.slot)
  );
  const hooks = loadedInstalls.flatMap(({ hooks }) => hooks);
  const missingKinds = REQUIRED_EVENT_KINDS.filter((kind) =>
    !hooks.some(({ payload }) => agent.hooks.decodeEvent(payload, host).kind === kind)
  );
  const findings = missingKinds.length
    ? [createProblem(`${agent.displayName} has no hook for ${missingKinds.join(", ")}`, first.repair)]
    : [];
  if (new Set(hooks.map(({ event }) => event)).size === hooks.length) return findings;
  const message = `Duplicate installation in ${agent.displayName}: ${
    loadedInstalls.map(({ name }) => name).join("; ")
  }`;
  const fix = loadedInstalls.length > 1
    ? `Keep one: ${loadedInstalls.map(({ removal }) => removal).join(", or ")}`
    : first.repair;
  return [...findings, createWarning(`${message}. Debrief still counts and reminds once, but may run twice`, fix)];
}

/** Reports the missing files that `init` wrote for this project or for all projects. */
async function checkMissingFiles(host: Host, agent: AgentAdapter, { root }: Project): Promise<Diagnostic[]> {
  const installer = await agent.loadInstaller();
  return openReceipts(host).read().installs
    .filter((receipt) => receipt.agent === agent.name && (receipt.scope === "user" || receipt.project.root === root))
    .filter(({ scope, project }) => scope === "user" || statIfExists(project.checkout))
    .flatMap((receipt) => {
      const missingPaths = installer.listManagedFiles(host, receipt).map(({ path }) => path).filter((path) =>
        !statIfExists(path)
      );
      return missingPaths.length
        ? createWarning(
          `Missing since \`init\`: ${missingPaths.join(", ")}`,
          describeInitInstallation(agent.name, receipt.scope).repair,
        )
        : [];
    });
}
