import type { AppContext } from "../core/agent/registry.ts";
import { readCurrentUsage, type SessionUsage } from "../core/services/session_usage.ts";
import { catchError } from "../core/system/fs.ts";
import type { Host } from "../core/system/host.ts";
import { loadDecompressor } from "../core/transcripts/transcript_file.ts";
import { toCount, toObject, toText } from "../core/util/json.ts";
import { print, readPayload } from "./io.ts";
import { formatStatusLine } from "./view/status.ts";

/**
 * Prints the line of the session `requestedId`, or else of the one in the agent's payload on stdin. `app` may lack
 * agents: all are loaded unless it finds the session, and that has no new rows.
 */
export async function printStatusline(app: AppContext, requestedId?: string): Promise<void> {
  const { session_id, transcript_path, cost } = toObject(await readPayload().catch(() => undefined));
  const id = requestedId ?? (typeof session_id === "string" ? session_id : undefined);
  const transcript = id && id === session_id ? toText(transcript_path) : undefined;
  const usage = transcript && catchError(() => readCurrentUsage(app, id)) || await loadUsage(app, id, transcript);
  print(usage ? formatStatusLine(usage, toCount(toObject(cost).total_cost_usd)) : "Debrief: no session yet");
}

async function loadUsage(host: Host, id?: string, transcript?: string): Promise<SessionUsage | undefined> {
  const { refreshSessionUsage } = await import("../core/services/refresh_usage.ts");
  const app = (await import("../hooks/registry.ts")).createAppContext(host);
  for (const agent of app.agents) await agent.preload?.(app);
  // A running session's transcript is uncompressed.
  if (!transcript) await loadDecompressor();
  return await refreshSessionUsage(app, id, transcript).catch(() => undefined);
}
