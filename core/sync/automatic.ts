// Sync operations of the worker. The other sync modules are loaded only when sync is enabled.
import type { AppContext } from "../agent/registry.ts";
import type { Ledger } from "../history/ledger.ts";
import type { Session } from "../sessions/state.ts";
import { acquireLockWithTimeout } from "../store/lock.ts";
import type { Host } from "../system/host.ts";
import { readSyncConfig } from "./config.ts";

/** Limits how long sending delays other jobs. */
const SEND_BUDGET_MS = 20_000;

/** Enqueues the new records of `session`, if the user's consent covers it. */
export async function enqueueSessionIfEnabled(
  app: AppContext,
  session: Session,
  ledger?: Ledger,
): Promise<void> {
  const config = readSyncConfig(app);
  if (!config) return;
  const { enqueueSession } = await import("./enqueue.ts");
  const { createSnapshot } = await import("./snapshot.ts");
  await enqueueSession(app, config, createSnapshot(app, session, ledger));
}

/** Sends records for up to `SEND_BUDGET_MS`. If `debrief sync` holds the lock, it sends the new records instead. */
export async function sendQueuedRecords(host: Host): Promise<void> {
  const config = readSyncConfig(host);
  if (!config) return;
  const { drainOutbox, SENDER_LOCK } = await import("./sender.ts");
  const release = await acquireLockWithTimeout(host, SENDER_LOCK, 1000);
  if (release) await drainOutbox(host, config, { budgetMs: SEND_BUDGET_MS }).finally(release);
}
