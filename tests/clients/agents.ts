import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import type { AgentDriver } from "./driver.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";

/** The agents in which the shared scenarios run. */
export const DRIVERS: AgentDriver[] = [claude, pi, codex, copilot, opencode];
