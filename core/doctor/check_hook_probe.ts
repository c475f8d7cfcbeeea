// Verifies the hooks that enforce checks. They record no event, so the probe is a command that they must deny.
import type { AgentAdapter } from "../agent/adapter.ts";
import { createProblem, type Diagnostic } from "../agent/diagnostic.ts";
import type { Project } from "../projects/discovery.ts";
import { openRules } from "../rules/rule_store.ts";
import { getCheckProgram, listCheckHookFiles } from "../services/rule_hooks.ts";
import { readText } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import type { JsonObject } from "../util/json.ts";
import { getErrorMessage } from "../util/text.ts";
import { createFileProblem } from "./environment_checks.ts";
import { runHookCommand, withScratchHost } from "./scratch_host.ts";

const PROBE_COMMAND = "doctor-probe";
const PROBE_RULE_TEXT = "Do not run the probe command";
const TIMEOUT_MS = 10_000;

/** A file with check hooks. `ms` is the duration of the probe, and is absent if the probe did not pass. */
export interface CheckHookJson {
  agent: string;
  file: string;
  ms?: number;
}

/** Probes each file of `agent` that must enforce checks in `project`. `repair` is the fix for a failure. */
export async function probeCheckHooks(
  host: Host,
  agent: AgentAdapter,
  project: Project,
  repair: string,
): Promise<{ checkHooks: CheckHookJson[]; findings: Diagnostic[] }> {
  const installer = await agent.loadInstaller();
  const findings: Diagnostic[] = [];
  const checkHooks: CheckHookJson[] = [];
  const onError = (error: unknown): unknown => findings.push(createFileProblem(error));
  for (const file of listCheckHookFiles(host, agent, installer, project, onError)) {
    const result: CheckHookJson = { agent: agent.name, file: file.path };
    checkHooks.push(result);
    try {
      const text = readText(file.path);
      if (text === undefined || file.install(text) !== text) {
        throw new Error("they are missing, or do not match the enabled rules");
      }
      result.ms = await measureDenial(host, agent, installer.checkHooks.createProbePayload(PROBE_COMMAND));
    } catch (error) {
      findings.push(createProblem(`The check hooks in ${file.path} failed: ${getErrorMessage(error)}`, repair));
    }
  }
  return { checkHooks, findings };
}

/** Returns the milliseconds that the check hook takes to deny `payload` under a scratch rule. Throws if it allows it. */
function measureDenial(host: Host, agent: AgentAdapter, payload: JsonObject): Promise<number> {
  const command = [getCheckProgram(host, agent), "hook", "tool_check", "--agent", agent.name];
  return withScratchHost(host, async (scratchHost) => {
    openRules(scratchHost, "", "all").update(({ rules }) =>
      rules.push({
        id: "doctor",
        text: PROBE_RULE_TEXT,
        applied: host.now(),
        enabled: true,
        checks: [{ kind: "deny_command", command: PROBE_COMMAND }],
        paths: [],
        repeats: [],
        evidence: [],
      })
    );
    const startedAt = performance.now();
    const response = await runHookCommand(scratchHost, { command, payload, timeoutMs: TIMEOUT_MS });
    if (!response.includes(PROBE_RULE_TEXT)) throw new Error(`expected a denial, got "${response.slice(0, 80)}"`);
    return Math.round(performance.now() - startedAt);
  });
}
