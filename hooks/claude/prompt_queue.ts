// A message typed during a turn is enqueued. Then it is dequeued and becomes a user row, or the user takes it back
// (`popAll`), or it is removed and joins the running turn. Current versions record the last case in an attachment. Older
// ones have its text only in the `enqueue` row.
import type { EmitEntry, RowRange, RowStore } from "../../core/transcripts/jsonl_reader.ts";
import { type JsonObject, toObject, toText } from "../../core/util/json.ts";
import { isSlashCommand } from "../common/claude_protocol.ts";
import { extractTypedText } from "./user_text.ts";

interface QueueContext {
  state: JsonObject;
  rows: RowStore;
  emit: EmitEntry;
}

function getRanges(state: JsonObject, key: "queuedRows" | "removedRows"): RowRange[] {
  const ranges = state[key];
  return Array.isArray(ranges) ? ranges : state[key] = [];
}

function readQueuedText({ content }: JsonObject): string {
  return Array.isArray(content)
    ? content.flatMap((block) => toText(toObject(block).text) || []).join("\n")
    : toText(content);
}

export function parseQueueOperation({ state, rows }: QueueContext, operation: string): void {
  const queuedRows = getRanges(state, "queuedRows");
  if (operation === "enqueue") queuedRows.push(rows.getRange());
  else if (operation === "popAll") queuedRows.length = 0;
  else if (operation === "dequeue") {
    queuedRows.shift();
    state.hasDequeued = true;
  } else if (operation === "remove") {
    const text = readQueuedText(rows.readRow(rows.getRange()));
    const index = text ? queuedRows.findIndex((range) => readQueuedText(rows.readRow(range)) === text) : 0;
    if (index >= 0) getRanges(state, "removedRows").push(...queuedRows.splice(index, 1));
  }
}

/** Forgets the removed messages, because this version writes an attachment for each. */
export function discardRemovedPrompts({ state }: QueueContext): void {
  state.removedRows = [];
}

/** Updates the queue for a user row with the typed `text`. */
export function recordUserPrompt(
  { state, rows }: QueueContext,
  text: string,
  { startsTurn }: { startsTurn: boolean },
): void {
  state.removedRows = getRanges(state, "removedRows").filter((range) =>
    readQueuedText(rows.readRow(range)).trim() !== text
  );
  if (!startsTurn) return;
  // A prompt that bypassed the queue proves that it is empty. The client may have exited with messages in it.
  if (!state.hasDequeued) state.queuedRows = [];
  state.hasDequeued = false;
}

/** Emits the removed messages that no other row has recorded. Call it when the model has answered them. */
export function emitRemovedPrompts({ state, rows, emit }: QueueContext): void {
  const removedRows = getRanges(state, "removedRows");
  if (!removedRows.length) return;
  for (const range of removedRows.splice(0)) {
    const row = rows.readRow(range);
    const timestamp = toText(row.timestamp);
    const text = extractTypedText(readQueuedText(row));
    if (text && !isSlashCommand(text)) {
      emit({ kind: "prompt", id: `queued ${timestamp}`, at: Date.parse(timestamp) || 0, text });
    }
  }
}
