import * as v from "valibot";
import type { AppContext } from "../agent/registry.ts";
import { readUserConfig } from "../config/user_config.ts";
import type { HistoryIndex } from "../history/index_file.ts";
import { getStorePath, listKeys } from "../store/layout.ts";
import { tryOrLog, tryOrLogAsync } from "../store/log.ts";
import { removePath } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { BooleanSchema } from "../util/schema.ts";
import { createSourceFactory } from "./session_source.ts";

export const SearchConfig = v.strictObject({ keep_text: v.optional(BooleanSchema, false) });

/** Returns whether the user's config keeps search text after its transcript is deleted. Throws if it is invalid. */
export function shouldKeepSearchText(host: Host): boolean {
  return readUserConfig(host, "search", SearchConfig)?.keep_text ?? false;
}

/** Deletes the search text of each session that has no transcript in `history`. */
export function deleteOrphanedSearchText(host: Host, history: HistoryIndex): void {
  const keysWithTranscript = new Set(history.transcripts.map(([, , , , key]) => key));
  for (const key of tryOrLog(host, () => listKeys(host, "searchText")) ?? []) {
    if (!keysWithTranscript.has(key)) tryOrLog(host, () => removePath(getStorePath(host, "searchText", key)));
  }
}

/** Deletes orphaned search text or, if the user keeps it, updates every session's before its transcript is deleted. */
export async function maintainSearchText(app: AppContext, history: HistoryIndex): Promise<void> {
  if (!shouldKeepSearchText(app)) return deleteOrphanedSearchText(app, history);
  const { loadSearchText } = await import("./text_file.ts");
  for (
    const source of history.sessions.filter(({ buckets }) => buckets.length).map(createSourceFactory(app, history))
  ) {
    await tryOrLogAsync(app, () => loadSearchText(app, source, { keepsText: true }));
  }
}
