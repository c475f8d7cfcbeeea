import { createCursor } from "../../agent/transcript_source.ts";
import { ignoreNotFound } from "../../system/fs.ts";
import type { SessionSnapshot } from "../snapshot.ts";

/** A prompt, an assistant message, or a change of git branch. */
export interface SessionMessage {
  kind: "prompt" | "assistant_text" | "branch";
  at: number;
  text: string;
}

/** Reads the text that a ledger omits from the session's existing transcripts, in chronological order. */
export function readMessages({ transcripts, ledger }: SessionSnapshot): SessionMessage[] {
  // Deduplicate, because a moved transcript can be listed twice and a row can be repeated.
  const messages = new Map<string, SessionMessage>();
  for (const path of Object.keys(ledger?.cursors ?? {})) {
    const fileMessages: SessionMessage[] = [];
    let hasPrompt = false;
    let branch: string | undefined;
    ignoreNotFound(() =>
      transcripts.readEntries(path, createCursor(), (entry) => {
        if (entry.kind === "metadata") branch = entry.metadata.branch;
        if (!("at" in entry)) return;
        if (branch) fileMessages.push({ kind: "branch", at: entry.at, text: branch });
        branch = undefined;
        hasPrompt ||= entry.kind === "prompt";
        // Text before the first prompt answers a prompt that was purged.
        if (entry.kind === "prompt" || entry.kind === "assistant_text" && hasPrompt) {
          fileMessages.push({
            kind: entry.kind,
            at: entry.at,
            text: entry.kind === "prompt" ? entry.text : entry.readText(),
          });
        }
      })
    );
    // A subagent's file has no prompt, and may be on a different branch.
    if (!hasPrompt) continue;
    for (const message of fileMessages) messages.set(`${message.kind} ${message.at} ${message.text}`, message);
  }
  return [...messages.values()].sort((a, b) => a.at - b.at);
}
