import { basename } from "@std/path";
import type { EntryVisitor, TranscriptSource } from "../agent/transcript_source.ts";
import { catchError, type ErrorHandler, statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { listJsonlFiles, readExtraDirectories, resolveExtraDirectory } from "./discovery.ts";
import { isCursorValid, readJsonlEntries, type RowFormat } from "./jsonl_reader.ts";
import type { ObjectSchema } from "./row_view.ts";
import { COMPRESSED_SUFFIX } from "./transcript_file.ts";

/** Every agent has the time of a row in this field. */
type TimestampedSchema = ObjectSchema & { timestamp: "time" };

export interface JsonlFormat<Schema extends TimestampedSchema> {
  /** The key of the agent's extra directories in the user config. */
  agentName: string;
  /** The directories in the agent's home that hold transcripts. An extra directory may be such a home. */
  subdirectoryNames: string[];
  /** The directories that hold the agent's transcripts, at any depth. */
  getDirectories(host: Host, onError: ErrorHandler): string[];
  /** Returns the id of the session that the file at `path` belongs to, if the path determines it. */
  getSessionId?(path: string): string | undefined;
  /** Returns the directory that holds the subagent transcripts of the session at `path`. */
  getSubagentDir?(path: string): string;
  /** Wraps `visit`, for an agent whose entries depend on the path of their file. */
  wrapVisitor?(path: string, visit: EntryVisitor): EntryVisitor;
  readSessionTitles?: TranscriptSource["readSessionTitles"];
  rowFormat: RowFormat<Schema>;
  parserRevision?: number;
  streamedWriteDelayMs?: number;
}

/** Creates the transcript source of an agent that writes JSONL files. A location is a file's path. */
export function createJsonlSource<Schema extends TimestampedSchema>(format: JsonlFormat<Schema>): TranscriptSource {
  const { rowFormat } = format;
  function listDirectories(host: Host, onError: ErrorHandler): string[] {
    const extraPaths = catchError(() => readExtraDirectories(host)[format.agentName], onError) ?? [];
    const extraDirectories = extraPaths.flatMap((path) =>
      catchError(() => resolveExtraDirectory(host, path, format.subdirectoryNames), onError) ?? []
    );
    return [...new Set([...format.getDirectories(host, onError), ...extraDirectories])];
  }
  return {
    parserRevision: format.parserRevision,
    streamedWriteDelayMs: format.streamedWriteDelayMs,
    listDirectories,
    listTranscripts: (host, onError) => listJsonlFiles(listDirectories(host, onError), onError),
    listSubagentTranscripts(path, onError) {
      const directory = format.getSubagentDir?.(path);
      return directory ? listJsonlFiles([directory], onError) : [];
    },
    getTranscriptInfo(path) {
      const info = statIfExists(path) ?? statIfExists(path + COMPRESSED_SUFFIX);
      return info && { size: info.size, modifiedAt: info.mtime?.getTime() ?? 0, createdAt: info.birthtime?.getTime() };
    },
    getSessionId: (path, recordedId) => format.getSessionId?.(path) || recordedId || basename(path, ".jsonl"),
    readSessionTitles: format.readSessionTitles,
    isCursorValid,
    readEntries(path, cursor, visit, onRow) {
      const parseRow: typeof rowFormat.parseRow = (row, state, emit, rows) => {
        onRow?.((row as { timestamp: number }).timestamp);
        rowFormat.parseRow(row, state, emit, rows);
      };
      readJsonlEntries(
        path,
        cursor,
        onRow ? { ...rowFormat, parseRow } : rowFormat,
        format.wrapVisitor?.(path, visit) ?? visit,
      );
    },
  };
}
