import type { Effect } from "../agent/event.ts";
import { createCursor } from "../agent/transcript_source.ts";
import { isAutoReflectEnabled } from "../config/auto_reflect.ts";
import { canAutoTrigger, isTreatedAsAttended } from "../config/policy.ts";
import { getUserConfigPath } from "../config/user_config.ts";
import { dequeueNotices } from "../projects/notices.ts";
import { formatRulesForModel } from "../rules/delivery.ts";
import { describePendingItems, openInbox } from "../rules/inbox.ts";
import { takeMergeNotice } from "../services/merge_notice.ts";
import { refreshSession } from "../services/refresh_session.ts";
import { isDuplicateResponse, recordResponse } from "../sessions/lifecycle.ts";
import { requeueUnconfirmed } from "../sessions/reminder_queue.ts";
import { getSessionKey } from "../sessions/state.ts";
import { openDailyQuota } from "../store/daily_quota.ts";
import { logMessage, tryOrLog } from "../store/log.ts";
import { isPresent } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import type { HookContext } from "./context.ts";

/** Returns the rules and the notices for a new or resumed session. */
export async function handleSessionStart(context: HookContext): Promise<Effect[]> {
  const { host, agent, event, session, settings } = context;
  const rules = buildRuleEffects(context);
  if (!recordStartEvent(context, rules)) return [];
  logMessage(host, `[SessionStart] session=${session.id} agent=${agent.name} source=${event.cause} cwd=${event.cwd}`);
  context.jobs.push({ kind: "sweep", key: getSessionKey(agent.name, session.id) });
  // Only the response of an asynchronous hook can be lost.
  if (session.reminderQueue.unconfirmed && session.transcript && !agent.hooks.isSynchronous) {
    await refreshSession(host, agent, session, settings);
    requeueUnconfirmed(session.reminderQueue);
  }
  return [...rules, ...await buildStartupNotices(context)];
}

/** Returns the rules for a subagent's context, unless it already has them. */
export function handleSubagentStart(context: HookContext): Effect[] {
  const rules = buildRuleEffects(context);
  return recordStartEvent(context, rules) && !hasInheritedRules(context, rules) ? rules : [];
}

/** Returns the user's rules for a new or compacted context, within the size that `otherEffects` leave. */
export function buildRuleEffects({ host, agent, session }: HookContext, otherEffects: Effect[] = []): Effect[] {
  const otherContext = otherEffects.map(({ text }) => text).join("\n\n");
  const text = tryOrLog(host, () => formatRulesForModel(host, agent, session, otherContext));
  return text ? [{ kind: "model_context", text }] : [];
}

/** Returns whether a new subagent's own transcript shows that it inherited `rules` with its parent's context. */
function hasInheritedRules({ host, agent, event, session }: HookContext, [rules]: Effect[]): boolean {
  const { kind, transcript } = event;
  if (!rules || kind !== "subagent_start" || !transcript || transcript === (session.transcript ?? transcript)) {
    return false;
  }
  let isInherited = false;
  tryOrLog(host, () =>
    agent.transcripts.readEntries(transcript, createCursor(), (entry) => {
      return isInherited ||= entry.kind === "hook_context" && entry.readText().includes(rules.text);
    }));
  return isInherited;
}

/** Records a start event that delivers `rules`. Returns false if another install of the hooks has just handled it. */
export function recordStartEvent({ host, event, session }: HookContext, rules: Effect[]): boolean {
  const response = `${event.kind} ${event.cause} ${event.subagentId} ${rules[0]?.text}`;
  const isDuplicate = isDuplicateResponse(host, session, response);
  recordResponse(host, session, response);
  return !isDuplicate;
}

async function isSyncPaused(host: Host, root: string): Promise<boolean> {
  // Most users have no config, and their hooks load no sync module.
  if (!isPresent(getUserConfigPath(host))) return false;
  return (await import("../sync/status.ts")).getSyncStatus(host, root).state === "paused";
}

/**
 * Returns the user notices for a session start: those that the worker enqueued, a paused sync and, once a day, the
 * reflection status.
 */
async function buildStartupNotices({ host, agent, event, session, settings }: HookContext): Promise<Effect[]> {
  if (!isTreatedAsAttended(session, settings) || !agent.hooks.supportsEffect(event, "user_notice")) return [];
  const lines = tryOrLog(host, () => dequeueNotices(host, session.root)) ?? [];
  lines.push(...tryOrLog(host, () => takeMergeNotice(host, session.root)) ?? []);
  if (await isSyncPaused(host, session.root)) {
    lines.push("Debrief: sync is paused, because the server rejected your credentials. Run `debrief setup` to resume.");
  }
  const quota = openDailyQuota(host, "reflect notice", 1);
  if (canAutoTrigger(session, settings) && tryOrLog(host, quota.hasRemaining)) {
    const pendingItems = tryOrLog(host, () => describePendingItems(openInbox(host, session.root).read()));
    const statusParts = [
      await isAutoReflectEnabled(host) && "auto-reflect is on",
      pendingItems && `${pendingItems} to review with ${agent.formatSkillCommand("reflect", host.env)}`,
    ].filter(Boolean);
    if (statusParts.length && tryOrLog(host, quota.tryConsume)) lines.push(`Debrief: ${statusParts.join("; ")}.`);
  }
  return lines.map((text) => ({ kind: "user_notice", text }));
}
