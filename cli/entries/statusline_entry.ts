import { createAgentContext } from "../../core/agent/registry.ts";
import { claude } from "../../hooks/claude/adapter.ts";
import { getCurrentHost } from "../current_host.ts";
import { printStatusline } from "../statusline.ts";

export async function runStatusline(): Promise<void> {
  await printStatusline(createAgentContext(getCurrentHost(), [claude]));
}
