import { createTransientCursor, type Cursor } from "../../core/agent/transcript_source.ts";
import { openTranscriptFile } from "../../core/transcripts/transcript_file.ts";

/** Claude Code appends the title again as a transcript grows, so that it stays within this distance of the end. */
const TAIL_BYTES = 64 << 10;

/** Returns a cursor near the end of the JSONL file at `path`. The reader skips the partial line at which it points. */
export function createTailCursor(path: string): Cursor {
  const file = openTranscriptFile(path);
  try {
    return createTransientCursor(Math.max(0, (file.size ?? 0) - TAIL_BYTES));
  } finally {
    file.close();
  }
}
