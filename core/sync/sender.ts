import { logMessage, tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { HOUR_MS } from "../util/time.ts";
import { type Batch, createBatches } from "./batches.ts";
import { readSyncConfig, type SyncConfig } from "./config.ts";
import { DESTINATIONS } from "./destinations/registry.ts";
import { getRemainingWaitMs, hashCredentials, isPaused, readHealth, updateHealth } from "./health.ts";
import { sendRequest, type SendResult } from "./http.ts";
import { prepareNetwork } from "./network.ts";
import {
  applySendResult,
  filterByConsent,
  getOutboxName,
  listOutboxKeys,
  type OutboxEntry,
  updateOutboxEntry,
} from "./outbox.ts";

/** The lock that callers of `drainOutbox` must hold. */
export const SENDER_LOCK = "sender";
/** A longer retry delay is deferred to a later run. */
const MAX_SLEEP_MS = 2000;

/** The counts of accepted and rejected records. */
export type SendCounts = Record<"accepted" | "refused", number>;

export interface DrainOptions {
  /** No request starts after this many milliseconds. */
  budgetMs?: number;
  /** Skip the backoff delay on the first attempt. The server's `Retry-After` still applies. */
  skipBackoff?: boolean;
}

/**
 * Sends queued records until the queue is empty, a long retry delay applies, `budgetMs` elapses or the config changes.
 */
export async function drainOutbox(
  host: Host,
  config: SyncConfig,
  { budgetMs = Infinity, skipBackoff }: DrainOptions,
): Promise<SendCounts> {
  const destination = DESTINATIONS[config.destination];
  const outbox = getOutboxName(config);
  const counts: SendCounts = { accepted: 0, refused: 0 };
  const deadline = performance.now() + budgetMs;
  const canContinue = (): boolean =>
    performance.now() < deadline && JSON.stringify(readSyncConfig(host)) === JSON.stringify(config);

  /** Sends `batch`, bisecting it to isolate an invalid record. Returns whether to continue with the next batch. */
  async function sendBatch(batch: Batch): Promise<boolean> {
    if (!canContinue()) return false;
    // This write throws in a read-only or full store, where an accepted increment could not be marked as sent.
    updateHealth(host, config, {});
    const result = await sendRequest(config, destination.buildRequest(batch, config), host.now);
    const middleIndex = Math.ceil(batch.length / 2);
    const middle = batch[middleIndex];
    if (result.isDivisible && middle && !result.retryAfterMs) {
      return await sendBatch([batch[0], ...batch.slice(1, middleIndex)]) &&
        await sendBatch([middle, ...batch.slice(middleIndex + 1)]);
    }
    if (result.kind !== "accepted") logMessage(host, `[Sync] ${result.kind}: ${batch[0].id}: ${result.message}`);
    if (result.kind === "failed" || result.kind === "unauthorized") {
      recordFailure(host, config, result, batch[0].key);
      return false;
    }
    const refusal = result.kind === "refused" ? result.message : undefined;
    const ids = new Set(batch.map(({ id }) => id));
    for (const key of new Set(batch.map(({ key }) => key))) {
      updateOutboxEntry(host, outbox, key, (entry) => entry && applySendResult(entry, ids, refusal));
    }
    updateHealth(host, config, { failure: undefined, ...refusal ? { refusal } : { success: host.now() } });
    counts[result.kind] += batch.length;
    return true;
  }

  /** Rechecks consent, because the config may have been edited manually. */
  function* readEntries(keys: string[]): Generator<[string, OutboxEntry]> {
    for (const key of keys) {
      const entry = tryOrLog(
        host,
        () => updateOutboxEntry(host, outbox, key, (stored) => stored && filterByConsent(config, stored)),
      );
      if (entry) yield [key, entry];
    }
  }

  prepareNetwork(host, config);
  // Records can be enqueued concurrently, so stop only after a pass that finds none.
  for (let hasRecords = true; hasRecords && canContinue(); skipBackoff = false) {
    const health = readHealth(host, config);
    const waitMs = getRemainingWaitMs(health, skipBackoff ? "asked" : "wait", host.now());
    if (isPaused(health, config) || waitMs > MAX_SLEEP_MS) break;
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    hasRecords = false;
    const keys = rotateAfterFailure(listOutboxKeys(host, outbox, "queued"), health.failure?.key);
    for await (const batch of createBatches(destination, readEntries(keys))) {
      hasRecords = true;
      if (!await sendBatch(batch)) break;
    }
  }
  return counts;
}

/** Sorts `keys` to start after `failedKey`, so that a session that always fails does not block the others. */
export function rotateAfterFailure(keys: string[], failedKey = ""): string[] {
  const sorted = keys.toSorted();
  return [...sorted.filter((key) => key > failedKey), ...sorted.filter((key) => key <= failedKey)];
}

/** Returns the delay after `failureCount` consecutive failures. `jitter`, from 0 to 1, spreads out a team's retries. */
export function computeBackoffMs(failureCount: number, jitter: number): number {
  return Math.round(Math.min(HOUR_MS, 250 * 4 ** (failureCount - 1)) * (0.75 + jitter / 4));
}

function recordFailure(
  host: Host,
  config: SyncConfig,
  { kind, message, retryAfterMs: asked = 0 }: SendResult,
  key: string,
): void {
  const previous = readHealth(host, config).failure;
  const count = (previous?.count ?? 0) + 1;
  const login = kind === "unauthorized" ? hashCredentials(config) : undefined;
  const wait = Math.max(asked, computeBackoffMs(count, Math.random()));
  updateHealth(host, config, { failure: { ...previous, at: host.now(), message, count, wait, asked, key, login } });
}
