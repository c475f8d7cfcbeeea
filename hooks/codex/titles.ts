import { join } from "@std/path";
import { createCursor } from "../../core/agent/transcript_source.ts";
import { ignoreNotFound } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { readJsonlEntries, type RowFormat } from "../../core/transcripts/jsonl_reader.ts";
import { getCodexHome } from "./paths.ts";

const INDEX_ROW_SCHEMA = { id: "string", thread_name: "string" } as const;

/** Returns the titles by session id. Codex appends a row to one index file for each rename, not to the rollout. */
export function readSessionTitles(host: Host): Map<string, string> {
  const titles = new Map<string, string>();
  const format: RowFormat<typeof INDEX_ROW_SCHEMA> = {
    schema: INDEX_ROW_SCHEMA,
    parseRow({ id, thread_name: title }) {
      if (title.trim()) titles.set(id, title.trim());
    },
  };
  const path = join(getCodexHome(host), "session_index.jsonl");
  ignoreNotFound(() => readJsonlEntries(path, createCursor(), format, () => {}));
  return titles;
}
