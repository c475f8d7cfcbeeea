// Upgrades of stored documents. Each runs when its document is read, and is never changed after a release.
import { isObject, type JsonObject, toArray, toObject } from "../util/json.ts";

/** Renames the keys of `value` in place, if it is an object. `newNames` maps each old name to its new name. */
function renameFields(value: unknown, newNames: Record<string, string>): void {
  if (!isObject(value)) return;
  for (const [oldName, newName] of Object.entries(newNames)) {
    if (!(oldName in value)) continue;
    value[newName] = value[oldName];
    delete value[oldName];
  }
}

function migrateCursorV1(cursor: unknown): void {
  renameFields(cursor, { anchor: "fingerprint", carry: "parserState", skipped: "skippedLineCount" });
}

function migrateConversationV1(conversation: unknown): void {
  renameFields(conversation, {
    doubts: "possibleCorrectionCount",
    recent: "recentPromptHashes",
    claimed: "agentClaimedDone",
    stopped: "wasInterrupted",
  });
}

export function migrateSessionV1(session: JsonObject): void {
  migrateCursorV1(session.cursor);
  migrateConversationV1(session.talk);
  renameFields(session.mailbox, { waiting: "pending", sent: "unconfirmed" });
  renameFields(session.answered, { what: "hash" });
  for (const quote of toArray(session.quotes)) renameFields(quote, { handed: "isHandedOver" });
  const { pending, unreported } = toObject(session.prompts);
  for (const prompt of [...toArray(pending), ...toArray(unreported)]) {
    renameFields(prompt, { words: "textHash", turn: "turnHash" });
  }
  renameFields(session, {
    heard: "lastEventAt",
    talk: "conversation",
    mailbox: "reminderQueue",
    answered: "lastResponse",
    changed: "changedFiles",
    fired: "firedTriggers",
    compacting: "pendingCompaction",
    started: "startedAt",
    forked: "forkedAt",
    checkpoint: "checkpointAt",
  });
}

export function migrateLedgerV1(ledger: JsonObject): void {
  Object.values(toObject(ledger.cursors)).forEach(migrateCursorV1);
  migrateConversationV1(ledger.talk);
  renameFields(ledger, { talk: "conversation", opened: "firstRowAt", born: "fileCreatedAt", tally: "reportedUsage" });
}

/** Version 2 only adds fields with defaults. A reader of version 1 would deliver disabled rules and drop the checks. */
export function migrateRulesV1(): void {}
