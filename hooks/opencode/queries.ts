// These queries read only the tables `session`, `message` and `part`. Others hold the user's credentials.
import type { Host } from "../../core/system/host.ts";
import { type JsonObject, toCount, toObject, toText } from "../../core/util/json.ts";
import { queryDatabase } from "./sqlite.ts";

/** A top-level session. `messageCount` and `modifiedAt` include its subagents. It has none of the user's text. */
export interface SessionHeader {
  id: string;
  directory: string;
  version: string;
  isAttended: boolean;
  createdAt: number;
  modifiedAt: number;
  messageCount: number;
}

export interface Message {
  id: string;
  /** The id of the session, or of one of its subagents. */
  threadId: string;
  createdAt: number;
  info: JsonObject;
  parts: JsonObject[];
}

export interface StoredSession {
  header: SessionHeader;
  title: string;
  /** Oldest first, without those that a fork copied. */
  messages: Message[];
}

/** For each thread, the time before which a message is returned without its parts. */
export type StartTimes = Record<string, number>;

const formatLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/**
 * Defines `thread`, which maps each session to its top-level one. With `sessionIds`, it has only the trees that contain
 * them. A session whose parent is deleted is top-level.
 */
function defineThreads(sessionIds?: string[]): string {
  const seedFilter = sessionIds ? `WHERE id IN (${sessionIds.map(formatLiteral)})` : "";
  return `WITH RECURSIVE ancestor(id, parent_id) AS (
    SELECT id, parent_id FROM session ${seedFilter}
    UNION SELECT s.id, s.parent_id FROM ancestor a JOIN session s ON s.id = a.parent_id
  ), thread(id, root, since) AS (
    SELECT s.id, s.id, s.time_created FROM ancestor a JOIN session s ON s.id = a.id
    WHERE NOT EXISTS (SELECT 1 FROM session WHERE id = s.parent_id)
    UNION SELECT s.id, t.root, s.time_created FROM thread t JOIN session s ON s.parent_id = t.id
  )`;
}

/** A fork copies its parent's messages under new ids, and they keep their times. */
const OWN_MESSAGES = "message m ON m.session_id = t.id AND m.time_created >= t.since";

/** `opencode run` denies the tool with which the model asks the user a question. */
const SELECT_HEADERS = `SELECT json_object(
  'id', s.id, 'directory', s.directory, 'version', s.version, 'title', s.title, 'createdAt', s.time_created,
  'modifiedAt', max(s.time_updated, ifnull(max(m.time_updated), 0)), 'messageCount', count(m.id),
  'isHeadless', s.permission LIKE '%"question","pattern":"*","action":"deny"%'
) FROM thread t JOIN session s ON s.id = t.root LEFT JOIN ${OWN_MESSAGES} GROUP BY s.id ORDER BY s.id`;

const SELECT_MESSAGES = `SELECT json_object(
  'id', m.id, 'root', t.root, 'threadId', t.id, 'createdAt', m.time_created,
  'info', json_remove(m.data, '$.summary.diffs', '$.system', '$.error.data')
) FROM thread t CROSS JOIN ${OWN_MESSAGES} WHERE json_valid(m.data) ORDER BY m.time_created, m.id`;

/** These fields repeat a tool's output, or hold whole files. */
const UNUSED_PART_FIELDS = [
  "attachments",
  ...["output", "preview", "display", "diagnostics", "diff"].map((name) => `metadata.${name}`),
  ...["before", "after", "patch"].map((name) => `metadata.filediff.${name}`),
].map((path) => `'$.state.${path}'`);

const selectParts = (startTimes: StartTimes): string =>
  `SELECT json_set(json_remove(p.data, ${UNUSED_PART_FIELDS}), '$.messageID', m.id)
  FROM thread t CROSS JOIN ${OWN_MESSAGES} CROSS JOIN part p ON p.message_id = m.id
  WHERE m.time_created >= ifnull(${formatLiteral(JSON.stringify(startTimes))} ->> ('$."' || t.id || '"'), 0)
    AND CASE WHEN json_valid(p.data) THEN p.data ->> 'type' IN ('text', 'tool', 'compaction') END ORDER BY p.id`;

function parseHeader(row: JsonObject): SessionHeader {
  return {
    id: toText(row.id),
    directory: toText(row.directory),
    version: toText(row.version),
    isAttended: !row.isHeadless,
    createdAt: toCount(row.createdAt),
    modifiedAt: toCount(row.modifiedAt),
    messageCount: toCount(row.messageCount),
  };
}

/** OpenCode stores a placeholder until the model has generated a title. */
function parseTitle({ title }: JsonObject): string {
  return /^New session - \d{4}-\d\d-\d\dT/.test(toText(title)) ? "" : toText(title);
}

function queryRows(host: Host, database: string, queries: string[]): JsonObject[][] {
  return queryDatabase(host, database, queries).map((rows) => rows.map(toObject));
}

/** Returns the headers of the sessions that contain `sessionIds`, or of all sessions, sorted by id. */
export function queryHeaders(host: Host, database: string, sessionIds?: string[]): SessionHeader[] {
  return queryRows(host, database, [`${defineThreads(sessionIds)} ${SELECT_HEADERS}`]).flat().map(parseHeader);
}

export function queryTitles(host: Host, database: string): [sessionId: string, title: string][] {
  return queryRows(host, database, ["SELECT json_object('id', id, 'title', title) FROM session"]).flat()
    .filter(parseTitle).map((row) => [toText(row.id), parseTitle(row)]);
}

/** Returns the top-level sessions that are, or contain, those with `sessionIds`. */
export function querySessions(
  host: Host,
  database: string,
  sessionIds: string[],
  startTimes: StartTimes = {},
): StoredSession[] {
  const queries = [SELECT_HEADERS, SELECT_MESSAGES, selectParts(startTimes)].map((sql) =>
    `${defineThreads(sessionIds)} ${sql}`
  );
  const [headers = [], messages = [], parts = []] = queryRows(host, database, queries);
  const messagesByRoot = Map.groupBy(messages, ({ root }) => root);
  const partsByMessage = Map.groupBy(parts, ({ messageID }) => messageID);
  return headers.map((row) => ({
    header: parseHeader(row),
    title: parseTitle(row),
    messages: (messagesByRoot.get(row.id) ?? []).map(({ id, threadId, createdAt, info }) => ({
      id: toText(id),
      threadId: toText(threadId),
      createdAt: toCount(createdAt),
      info: toObject(info),
      parts: partsByMessage.get(id) ?? [],
    })),
  }));
}
