import type { Ledger } from "../history/ledger.ts";
import type { CostCalculator } from "../history/prices.ts";
import { hashTextToHex } from "../util/hash.ts";
import type { JsonObject } from "../util/json.ts";
import type { SyncConfig } from "./config.ts";
import type { SyncCheckpoint, SyncRecord } from "./outbox.ts";
import type { SessionSnapshot } from "./snapshot.ts";

export interface SyncRequest {
  method: "POST" | "PUT";
  path: string;
  headers: Record<string, string>;
  body: unknown;
}

/** The protocol of one server type. The outbox, retries and HTTP transport are shared by all destinations. */
export interface Destination {
  /** Returns the records that are new since `marks`. `canSendTextAt` checks consent for a message's timestamp. */
  buildRecords(
    snapshot: SessionSnapshot,
    marks: SyncCheckpoint,
    canSendTextAt: (timestamp: number) => boolean,
  ): Promise<SyncRecord[]> | SyncRecord[];
  /** Returns the totals of `ledger` by name. After a purge, `buildRecords` reads them with `getBaseline`. */
  getTotals(ledger: Ledger, calculateCost: CostCalculator): SyncCheckpoint;
  /** Returns whether `record` can share a request with other records that have the same path. */
  canBatch(record: SyncRecord): boolean;
  buildRequest(records: [SyncRecord, ...SyncRecord[]], config: SyncConfig): SyncRequest;
  /** A request that tests the URL and credentials without changing any total. */
  probeRequest: SyncRequest;
  /** Returns a likely correction of `url`, to show if `probeRequest` fails. */
  getUrlHint?(url: string): string | undefined;
  /** Parses a 2xx `reply`: true if accepted, false if unrecognized, or the reason for a rejection. */
  parseReceipt(reply: JsonObject): boolean | string;
}

/** Returns the stable ID of the record that advances `slot` to `marks`. */
export function createRecordId({ key }: SessionSnapshot, slot: string, marks: SyncCheckpoint): string {
  return `${key}:${slot}:${hashTextToHex(JSON.stringify(marks))}`;
}
