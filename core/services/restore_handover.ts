import type { AgentAdapter } from "../agent/adapter.ts";
import type { EntryVisitor } from "../agent/transcript_source.ts";
import { appendHandoverTurns, type HandoverInput, parseResumedTurns } from "../compaction/handover_turns.ts";
import { skipPurgedEntries } from "../sessions/purged.ts";
import type { HandoverTurns, Session } from "../sessions/state.ts";
import { loadCuesOrDefault } from "../signals/custom_cues.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { scanTurns } from "./scan_signals.ts";

/**
 * Builds the handover turns of `session` from its whole transcript, or from its stored quotes if that is unreadable.
 * `onEntry` receives every entry of the transcript.
 */
export function readHandoverTurns(
  host: Host,
  agent: AgentAdapter,
  { transcript, root, quotes }: Session,
  onEntry?: EntryVisitor,
): Promise<HandoverTurns> {
  const transcripts = skipPurgedEntries(host, root, agent.transcripts);
  const resumedTurns: HandoverInput[] = [];
  const turns = tryOrLog(host, () => {
    if (!transcript || !transcripts.getTranscriptInfo(transcript)) return undefined;
    return scanTurns(transcripts, transcript, loadCuesOrDefault(host), (entry) => {
      if (entry.kind === "resumed_history") resumedTurns.push(...parseResumedTurns(entry));
      onEntry?.(entry);
    });
  }) ?? quotes.map((signal) => ({ id: signal.id, at: signal.at, text: signal.quote, score: 0.5, signal }));
  return appendHandoverTurns({ turns: [], omittedCount: 0 }, [...resumedTurns, ...turns]);
}
