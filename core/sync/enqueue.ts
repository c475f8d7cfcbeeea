import { getOriginalFacts } from "../history/ledger.ts";
import type { Host } from "../system/host.ts";
import type { SyncConfig } from "./config.ts";
import { DESTINATIONS } from "./destinations/registry.ts";
import {
  canSendText,
  filterByConsent,
  getCheckpoint,
  getOutboxName,
  hasConsent,
  isBlocked,
  type OutboxEntry,
  readOutboxEntry,
  updateOutboxEntry,
} from "./outbox.ts";
import type { SessionSnapshot } from "./snapshot.ts";
import { excludeFacts, findSyncedThreadFacts } from "./thread_facts.ts";

/**
 * Returns `stored` with the new records of `snapshot` appended, if the user's consent covers the session. `asked` is
 * the time at which the user requested past sessions.
 */
export async function appendNewRecords(
  host: Host,
  config: SyncConfig,
  snapshot: SessionSnapshot,
  stored: OutboxEntry | undefined,
  asked = stored?.asked ?? 0,
): Promise<OutboxEntry | undefined> {
  const { root, registryRevision } = stored ?? snapshot;
  const started = stored?.started ?? snapshot.startedAt;
  const entry = filterByConsent(config, {
    ...stored,
    root,
    registryRevision,
    started,
    asked,
    marks: stored?.marks ?? {},
    records: stored?.records ?? [],
  });
  // The first hook of a resumed session can run before its earlier rows are ingested.
  if (!hasConsent(config, entry) || !hasConsent(config, { ...entry, started: snapshot.startedAt })) return stored;
  const threadFactIds = findSyncedThreadFacts(host, getOutboxName(config), snapshot);
  // They are stored because the thread's transcript may be deleted.
  if (threadFactIds.length) entry.threadFactIds = [...new Set([...entry.threadFactIds ?? [], ...threadFactIds])];
  const ledger = snapshot.ledger && excludeFacts(snapshot.ledger, entry.threadFactIds);
  const newRecords = await DESTINATIONS[config.destination].buildRecords(
    { ...snapshot, startedAt: started, ledger, facts: ledger ? getOriginalFacts(ledger) : [] },
    getCheckpoint(entry),
    (timestamp) => canSendText(config, entry, timestamp),
  );
  const replacedSlots = new Set(newRecords.map(({ slot }) => slot));
  return { ...entry, records: [...entry.records.filter(({ slot }) => !replacedSlots.has(slot)), ...newRecords] };
}

/** Durably enqueues the new records of `snapshot`. Idempotent. */
export async function enqueueSession(
  host: Host,
  config: SyncConfig,
  snapshot: SessionSnapshot,
  asked?: number,
): Promise<void> {
  const outbox = getOutboxName(config);
  // Redaction is too slow to run under the lock, so retry if the entry changed concurrently.
  for (let isSaved = false; !isSaved && !isBlocked(host, outbox, snapshot.key);) {
    const stored = readOutboxEntry(host, outbox, snapshot.key);
    const entry = await appendNewRecords(host, config, snapshot, stored, asked);
    if (!entry) return;
    updateOutboxEntry(host, outbox, snapshot.key, (current) => {
      isSaved = JSON.stringify(current) === JSON.stringify(stored);
      return isSaved ? entry : current;
    });
  }
}
