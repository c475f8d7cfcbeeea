import { createCursor, type TranscriptSource } from "../agent/transcript_source.ts";
import { getTypedTurn } from "./detector.ts";
import { extractQuote } from "./quote.ts";
import { findTypedSentences } from "./sentences.ts";
import type { UnredactedSignal } from "./signal.ts";

/**
 * Returns `signal` with its quote. If its turn was in an earlier read, the text is read again from the transcript at
 * `location`; the result is undefined if the turn is no longer there.
 */
export function restoreQuote(
  { unquotedSentence, ...signal }: UnredactedSignal,
  transcripts: TranscriptSource,
  location: string,
): UnredactedSignal | undefined {
  if (!unquotedSentence) return signal;
  let restored: UnredactedSignal | undefined;
  transcripts.readEntries(location, createCursor(), (entry) => {
    const turn = getTypedTurn(entry);
    if (turn?.id !== signal.id) return false;
    restored = { ...signal, ...extractQuote(turn.text, findTypedSentences(turn.text), unquotedSentence) };
    return true;
  });
  return restored;
}
