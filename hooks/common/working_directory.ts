import type { JsonObject } from "../../core/util/json.ts";
import type { EmitEntry } from "../../core/transcripts/jsonl_reader.ts";

/** Stores `path` in `state.cwd` and emits it, unless it is empty or already there. */
export function updateWorkingDirectory(path: string, state: JsonObject, emit: EmitEntry): void {
  if (!path || path === state.cwd) return;
  state.cwd = path;
  emit({ kind: "working_directory", path });
}
