// Runs the hooks of an installation as its agent would.
import { isAbsolute, resolve } from "@std/path";
import type { AgentAdapter } from "../agent/adapter.ts";
import { createProblem, type Diagnostic } from "../agent/diagnostic.ts";
import type { Installation, InstalledHook } from "../agent/inspector.ts";
import { getSettingsPaths } from "../config/settings.ts";
import type { Project } from "../projects/discovery.ts";
import { openReceipts } from "../projects/receipts.ts";
import { listSessionKeys, readSession } from "../sessions/state.ts";
import { findOnPath, getStableExecutablePath } from "../system/executable.ts";
import { statIfExists, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { isInside } from "../system/safe_paths.ts";
import { getErrorMessage, quoteShellArg } from "../util/text.ts";
import { runHookCommand, withScratchHost } from "./scratch_host.ts";

export interface ProbeResult {
  /** The duration of each hook before the first that failed. */
  durationsMs: number[];
  findings: Diagnostic[];
}

export async function probeInstallation(
  host: Host,
  agent: AgentAdapter,
  project: Project,
  install: Installation,
): Promise<ProbeResult> {
  const programs = new Set(install.hooks.map(({ program }) => program));
  const findings = [...programs].flatMap((program) => validateExecutable(host, project, install, program) ?? []);
  const result: ProbeResult = { durationsMs: [], findings };
  if (findings.length) return result;

  await withScratchHost(host, async (scratchHost) => {
    writePrivateFile(
      getSettingsPaths(scratchHost, scratchHost.home).user,
      JSON.stringify({ feedback: { min_messages: 1 } }),
    );
    for (const hook of install.hooks) {
      const startedAt = performance.now();
      try {
        await probeHook(scratchHost, agent, hook);
        result.durationsMs.push(Math.round(performance.now() - startedAt));
      } catch (error) {
        findings.push(
          createProblem(`The ${hook.event} hook in ${install.file} failed: ${getErrorMessage(error)}`, install.repair),
        );
        break;
      }
    }
  });
  return result;
}

/** Returns why `program` cannot or must not be run, if so. A repository can name any file `debrief`. */
function validateExecutable(
  host: Host,
  project: Project,
  { file, repair }: Installation,
  program: string,
): Diagnostic | undefined {
  const pathMatches = findOnPath(host, "debrief");
  const path = program === "debrief" ? pathMatches[0] : program;
  if (!path) {
    return createProblem(
      `${file} runs \`debrief\`, which is not on PATH`,
      `Add the directory of ${host.executablePath} to PATH`,
    );
  }
  if (isAbsolute(path) && !statIfExists(path)) {
    return createProblem(`${file} runs ${path}, which was moved or deleted`, repair);
  }

  const installedPaths = openReceipts(host).read().installs.map(({ program }) => program);
  const externalPaths = pathMatches.filter((path) =>
    !isInside(project.checkout, path) && !isInside(project.root, path)
  );
  const trustedPaths = [host.executablePath, getStableExecutablePath(host), ...installedPaths, ...externalPaths];
  if (!isAbsolute(path) || !trustedPaths.some((other) => isAbsolute(other) && resolve(other) === resolve(path))) {
    return createProblem(`${file} runs ${path}, which is not a known Debrief executable, so it was not tried`, repair);
  }
  if (Deno.build.os !== "windows" && !((statIfExists(path)?.mode ?? 0) & 0o111)) {
    return createProblem(`${file} runs ${path}, which is not executable`, `Run \`chmod +x ${quoteShellArg(path)}\``);
  }
  return undefined;
}

/** Throws unless the hook exits with 0 within `timeoutMs`, records its event and prints a valid response. */
async function probeHook(
  scratchHost: Host,
  agent: AgentAdapter,
  hook: InstalledHook,
): Promise<void> {
  const { kind } = agent.hooks.decodeEvent(hook.payload, scratchHost);
  const getEventTime = (kind: string): number | undefined =>
    listSessionKeys(scratchHost).map((key) => readSession(scratchHost, key)?.lastEventAt[kind]).find(Boolean);
  const previousEventAt = getEventTime(kind);
  const response = await runHookCommand(scratchHost, hook);
  if (getEventTime(kind) === previousEventAt) throw new Error("it did not record the event");
  if (response && !response.startsWith("{") && kind !== "precompact") {
    throw new Error(`expected JSON on stdout, got "${response.slice(0, 80)}"`);
  }
  if (kind === "prompt" && !previousEventAt && !response) throw new Error("expected a reminder, got no output");
}
