// A ledger has no text, so the text of its facts is read from the session's transcripts.
import type { TranscriptEntry } from "../agent/entry.ts";
import { createCursor } from "../agent/transcript_source.ts";
import { collectError } from "../history/errors.ts";
import { getFactId } from "../history/ledger_writer.ts";
import { locateProject } from "../projects/location.ts";
import type { Host } from "../system/host.ts";
import { shortenPath } from "../system/safe_paths.ts";
import { canCreateCommit, type Commit, findCommits } from "./commits.ts";
import type { SessionSource } from "./session_source.ts";

/** Unredacted text by fact id. */
export interface FactText {
  /** The text of a prompt, the command line of a shell call, or the path of a changed file. */
  texts: Map<number, string>;
  commits: Map<number, Commit[]>;
  /** One message for each transcript that cannot be read. */
  errors: string[];
}

export function readFactText(host: Host, source: SessionSource): FactText {
  const { texts, commits, errors }: FactText = { texts: new Map(), commits: new Map(), errors: [] };
  let checkout: string | undefined;
  const visit = (entry: TranscriptEntry): void => {
    switch (entry.kind) {
      case "metadata":
        if (entry.metadata.cwd) checkout ??= locateProject(host, entry.metadata.cwd).checkout;
        break;
      case "prompt":
        texts.set(getFactId(entry), entry.text);
        break;
      case "file":
        if (entry.action !== "read") texts.set(getFactId(entry), shortenPath(checkout, entry.path));
        break;
      case "call": {
        const { command } = entry.readInput();
        if (command) texts.set(getFactId(entry), command);
        break;
      }
      case "result": {
        const id = getFactId(entry);
        const command = texts.get(id);
        if (!command || !canCreateCommit(command)) break;
        commits.set(id, findCommits(command, { output: entry.readOutput(), isSuccess: entry.outcome === "ok" }));
      }
    }
  };
  for (const path of source.listPaths()) {
    collectError(errors, path, () => source.readEntries(path, createCursor(), visit));
  }
  return { texts, commits, errors };
}
