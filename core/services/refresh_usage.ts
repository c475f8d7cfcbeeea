import type { AppContext } from "../agent/registry.ts";
import { findSession } from "./find_session.ts";
import { refreshOwnLedger } from "./session_ledger.ts";
import { findCaughtUpSession, measureUsage, type SessionUsage } from "./session_usage.ts";

/** Returns a session's usage after reading its new rows. For `id` and `transcript`, see `findSession`. */
export async function refreshSessionUsage(app: AppContext, id?: string, transcript?: string): Promise<SessionUsage> {
  const session = transcript ? findCaughtUpSession(app, id) : undefined;
  const found = session
    ? { session, ledger: await refreshOwnLedger(app, session) }
    : await findSession(app, id, transcript);
  return measureUsage(app, found).usage;
}
