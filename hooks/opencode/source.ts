import { dirname, join } from "@std/path";
import * as v from "valibot";
import type { Cursor, EntryVisitor, TranscriptSource } from "../../core/agent/transcript_source.ts";
import { catchError, type ErrorHandler, statIfExists } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { readExtraDirectories, resolveExtraDirectory } from "../../core/transcripts/discovery.ts";
import { toObject } from "../../core/util/json.ts";
import { createDatabaseReader, type DatabaseReader } from "./database_reader.ts";
import { DATABASE_NAME, formatLocation, getDatabasePath, getDataDirectory, parseLocation } from "./paths.ts";
import { type Message, queryTitles, type StartTimes, type StoredSession } from "./queries.ts";
import { listMessageEntries } from "./transcript.ts";

/** OpenCode writes a user message before its parts, which are complete after this interval. */
const PART_WRITE_MS = 2000;

/** The creation time and id of each thread's last message that was read. A revert deletes rows, so a count is unusable. */
const Positions = v.fallback(v.record(v.string(), v.tuple([v.number(), v.string()])), () => ({}));

function listDatabases(host: Host, onError: ErrorHandler): string[] {
  const extraDirectories = catchError(() => readExtraDirectories(host).opencode, onError)
    ?.flatMap((path) => catchError(() => resolveExtraDirectory(host, path, []), onError) ?? []);
  const directories = [getDataDirectory(host), ...extraDirectories ?? []];
  return [...new Set([getDatabasePath(host) ?? [], directories.map((path) => join(path, DATABASE_NAME))].flat())];
}

/** Visits the messages after `cursor`. It stays before a message that may still change, which is then read again. */
export function readMessages(session: StoredSession, cursor: Cursor, visit: EntryVisitor, now: number): void {
  const positions = cursor.parserState.positions = v.parse(Positions, cursor.parserState.positions);
  const lastMessages = new Map(session.messages.map((message) => [message.threadId, message]));
  const lastReplies = new Map(
    session.messages.filter(({ info }) => info.role === "assistant").map((message) => [message.threadId, message]),
  );
  // A reply that a killed process left incomplete is final once another one follows it.
  const isFinal = (message: Message): boolean =>
    message.info.role === "assistant"
      ? Boolean(toObject(message.info.time).completed) || message !== lastReplies.get(message.threadId)
      : message !== lastMessages.get(message.threadId) || Math.abs(now - message.createdAt) > PART_WRITE_MS;

  const runningThreads = new Set<string>();
  for (const message of session.messages) {
    const { id, threadId, createdAt } = message;
    const [lastTime = 0, lastId = ""] = positions[threadId] ?? [];
    if (runningThreads.has(threadId) || createdAt < lastTime || createdAt === lastTime && id <= lastId) continue;
    const isRunning = !isFinal(message);
    if (isRunning) runningThreads.add(threadId);
    else {
      positions[threadId] = [createdAt, id];
      cursor.offset++;
    }
    if (listMessageEntries(session, message, { isRunning }).some((entry) => visit(entry))) return;
  }
}

/** Creates the source of the sessions in OpenCode's SQLite databases. */
export function createDatabaseSource(): TranscriptSource {
  let currentHost: Host | undefined;
  const readers = new Map<string, DatabaseReader>();

  function setHost(host: Host): void {
    if (host.env !== currentHost?.env) readers.clear();
    currentHost = host;
  }

  function requireHost(): Host {
    if (!currentHost) throw new Error("Cannot read OpenCode's sessions: expected a call to setHost first");
    return currentHost;
  }

  function getReader(database: string): DatabaseReader {
    const reader = readers.get(database) ?? createDatabaseReader(requireHost(), database);
    readers.set(database, reader);
    return reader;
  }

  function withReader<T>(location: string, read: (reader: DatabaseReader, sessionId: string) => T): T | undefined {
    const parsed = parseLocation(location);
    return parsed && read(getReader(parsed.database), parsed.sessionId);
  }

  const getHeader = (location: string): ReturnType<DatabaseReader["getHeader"]> =>
    withReader(location, (reader, id) => reader.getHeader(id));
  const readSession = (location: string, startTimes?: StartTimes): StoredSession | undefined =>
    withReader(location, (reader, id) => reader.readSession(id, startTimes));

  return {
    setHost,
    canReplaceRows: true,
    listDirectories: (host, onError) => [...new Set(listDatabases(host, onError).map((path) => dirname(path)))],
    listTranscripts(host, onError) {
      setHost(host);
      return listDatabases(host, onError).flatMap((database) =>
        catchError(() => getReader(database).listSessionIds(onError), onError)
          ?.map((id) => formatLocation(database, id)) ?? []
      );
    },
    listSubagentTranscripts: () => [],
    getSessionId: (location, recordedId) => recordedId ?? parseLocation(location)?.sessionId ?? "",
    readSessionTitles: (host) =>
      new Map(listDatabases(host, () => {}).filter(statIfExists).flatMap((database) => queryTitles(host, database))),
    isCursorValid: () => true,
    getTranscriptInfo(location) {
      const header = getHeader(location);
      return header && { size: header.messageCount, modifiedAt: header.modifiedAt, createdAt: header.createdAt };
    },
    exportRows(location) {
      const { header, title, messages = [] } = readSession(location) ?? {};
      return [{ ...header, title }, ...messages].map((row) => `${JSON.stringify(row)}\n`).join("");
    },
    readEntries(location, cursor, visit) {
      // A caller that needs only the header ends the read before the messages are queried.
      const header = cursor.offset ? undefined : getHeader(location);
      if (header) {
        const { id, directory: cwd, version: agentVersion, isAttended: attended, createdAt: firstRowAt } = header;
        if (visit({ kind: "metadata", metadata: { id, cwd, agentVersion, attended, firstRowAt } })) return;
        if (visit({ kind: "working_directory", path: cwd })) return;
      }
      const positions = Object.entries(v.parse(Positions, cursor.parserState.positions));
      const session = readSession(location, Object.fromEntries(positions.map(([id, [at]]) => [id, at])));
      if (!session || session.title && visit({ kind: "metadata", metadata: { title: session.title } })) return;
      readMessages(session, cursor, visit, requireHost().now());
    },
  };
}
