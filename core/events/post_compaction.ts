import type { Effect } from "../agent/event.ts";
import { formatHandover } from "../compaction/handover.ts";
import { countPendingReviews } from "../rules/inbox.ts";
import { migrateSessionText } from "../services/redaction_upgrade.ts";
import { refreshSession, restoreHandoverTurns } from "../services/refresh_session.ts";
import { tryOrLog } from "../store/log.ts";
import type { HookContext } from "./context.ts";
import { buildRuleEffects, recordStartEvent } from "./session_start.ts";

/** Handles the event that follows a compaction. */
export async function handleCompacted(context: HookContext): Promise<Effect[]> {
  const { host, agent, session, settings } = context;
  if (!recordStartEvent(context, buildRuleEffects(context))) return [];
  await refreshSession(host, agent, session, settings);
  return await restoreContext(context);
}

/** Returns whether the transcript shows a compaction after the last `precompact` event. */
export async function hasCompactionFinished({ host, agent, event, session, settings }: HookContext): Promise<boolean> {
  const { precompact: startedAt = 0, stop: stoppedAt = 0 } = session.lastEventAt;
  await refreshSession(host, agent, session, settings);
  // A prompt that was queued during the compaction is sent before the agent has written the compaction's row.
  if (session.context.compacted < startedAt && event.kind === "prompt" && stoppedAt < startedAt) {
    await new Promise((resolve) => setTimeout(resolve, agent.transcripts.writeDelayMs));
    await refreshSession(host, agent, session, settings);
  }
  return session.context.compacted >= startedAt;
}

/** Returns the rules and the handover for a context that was just compacted. */
export async function restoreContext(context: HookContext): Promise<Effect[]> {
  await migrateSessionText(context.host, context.session);
  const handover = await handlePostCompaction(context);
  return [...buildRuleEffects(context, handover), ...handover];
}

/** Returns the handover, and enqueues the compaction reminder if there is something to review. */
async function handlePostCompaction({ host, agent, session, settings }: HookContext): Promise<Effect[]> {
  const { mode = settings["reflect.mode"], reflection } = session.pendingCompaction ?? {};
  if (mode !== "log-only") await restoreHandoverTurns(host, agent, session);
  const text = mode === "log-only" ? undefined : formatHandover(session, agent.hooks);
  delete session.pendingCompaction;
  session.handover = text;
  session.handoverOldestAt = Math.min(host.now(), ...session.handoverTurns?.turns.map(({ at }) => at) ?? []);
  session.changedFiles = [];
  for (const quote of session.quotes) quote.isHandedOver = true;
  // The transcript records the compaction only later, and a stale size would fire the context trigger.
  session.context.tokens = 0;
  const { reminderQueue } = session;
  reminderQueue.pending = reminderQueue.pending.filter(({ reason }) => reason !== "context");
  if (mode !== "log-only" && tryOrLog(host, () => countPendingReviews(host, session.root))) {
    reminderQueue.pending.push({ reason: "compaction", reflection });
  }
  return text ? [{ kind: "model_context", text }] : [];
}
