// Each query starts a process, so a reader reuses headers, and reads ahead when it detects a scan.
import type { ErrorHandler } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { MINUTE_MS } from "../../core/util/time.ts";
import { listSessionHeaders } from "./catalog.ts";
import { queryHeaders, querySessions, type SessionHeader, type StartTimes, type StoredSession } from "./queries.ts";
import { getDatabaseStamp } from "./sqlite.ts";

/** These bound the memory of one query, and its text, because a Windows environment variable holds 32,767 characters. */
const PAGE_LIMITS = { messages: 4000, sessions: 200 };
/** A session that changed more recently may be running, so it is not read ahead. */
const MIN_IDLE_MS = 10 * MINUTE_MS;
const MAX_UNLISTED_SESSIONS = 2;

export interface DatabaseReader {
  listSessionIds(onError: ErrorHandler): string[];
  /** Returns the header as of the last listing, or as of the first request if that listing lacks it. */
  getHeader(sessionId: string): SessionHeader | undefined;
  readSession(sessionId: string, startTimes?: StartTimes): StoredSession | undefined;
}

/** Partitions `headers` into pages, and returns the ids in each session's page. */
function assignPages(headers: SessionHeader[]): Map<string, string[]> {
  let page: string[] = [];
  let totalCount = 0;
  return new Map(headers.map(({ id, messageCount }) => {
    totalCount += messageCount;
    if (totalCount > PAGE_LIMITS.messages || page.length >= PAGE_LIMITS.sessions) {
      [page, totalCount] = [[], messageCount];
    }
    page.push(id);
    return [id, page];
  }));
}

export function createDatabaseReader(host: Host, database: string): DatabaseReader {
  let headers = new Map<string, SessionHeader>();
  /** The stamp of the database at the last listing. */
  let listedStamp: string | undefined;
  let pages: Map<string, string[]> | undefined;
  let lastSessionId = "";
  let prefetched = new Map<string, StoredSession>();

  function listSessionIds(onError?: ErrorHandler): string[] {
    listedStamp = getDatabaseStamp(database);
    headers = new Map(listSessionHeaders(host, database, onError).map((header) => [header.id, header]));
    pages = undefined;
    prefetched.clear();
    return [...headers.keys()];
  }

  return {
    listSessionIds,

    getHeader(sessionId) {
      // A process that ingests a partition of the history receives its locations from another.
      if (!listedStamp && headers.size > MAX_UNLISTED_SESSIONS) listSessionIds();
      if (headers.has(sessionId)) return headers.get(sessionId);
      const stamp = getDatabaseStamp(database);
      const [header] = stamp && stamp !== listedStamp ? queryHeaders(host, database, [sessionId]) : [];
      if (header) headers.set(sessionId, header);
      return header;
    },

    readSession(sessionId, startTimes) {
      if (!getDatabaseStamp(database)) return undefined;
      pages ??= assignPages([...headers.values()].filter(({ modifiedAt }) => host.now() - modifiedAt > MIN_IDLE_MS));
      const page = listedStamp ? pages.get(sessionId) : undefined;
      if (page?.includes(lastSessionId) && lastSessionId !== sessionId && !prefetched.has(sessionId)) {
        prefetched = new Map(querySessions(host, database, page).map((session) => [session.header.id, session]));
      }
      if (page) lastSessionId = sessionId;
      return prefetched.get(sessionId) ?? querySessions(host, database, [sessionId], startTimes)[0];
    },
  };
}
