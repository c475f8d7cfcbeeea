import type { Destination } from "./destination.ts";
import type { OutboxEntry, SyncRecord } from "./outbox.ts";
import { redactRecordBody } from "./redact_record.ts";

const MAX_BATCH_RECORDS = 100;
/** Proxies commonly reject a body larger than 1 MB. */
const MAX_BATCH_LENGTH = 900_000;

/** A record, and the key of its session. */
export type KeyedRecord = SyncRecord & { key: string };

/** The records of one request. */
export type Batch = [KeyedRecord, ...KeyedRecord[]];

/** Groups the pending records of `entries` into batches, with only one batch in memory at a time. */
export async function* createBatches(
  destination: Destination,
  entries: AsyncIterable<[string, OutboxEntry]> | Iterable<[string, OutboxEntry]>,
): AsyncGenerator<Batch> {
  let batch: Batch | undefined;
  let batchLength = 0;
  for await (const [key, { records }] of entries) {
    const pending = records.filter(({ refused }) => refused === undefined);
    // Sort metrics first, so that a repeatedly failing conversation does not block them.
    for (const record of pending.sort((a, b) => (a.said ?? -1) - (b.said ?? -1))) {
      // An earlier release may have queued this record under weaker redaction rules.
      record.body = await redactRecordBody(record);
      const recordLength = JSON.stringify(record.body).length;
      const hasCapacity = batch && batch.length < MAX_BATCH_RECORDS && batchLength + recordLength <= MAX_BATCH_LENGTH;
      if (batch && hasCapacity && batch[0].path === record.path && destination.canBatch(record)) {
        batch.push({ ...record, key });
        batchLength += recordLength;
      } else {
        if (batch) yield batch;
        batch = [{ ...record, key }];
        batchLength = recordLength;
      }
    }
  }
  if (batch) yield batch;
}
