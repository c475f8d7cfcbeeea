import type { TranscriptEntry } from "../../core/agent/entry.ts";

const SUBAGENT_ENTRY_KINDS = new Set(["reply", "call", "result", "file", "working_directory"]);

/** Returns whether `entry` of a machine-started thread counts for its parent: its work does, its conversation does not. */
export function isSubagentWork(entry: TranscriptEntry): boolean {
  return SUBAGENT_ENTRY_KINDS.has(entry.kind);
}
