import { join, resolve } from "@std/path";
import type { Host } from "../../core/system/host.ts";
import { resolveUserPath } from "../../core/transcripts/discovery.ts";

/** Lists the transcript directories. Other usage tools read a comma-separated `CLAUDE_CONFIG_DIR` as a list. */
export function listTranscriptDirectories(host: Host): string[] {
  const { env, home, cwd, claudeConfigDir } = host;
  const otherDirectories = env.CLAUDE_CONFIG_DIR
    ? env.CLAUDE_CONFIG_DIR.split(",").flatMap((path) => path.trim() ? resolveUserPath(host, cwd, path.trim()) : [])
    : [join(home, ".config", "claude"), resolve(cwd, env.XDG_CONFIG_HOME || join(home, ".config"), "claude")];
  return [claudeConfigDir, ...otherDirectories].map((directory) => join(directory, "projects"));
}
