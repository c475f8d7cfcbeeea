// Version 0.1.0 synced some machine-started threads as sessions of their own. Their facts are now in the parent's
// ledger, but the server keeps them under the thread's id, so the parent's records leave them out.
import { type Ledger, readLedger } from "../history/ledger.ts";
import { getSessionKey } from "../sessions/key.ts";
import { catchError } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { readSessionMetadata } from "../transcripts/detection.ts";
import { getCheckpoint, readOutboxEntry } from "./outbox.ts";
import type { SessionSnapshot } from "./snapshot.ts";

/** Returns the ids of the facts of `snapshot` that were sent or queued in `outbox` under the key of a thread. */
export function findSyncedThreadFacts(host: Host, outbox: string, { agent, ledger, facts }: SessionSnapshot): number[] {
  return Object.keys(ledger?.cursors ?? {}).flatMap((path) => {
    const { threadId, firstRowAt = 0 } = catchError(() => readSessionMetadata(agent, path)) ?? {};
    if (!threadId || threadId === ledger?.id) return [];
    const key = getSessionKey(agent.name, threadId);
    const entry = readOutboxEntry(host, outbox, key);
    if (!entry) return [];
    // CodeMie's checkpoint has the number of sent facts, and OTLP's has their latest time.
    const { facts: factCount, at: latestAt = Infinity } = getCheckpoint(entry);
    if (factCount === undefined && latestAt === Infinity) return [];
    // A retracted fact keeps only its time. One before `firstRowAt` is a copy of the parent's.
    const sentTimes = new Set(readLedger(host, key)?.facts.slice(0, factCount).map(([, , at]) => at));
    return facts.flatMap(([, id, at]) => sentTimes.has(at) && at >= firstRowAt && at <= latestAt ? id : []);
  });
}

/** Returns `ledger` with the facts in `ids` marked as counting in another session. */
export function excludeFacts(ledger: Ledger, ids: number[] = []): Ledger {
  return { ...ledger, copies: [...ledger.copies ?? [], ...ids] };
}
