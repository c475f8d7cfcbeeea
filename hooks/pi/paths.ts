import { join } from "@std/path";
import type { Host } from "../../core/system/host.ts";
import { resolveUserPath } from "../../core/transcripts/discovery.ts";

export function getPiHome(host: Host): string {
  return resolveUserPath(host, host.cwd, host.env.PI_CODING_AGENT_DIR || join(host.home, ".pi", "agent"));
}
