import { logMessage } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { hashText } from "../util/hash.ts";
import { DAY_MS, HOUR_MS } from "../util/time.ts";
import { getLastEventTime, type Session } from "./state.ts";

/** Two installs of the hooks receive the same event within this interval. */
const DUPLICATE_WINDOW_MS = 2000;

/** Returns whether `response` repeats the session's last response within `DUPLICATE_WINDOW_MS`. */
export function isDuplicateResponse(host: Host, { lastResponse }: Session, response: string): boolean {
  return lastResponse?.hash === hashText(response) && Math.abs(host.now() - lastResponse.at) < DUPLICATE_WINDOW_MS;
}

export function recordResponse(host: Host, session: Session, response: string): void {
  session.lastResponse = { at: host.now(), hash: hashText(response) };
}

/** Marks `session` as ended, and logs the duration since its last start. */
export function endSession(host: Host, session: Session, reason: string, at: number): void {
  if (!session.ended) {
    const durationMs = Math.max(0, at - (session.lastEventAt.session_start ?? session.startedAt));
    logMessage(host, `[SessionEnd] session=${session.id} reason=${reason} duration=${durationMs}ms`);
  }
  session.ended = { at, reason };
  delete session.handoverTurns;
}

/** Returns whether `session` ended without an end event: its process exited, or it timed out. */
export function isAbandoned(session: Session, now: number): boolean {
  const isAlive = session.pid === undefined ? undefined : isProcessRunning(session.pid);
  // The OS reuses PIDs, so a session with a running process also times out.
  return isAlive === false || now - getLastEventTime(session) > (isAlive ? 7 * DAY_MS : 12 * HOUR_MS);
}

function isProcessRunning(pid: number): boolean | undefined {
  try {
    // Processes ignore SIGURG by default. Windows lacks it, so the result there is undefined.
    Deno.kill(pid, "SIGURG");
    return true;
  } catch (error) {
    return error instanceof Deno.errors.NotFound ? false : undefined;
  }
}
