import type { AgentAdapter } from "../agent/adapter.ts";
import type { Project } from "../projects/discovery.ts";
import type { Host } from "../system/host.ts";
import { formatCount, sanitizeLine } from "../util/text.ts";
import { formatRuleText, listRulesToDeliver } from "./active_rules.ts";

/** Agents truncate a hook's context at a size of 10,000. The rest is for the header, the footer and a reminder. */
const MAX_CONTEXT_SIZE = 9200;
const HEADER = "Debrief: the user has approved these rules. Follow them unless the user says otherwise.";

/**
 * Formats the rules that `agent` loads from no file as model context. `otherContext` is sent in the same response. If not
 * all rules fit, the most repeated and then the newest are kept.
 */
export function formatRulesForModel(
  host: Host,
  agent: AgentAdapter,
  project: Project,
  otherContext = "",
): string | undefined {
  const sortedRules = listRulesToDeliver(host, agent, project)
    .sort((a, b) => b.repeats.length - a.repeats.length || b.applied - a.applied);
  // A rule of the project may also be a rule for all projects.
  const rules = [...new Set(sortedRules.map(formatRuleText))];
  if (!rules.length) return undefined;
  const { measureContext = (text) => text.length } = agent.hooks;
  let remainingSize = MAX_CONTEXT_SIZE - measureContext(otherContext);
  const lines = rules.map((text) => sanitizeLine(`- ${text}`))
    .filter((line) => (remainingSize -= measureContext(line) + 1) >= 0);
  const omittedCount = rules.length - lines.length;
  const footer = `${formatCount(omittedCount, "more rule")} did not fit here; \`debrief rules\` lists them all.`;
  return [HEADER, ...lines, ...omittedCount ? [footer] : []].join("\n");
}
