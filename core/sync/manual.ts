// Implements `debrief sync` and its dry run.
import type { AppContext } from "../agent/registry.ts";
import { readLedger } from "../history/ledger.ts";
import { refreshHistory, refreshLedger } from "../history/refresh.ts";
import { getRegistryRevision } from "../projects/moves.ts";
import { createSession, listOpenSessionKeys, readSession } from "../sessions/state.ts";
import { acquireLock } from "../store/lock.ts";
import type { ErrorHandler } from "../system/fs.ts";
import { formatLocalDay } from "../util/time.ts";
import { createBatches } from "./batches.ts";
import { getProjectConsentTime, type SyncConfig } from "./config.ts";
import type { SyncRequest } from "./destination.ts";
import { DESTINATIONS } from "./destinations/registry.ts";
import { appendNewRecords, enqueueSession } from "./enqueue.ts";
import { readHealth } from "./health.ts";
import {
  filterByConsent,
  getOutboxName,
  isBlocked,
  listOutboxKeys,
  type OutboxEntry,
  readOutboxEntry,
  updateOutboxEntry,
} from "./outbox.ts";
import { drainOutbox, rotateAfterFailure, type SendCounts, SENDER_LOCK } from "./sender.ts";
import { createSnapshot, type SessionSnapshot } from "./snapshot.ts";

/** Selects what to send in addition to the queue and the open sessions. */
export interface SyncOptions {
  /** Include sessions that were active on or after this local day; "" includes all. */
  since?: string;
  /** Retry rejected records. */
  refused?: boolean;
}

/** A session that may have new records. Its snapshot is loaded lazily to bound memory use. */
interface Candidate {
  loadSnapshot(): Promise<SessionSnapshot | undefined>;
  asked?: number;
}

async function findCandidates(
  app: AppContext,
  config: SyncConfig,
  { since }: SyncOptions,
): Promise<Map<string, Candidate>> {
  const readTrackedSession = async (key: string): Promise<SessionSnapshot | undefined> => {
    const session = readSession(app, key);
    return session && getProjectConsentTime(config, session.root)
      ? createSnapshot(app, session, await refreshLedger(app, session))
      : undefined;
  };
  const candidates = new Map<string, Candidate>(
    listOpenSessionKeys(app).map((key) => [key, { loadSnapshot: () => readTrackedSession(key) }]),
  );
  if (since === undefined) return candidates;
  // Deferring would start the worker, which sends records too.
  const { sessions } = await refreshHistory(app, { waitsForCommands: true });
  for (const { key, agent, id, root, firstFactAt, lastFactAt, buckets } of sessions) {
    if (!buckets.length || !getProjectConsentTime(config, root) || formatLocalDay(lastFactAt) < since) continue;
    const loadSnapshot = async (): Promise<SessionSnapshot> => {
      const ledger = readLedger(app, key);
      // The summary may be grouped by its remote URL, which gives no consent, so the ledger's own root applies.
      const project = { root: ledger?.root ?? "", checkout: root, registryRevision: getRegistryRevision(app) };
      const pastSession = {
        ...createSession(agent, id, project, firstFactAt),
        ended: { at: lastFactAt, reason: "past" },
      };
      return await readTrackedSession(key) ?? createSnapshot(app, pastSession, ledger);
    };
    candidates.set(key, { loadSnapshot, asked: app.now() });
  }
  return candidates;
}

function requeueRejected(entry: OutboxEntry): OutboxEntry {
  return { ...entry, records: entry.records.map((record) => ({ ...record, refused: undefined })) };
}

/**
 * Enqueues the sessions that `options` selects, then drains the outbox. `onProgress` receives the fraction enqueued. A
 * session that cannot be enqueued is skipped, and its error is passed to `onError`.
 */
export async function syncNow(
  app: AppContext,
  config: SyncConfig,
  options: SyncOptions,
  onProgress: (fraction: number) => void,
  onError: ErrorHandler,
): Promise<SendCounts> {
  const outbox = getOutboxName(config);
  const candidates = [...(await findCandidates(app, config, options)).values()];
  for (const [index, { loadSnapshot, asked }] of candidates.entries()) {
    try {
      const snapshot = await loadSnapshot();
      if (snapshot) await enqueueSession(app, config, snapshot, asked);
    } catch (error) {
      onError(error);
    }
    onProgress((index + 1) / candidates.length);
  }
  const release = acquireLock(app, SENDER_LOCK);
  for (const key of options.refused ? listOutboxKeys(app, outbox, "refused") : []) {
    updateOutboxEntry(app, outbox, key, (entry) => entry && requeueRejected(entry));
  }
  return await drainOutbox(app, config, { skipBackoff: true }).finally(release);
}

/** Yields the requests that `syncNow` would send if the server accepted all of them. Enqueues and sends nothing. */
export async function* listPendingRequests(
  app: AppContext,
  config: SyncConfig,
  options: SyncOptions,
): AsyncGenerator<SyncRequest> {
  const outbox = getOutboxName(config);
  const candidates = await findCandidates(app, config, options);
  const keys = new Set([
    ...candidates.keys(),
    ...listOutboxKeys(app, outbox, "queued"),
    ...options.refused ? listOutboxKeys(app, outbox, "refused") : [],
  ]);
  async function* readEntries(): AsyncGenerator<[string, OutboxEntry]> {
    for (const key of rotateAfterFailure([...keys], readHealth(app, config).failure?.key)) {
      if (isBlocked(app, outbox, key)) continue;
      const snapshot = await candidates.get(key)?.loadSnapshot();
      const stored = readOutboxEntry(app, outbox, key);
      const entry = snapshot
        ? await appendNewRecords(app, config, snapshot, stored, candidates.get(key)?.asked)
        : stored;
      if (entry) yield [key, filterByConsent(config, options.refused ? requeueRejected(entry) : entry)];
    }
  }
  const destination = DESTINATIONS[config.destination];
  for await (const batch of createBatches(destination, readEntries())) yield destination.buildRequest(batch, config);
}
