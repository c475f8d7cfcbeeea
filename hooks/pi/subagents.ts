// The pi-subagents extension stores each child session below a directory that is named after the parent's file.
import type { Subagent } from "../../core/agent/entry.ts";
import type { EntryVisitor } from "../../core/agent/transcript_source.ts";
import { listJsonlFiles } from "../../core/transcripts/discovery.ts";
import { isSubagentWork } from "../common/subagent_entries.ts";

const CHILD_PATH = /[/\\]\d{4}-\d\d-\d\dT[\d-]+Z_([^/\\]+)[/\\](.+)/;

export function getParentSessionId(path: string): string | undefined {
  return CHILD_PATH.exec(path)?.[1];
}

export function getSubagentDirectory(path: string): string {
  return path.replace(/\.jsonl$/, "");
}

/** Wraps `visit` so that each reply of a child session counts once, as a subagent's. */
export function attributeSubagentEntries(path: string, visit: EntryVisitor): EntryVisitor {
  const [, parentId, relativePath = ""] = CHILD_PATH.exec(path) ?? [];
  const subagent: Subagent = { id: relativePath };
  let hasChildSessions: boolean | undefined;
  return (entry) => {
    // The extension's tool results repeat the total usage of the child sessions.
    if (entry.kind === "reply" && entry.subagent?.name?.startsWith("subagent")) {
      if ((hasChildSessions ??= listJsonlFiles([getSubagentDirectory(path)]).length > 0)) return;
    }
    if (!parentId) return visit(entry);
    if (entry.kind === "reply") return visit({ ...entry, isAuxiliary: true, subagent });
    if (entry.kind === "metadata" && entry.metadata.id) {
      return visit({ kind: "metadata", metadata: { ...entry.metadata, id: parentId, threadId: entry.metadata.id } });
    }
    return isSubagentWork(entry) && visit(entry);
  };
}
