// Writes the tombstones that `core/sessions/purged.ts` reads.
import { createCursor } from "../agent/transcript_source.ts";
import { getTombstonePath, hashEntry, TOMBSTONE_FORMAT } from "../sessions/purged.ts";
import { NewerVersionError, readDocument, serializeDocument } from "../store/document.ts";
import {
  catchError,
  type ErrorHandler,
  ignoreNotFound,
  OWNER_ONLY_MODE,
  statIfExists,
  writeEmpty,
  writeFileDurably,
} from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import type { ProjectTranscript } from "./transcripts.ts";

/**
 * Adds every entry of `transcripts` to the tombstone of the project at `root`. Returns false if only its time was
 * set, because a transcript is unreadable, the disk is full or its version is newer. Throws if that fails too.
 */
export function writeTombstone(
  host: Host,
  root: string,
  transcripts: ProjectTranscript[],
  onError: ErrorHandler,
): boolean {
  const tombstonePath = getTombstonePath(host, root);
  let isNewerVersion = false;
  const previous = catchError(
    () => readDocument(tombstonePath, TOMBSTONE_FORMAT),
    (error) => isNewerVersion = error instanceof NewerVersionError,
  );
  const [entries, copies] = [new Set(previous?.entries), new Set(previous?.copies)];
  let latestAt = Math.max(host.now(), Number(statIfExists(tombstonePath)?.mtime ?? 0));
  let isComplete = true;
  for (const { agent, path } of transcripts) {
    let openedAt: number | undefined;
    const collectHashes = (): void =>
      agent.transcripts.readEntries(path, createCursor(), (entry) => {
        if (entry.kind === "metadata") openedAt ??= entry.metadata.firstRowAt;
        if (!("id" in entry) || entry.kind === "assistant_text") return;
        (entry.at < (openedAt ?? 0) ? copies : entries).add(hashEntry(entry));
        latestAt = Math.max(latestAt, entry.at);
      });
    catchError(() => ignoreNotFound(collectHashes), (error) => {
      isComplete = false;
      onError(error);
    });
  }
  const text = serializeDocument(TOMBSTONE_FORMAT, { ...previous, entries: [...entries], copies: [...copies] });
  // A newer tombstone keeps its content. Like an empty one, it covers every entry up to its modification time.
  if (isNewerVersion) isComplete = false;
  if (isComplete) catchError(() => writeFileDurably(tombstonePath, text, OWNER_ONLY_MODE), () => isComplete = false);
  if (!isComplete && !isNewerVersion) writeEmpty(tombstonePath);
  // A file system may round the time down to a second, which must not expose the newest entries.
  const modifiedAt = new Date(isComplete ? latestAt + 2000 : latestAt);
  Deno.utimeSync(tombstonePath, modifiedAt, modifiedAt);
  return isComplete;
}
