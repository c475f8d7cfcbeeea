// A purged session can be resumed, and its ledger then starts again from zero while the server still has its totals.
// Its entry therefore keeps the marks of what was sent and a baseline: the totals that the ledger no longer holds.
import type { Ledger } from "../history/ledger.ts";
import { createCostCalculator } from "../history/prices.ts";
import { getStorePath } from "../store/layout.ts";
import { catchError, removePath, writeEmpty } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { DESTINATIONS } from "./destinations/registry.ts";
import {
  BASELINE_PREFIX,
  getBaseline,
  isBlocked,
  listOutboxNames,
  type OutboxEntry,
  type SyncCheckpoint,
  updateOutboxEntry,
} from "./outbox.ts";
import { excludeFacts } from "./thread_facts.ts";

export interface ResumableSession {
  ledger?: Ledger;
  /** The ledger will be rebuilt from the transcripts, so it needs no baseline. */
  willReingest?: boolean;
}

/** Deletes the session with `key` from every outbox. A sent session that is `resumable` keeps its marks. */
export function purgeOutboxEntries(host: Host, key: string, resumable?: ResumableSession): void {
  for (const outbox of listOutboxNames(host)) {
    if (resumable && isBlocked(host, outbox, key)) continue;
    const destination = Object.entries(DESTINATIONS).find(([name]) => outbox.startsWith(`${name}-`))?.[1];
    if (!destination) continue;
    const purgeEntry = (entry?: OutboxEntry): OutboxEntry | undefined => {
      if (!entry || !resumable || !Object.keys(entry.marks).length) return undefined;
      const { ledger, willReingest } = resumable;
      const isKept = (name: string): boolean =>
        !name.startsWith("turn-") && !(willReingest && name.startsWith(BASELINE_PREFIX));
      const marks: SyncCheckpoint = Object.fromEntries(Object.entries(entry.marks).filter(([name]) => isKept(name)));
      const totals = ledger && !willReingest
        ? destination.getTotals(excludeFacts(ledger, entry.threadFactIds), createCostCalculator(host))
        : {};
      for (const [name, total] of Object.entries(totals)) {
        marks[BASELINE_PREFIX + name] = getBaseline(marks, name) + total;
      }
      return { ...entry, marks: { ...marks, purged: 1 }, records: [] };
    };
    const path = getStorePath(host, "outboxEntry", outbox, key);
    catchError(
      () => updateOutboxEntry(host, outbox, key, purgeEntry),
      () => resumable ? writeEmpty(path) : removePath(path),
    );
    removePath(`${path}.damaged`);
  }
}
