import type { TranscriptEntry } from "../agent/entry.ts";
import { createCursor, type Cursor, type EntryVisitor } from "../agent/transcript_source.ts";
import { catchError } from "../system/fs.ts";
import { type JsonObject, toObject } from "../util/json.ts";
import { computeFingerprint, matchesFingerprint } from "./fingerprint.ts";
import { bindSchema, type BoundSchema, type ObjectSchema, type ObjectView } from "./row_view.ts";
import { TAG_INVALID, TAG_OBJECT } from "./scanner/protocol.ts";
import { Scanner } from "./scanner/scanner.ts";
import { openTranscriptFile, type TranscriptFile } from "./transcript_file.ts";

/** A longer line is skipped and counted. The model APIs reject requests of half this size. */
export const MAX_LINE_BYTES = 64 << 20;
/** Some visitors need only the first rows, so chunks start small and grow fourfold to the default size or a line's. */
const FIRST_CHUNK_BYTES = 16 << 10;
const DEFAULT_CHUNK_BYTES = 256 << 10;
const NEWLINE = 0x0a;

/** Passes an entry to the visitor at once, while the views that its lazy members read are still valid. */
export type EmitEntry = (entry: TranscriptEntry) => void;

export type RowRange = [offset: number, byteCount: number];

/** Lets a parser return to an earlier row, because its stored state must not hold the user's text. */
export interface RowStore {
  /** Returns the range of the row that is being parsed. */
  getRange(): RowRange;
  readRow(range: RowRange): JsonObject;
}

/** The fields that an agent's rows have, and the function that converts a row to entries. */
export interface RowFormat<Schema extends ObjectSchema> {
  schema: Schema;
  /** `state` is stored with the cursor, and carries values from row to row. */
  parseRow(row: ObjectView<Schema>, state: JsonObject, emit: EmitEntry, rows: RowStore): void;
}

interface ScannerContext {
  scanner: Scanner;
  schemas: Map<ObjectSchema, BoundSchema<unknown>>;
}

/** One scanner serves file after file. A read that starts inside another's visitor creates its own. */
let idleContext: ScannerContext | undefined;

/**
 * Visits the entries that `path` has gained since `cursor`, and advances the cursor. A truncated or replaced file is
 * read from its start, so visitors must deduplicate entries by id. An incomplete last line is left for the next read.
 * `visit` returns true to stop reading.
 */
export function readJsonlEntries<Schema extends ObjectSchema>(
  path: string,
  cursor: Cursor,
  format: RowFormat<Schema>,
  visit: EntryVisitor,
): void {
  const file = openTranscriptFile(path);
  let context: ScannerContext | undefined;
  try {
    if (!cursor.isTransient && !matchesFingerprint(file, cursor)) Object.assign(cursor, createCursor());
    const startOffset = cursor.offset;
    if (startOffset === file.size) return;
    context = idleContext ?? { scanner: new Scanner(), schemas: new Map() };
    idleContext = undefined;
    readChunks(file, cursor, context, format, visit);
    if (!cursor.isTransient && cursor.offset !== startOffset) {
      cursor.fingerprint = computeFingerprint(file, cursor.offset);
    }
  } finally {
    idleContext = context ?? idleContext;
    file.close();
  }
}

function readChunks<Schema extends ObjectSchema>(
  file: TranscriptFile,
  cursor: Cursor,
  { scanner, schemas }: ScannerContext,
  { schema, parseRow }: RowFormat<Schema>,
  visit: EntryVisitor,
): void {
  if (!schemas.has(schema)) schemas.set(schema, bindSchema(scanner, schema));
  const { node, readSlot } = schemas.get(schema) as BoundSchema<Schema>;
  let isDone = false;
  const emit: EmitEntry = (entry) => void (isDone ||= visit(entry) === true);
  // The range of the current line within its chunk.
  let consumedBytes = 0;
  let lineEnd = 0;
  const rows: RowStore = {
    getRange: () => [cursor.offset + consumedBytes, lineEnd - consumedBytes],
    readRow([offset, byteCount]) {
      const bytes = new Uint8Array(byteCount);
      file.readAt(offset, bytes);
      return toObject(catchError(() => JSON.parse(new TextDecoder().decode(bytes))));
    },
  };

  for (let chunkBytes = FIRST_CHUNK_BYTES; !isDone;) {
    const buffer = scanner.getInputBuffer(Math.max(chunkBytes, DEFAULT_CHUNK_BYTES)).subarray(0, chunkBytes);
    const byteCount = file.readAt(cursor.offset, buffer);
    const isLastChunk = byteCount < chunkBytes;
    consumedBytes = 0;
    for (let line = scanner.scanLines(node, byteCount); line && !isDone; line = scanner.getNext(line)) {
      const tag = scanner.getTag(line);
      lineEnd = scanner.getLineEnd(line);
      // A line without a newline is complete only if it ends the file and is valid.
      if (lineEnd === byteCount && (!isLastChunk || tag === TAG_INVALID)) {
        isDone = isLastChunk;
        break;
      }
      if (tag === TAG_OBJECT) parseRow(readSlot(line), cursor.parserState, emit, rows);
      else if (tag === TAG_INVALID) cursor.skippedLineCount++;
      consumedBytes = Math.min(lineEnd + 1, byteCount);
    }
    cursor.offset += consumedBytes;
    if (isDone || isLastChunk && consumedBytes === byteCount) break;
    if (consumedBytes > 0 && chunkBytes >= DEFAULT_CHUNK_BYTES) continue;
    if (chunkBytes < MAX_LINE_BYTES) chunkBytes *= 4;
    else isDone = !skipLine(file, cursor, buffer);
  }
}

/** Advances the cursor past its line. Returns false if the line has no newline yet. */
function skipLine(file: TranscriptFile, cursor: Cursor, buffer: Uint8Array): boolean {
  for (let offset = cursor.offset, byteCount; (byteCount = file.readAt(offset, buffer)); offset += byteCount) {
    const lineEnd = buffer.subarray(0, byteCount).indexOf(NEWLINE);
    if (lineEnd < 0) continue;
    cursor.offset = offset + lineEnd + 1;
    cursor.skippedLineCount++;
    return true;
  }
  return false;
}

/** Returns false if the file at `path` was truncated or replaced, so that the next read does not continue at `cursor`. */
export function isCursorValid(path: string, cursor: Cursor): boolean {
  const file = openTranscriptFile(path);
  try {
    return matchesFingerprint(file, cursor);
  } finally {
    file.close();
  }
}
