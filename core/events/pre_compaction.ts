import type { Effect } from "../agent/event.ts";
import { formatSummaryInstructions } from "../compaction/handover.ts";
import { writeReflection } from "../compaction/reflection_file.ts";
import { isAutoReflectEnabled } from "../config/auto_reflect.ts";
import { canAutoTrigger, isTreatedAsAttended } from "../config/policy.ts";
import { migrateSessionText } from "../services/redaction_upgrade.ts";
import { restoreHandoverTurns } from "../services/refresh_session.ts";
import { isDuplicateResponse, recordResponse } from "../sessions/lifecycle.ts";
import { getSessionKey } from "../sessions/state.ts";
import { appendLog, getCompactionLogPath, tryOrLog } from "../store/log.ts";
import type { HookContext } from "./context.ts";

/** Logs an imminent compaction, saves the signals that it would discard, and returns instructions for its summary. */
export async function handlePreCompaction(
  { host, agent, event, session, settings, jobs }: HookContext,
): Promise<Effect[]> {
  const mode = settings["reflect.mode"];
  const line = `session=${session.id} trigger=${event.cause ?? "unknown"} mode=${mode}`;
  tryOrLog(host, () => appendLog(host, getCompactionLogPath(host), line));
  if (settings["reflect.backup"]) jobs.push({ kind: "backup", key: getSessionKey(agent.name, session.id) });
  session.pendingCompaction = { mode };
  if (mode === "log-only") return [];

  await migrateSessionText(host, session);
  if (mode === "auto" && isTreatedAsAttended(session, settings) && await isAutoReflectEnabled(host)) {
    session.pendingCompaction.reflection = tryOrLog(host, () => writeReflection(host, session));
  }
  await restoreHandoverTurns(host, agent, session);
  let text = formatSummaryInstructions(session, event.instructions);
  // Without a session id, no later event can deliver the reminder.
  if (event.sessionId === undefined && canAutoTrigger(session, settings)) {
    const command = agent.formatSkillCommand("reflect", host.env);
    text = `The context is about to be compacted. Offer ${command} to keep corrections as rules.`;
  }
  if (!text) return [];
  const response = `${mode} ${event.cause} ${text}`;
  const isDuplicate = isDuplicateResponse(host, session, response);
  recordResponse(host, session, response);
  return isDuplicate ? [] : [{ kind: "summary_instructions", text }];
}
