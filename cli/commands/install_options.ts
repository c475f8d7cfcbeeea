// The flags that select agents in `init`, `uninstall` and `doctor`.
import type { AgentAdapter } from "../../core/agent/adapter.ts";
import { AGENTS } from "../../hooks/registry.ts";
import type { Invocation } from "../command.ts";

// Flags are declared before an `AppContext` exists.
export const AGENT_FLAGS = Object.fromEntries(AGENTS.map(({ name, displayName }) => [name, `Select ${displayName}`]));

/** Returns the agents that the flags select, or undefined if they select none. */
export function getRequestedAgents({ app, hasFlag }: Invocation): AgentAdapter[] | undefined {
  const agents = app.agents.filter(({ name }) => hasFlag(name));
  return agents.length ? agents : undefined;
}
