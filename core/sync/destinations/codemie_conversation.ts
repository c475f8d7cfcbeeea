// Builds CodeMie conversation records. Turn indexes come from the ledger's prompts, so they are stable when a
// transcript is truncated, and a fork omits its copied turns. Tool input and output contain code and are never sent.
import type { Fact } from "../../history/ledger.ts";
import { isFailure } from "../../history/summary.ts";
import { redact } from "../../privacy/redact.ts";
import { hashText } from "../../util/hash.ts";
import type { JsonObject } from "../../util/json.ts";
import { createRecordId } from "../destination.ts";
import { getBaseline, type SyncCheckpoint, type SyncRecord } from "../outbox.ts";
import { computeMetrics, type SessionSnapshot } from "../snapshot.ts";
import type { SessionMessage } from "./codemie_messages.ts";

/** Returns a record for each turn that consent covers and that has changed since `checkpoint`. */
export async function buildTurnRecords(
  snapshot: SessionSnapshot,
  messages: SessionMessage[],
  checkpoint: SyncCheckpoint,
  canSendTextAt: (timestamp: number) => boolean,
): Promise<SyncRecord[]> {
  const promptTimes = snapshot.facts.flatMap(([kind, , at]) => kind === "prompt" ? at : []).sort((a, b) => a - b);
  const getTurnIndex = (at: number): number => promptTimes.findLastIndex((start) => start <= at);
  const factsByTurn = Map.groupBy(snapshot.facts, ([, , at]) => getTurnIndex(at));
  const messagesByTurn = Map.groupBy(messages, ({ at }) => getTurnIndex(at));
  const path = `/v1/conversations/${encodeURIComponent(snapshot.id.toWellFormed())}/history`;

  const records: SyncRecord[] = [];
  for (const [index, said] of promptTimes.entries()) {
    const joinText = (kind: SessionMessage["kind"]): string =>
      (messagesByTurn.get(index) ?? []).flatMap((message) => message.kind === kind ? message.text : []).join("\n\n")
        .toWellFormed();
    const prompt = joinText("prompt");
    const response = joinText("assistant_text");
    const turnStats = buildTurnStats(said, factsByTurn.get(index) ?? []);
    const historyIndex = getBaseline(checkpoint, "turns") + index;
    const slot = `turn-${historyIndex}`;
    const marks = { [slot]: hashText(JSON.stringify([prompt, response, turnStats])) };
    if (!prompt || !canSendTextAt(said) || marks[slot] === checkpoint[slot]) continue;
    const body = [
      { role: "User", history_index: historyIndex, date: new Date(said).toISOString(), message: await redact(prompt) },
      { role: "Assistant", history_index: historyIndex, message: await redact(response), ...turnStats },
    ];
    records.push({ id: createRecordId(snapshot, slot, marks), slot, path, body, marks, said });
  }
  return records;
}

function buildTurnStats(start: number, facts: Fact[]): JsonObject {
  const { input, output, cache_write, cache_read } = computeMetrics(facts);
  const end = facts.reduce((end, [, , at]) => Math.max(end, at), start);
  return {
    date: new Date(end).toISOString(),
    response_time: (end - start) / 1000,
    input_tokens: input,
    output_tokens: output,
    cache_creation_input_tokens: cache_write,
    cache_read_input_tokens: cache_read,
    thoughts: facts.filter((fact) => fact[0] === "call").map(([, id, , tool, outcome]) => (
      { id: id.toString(16), author_name: tool, input_text: "", message: outcome, error: isFailure(outcome) }
    )),
  };
}
