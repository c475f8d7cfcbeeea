import type { Host } from "../system/host.ts";
import type { AgentAdapter } from "./adapter.ts";

/** The host, with the adapters of all supported agents. */
export type AppContext = Host & {
  agents: AgentAdapter[];
  /** Receives the completed fraction of a history refresh. Only a command has it. */
  reportProgress?(fraction: number): void;
};

export function createAgentContext(host: Host, agents: AgentAdapter[]): AppContext {
  for (const { transcripts } of agents) transcripts.setHost?.(host);
  return { ...host, agents };
}

/** Returns the adapter called `name`. Throws if there is none. */
export function getAgent({ agents }: AppContext, name: string): AgentAdapter {
  const agent = agents.find((agent) => agent.name === name);
  if (agent) return agent;
  throw new Error(
    `Cannot select an agent: expected one of ${agents.map(({ name }) => name).join(", ")}; got "${name}"`,
  );
}
