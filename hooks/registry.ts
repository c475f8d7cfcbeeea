import type { AgentAdapter } from "../core/agent/adapter.ts";
import { type AppContext, createAgentContext } from "../core/agent/registry.ts";
import { excludeResumePrompts } from "../core/agent/resume_text.ts";
import type { Host } from "../core/system/host.ts";
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { copilot } from "./copilot/adapter.ts";
import { opencode } from "./opencode/adapter.ts";
import { pi } from "./pi/adapter.ts";

export const AGENTS: AgentAdapter[] = [claude, pi, codex, copilot, opencode].map(excludeResumePrompts);

export function createAppContext(host: Host): AppContext {
  return createAgentContext(host, AGENTS);
}
