import { redact } from "../privacy/redact.ts";
import { toObject } from "../util/json.ts";
import type { SyncRecord } from "./outbox.ts";

/** Returns the body of `record`, with its messages redacted if it is a turn of a conversation. */
export async function redactRecordBody({ body, said }: SyncRecord): Promise<unknown> {
  if (said === undefined || !Array.isArray(body)) return body;
  return await Promise.all(
    body.map(toObject).map(async (entry) =>
      typeof entry.message === "string" ? { ...entry, message: await redact(entry.message) } : entry
    ),
  );
}
