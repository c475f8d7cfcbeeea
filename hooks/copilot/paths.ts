import { basename, dirname, join } from "@std/path";
import type { Host } from "../../core/system/host.ts";

export const SESSIONS_DIRECTORY_NAME = "session-state";
export const TRANSCRIPT_FILE_NAME = "events.jsonl";

export function getCopilotHome({ env, home }: Host): string {
  return env.COPILOT_HOME || join(home, ".copilot");
}

export function getSessionsDirectory(host: Host): string {
  return join(getCopilotHome(host), SESSIONS_DIRECTORY_NAME);
}

export function getTranscriptPath(host: Host, sessionId: string): string {
  return join(getSessionsDirectory(host), sessionId, TRANSCRIPT_FILE_NAME);
}

/** Returns the name of the session directory that contains the transcript at `path`. */
export function getSessionIdFromPath(path: string): string {
  return basename(dirname(path));
}
