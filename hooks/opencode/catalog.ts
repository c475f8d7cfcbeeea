// The catalog caches each database's session headers in the store, so an unchanged database needs no query.
import * as v from "valibot";
import { readDocument } from "../../core/store/document.ts";
import { getStorePath } from "../../core/store/layout.ts";
import { tryOrLog } from "../../core/store/log.ts";
import { catchError, type ErrorHandler, writePrivateFile } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { isObject } from "../../core/util/json.ts";
import { queryHeaders, type SessionHeader } from "./queries.ts";
import { getDatabaseStamp } from "./sqlite.ts";

const Catalog = v.object({
  databases: v.record(v.string(), v.object({ stamp: v.string(), headers: v.array(v.custom<SessionHeader>(isObject)) })),
});

/** Lists the sessions in `database`. If the query fails, calls `onError` and returns those that were last listed. */
export function listSessionHeaders(host: Host, database: string, onError?: ErrorHandler): SessionHeader[] {
  const stamp = getDatabaseStamp(database);
  if (!stamp) return [];
  const path = getStorePath(host, "catalog", "opencode");
  const databases = catchError(() => readDocument(path, { schema: Catalog }))?.databases ?? {};
  const stored = databases[database];
  if (stored?.stamp === stamp) return stored.headers;
  const headers = catchError(() => queryHeaders(host, database), onError);
  if (!headers) return stored?.headers ?? [];
  databases[database] = { stamp, headers };
  tryOrLog(host, () => writePrivateFile(path, JSON.stringify({ version: 1, databases })));
  return headers;
}
