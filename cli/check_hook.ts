// Handles `hook tool_check [--agent NAME]`. The agent waits for it, so it takes no lock and reads no session.
import type { AgentAdapter } from "../core/agent/adapter.ts";
import { createAgentContext, getAgent } from "../core/agent/registry.ts";
import { findProject } from "../core/projects/discovery.ts";
import { listEnforcedRules } from "../core/rules/active_rules.ts";
import { listDenialReasons } from "../core/rules/checks/enforcement.ts";
import { logFailure } from "../core/store/log.ts";
import { type Host, isDisableValue } from "../core/system/host.ts";
import { toObject } from "../core/util/json.ts";
import { getCurrentHost } from "./current_host.ts";
import { print, readPayload } from "./io.ts";

/** Prints a denial if a check matches the tool call on stdin. It never throws, and any error allows the call. */
export async function handleCheckInput(agents: AgentAdapter[], args: string[]): Promise<void> {
  let host: Host | undefined;
  try {
    host = getCurrentHost();
    const payload = toObject(await readPayload());
    const agentName = /--agent[ =](\S+)/.exec(args.join(" "))?.[1] ?? "claude";
    const app = createAgentContext(host, agents);
    const agent = getAgent(app, agentName);
    const { hooks } = agent;
    if (isDisableValue(host.env.DEBRIEF_DISABLE) || hooks.isForeignPayload?.(payload, host)) return;
    const event = hooks.decodeEvent(payload, host, "tool_before");
    const rules = listEnforcedRules(app, findProject(host, event.cwd));
    const reasons = listDenialReasons(host, agent, event, rules);
    if (reasons.length) print(hooks.encodeResponse(event, reasons.map((text) => ({ kind: "deny_tool", text }))));
  } catch (error) {
    if (host) logFailure(host, error);
  }
}
