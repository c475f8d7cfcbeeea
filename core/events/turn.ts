import { getCompactionThreshold } from "../reminders/compaction_threshold.ts";
import { describeTrigger } from "../reminders/message.ts";
import { evaluateTriggers, markFired } from "../reminders/triggers.ts";
import { refreshSession } from "../services/refresh_session.ts";
import { formatShortId } from "../sessions/lookup.ts";
import { recordHookPrompt } from "../sessions/prompt_counter.ts";
import { getSessionKey } from "../sessions/state.ts";
import type { Trigger } from "../sessions/trigger.ts";
import { openDailyQuota } from "../store/daily_quota.ts";
import { logMessage, tryOrLog } from "../store/log.ts";
import { MINUTE_MS } from "../util/time.ts";
import type { HookContext } from "./context.ts";

const CHECKPOINT_INTERVAL_MS = 15 * MINUTE_MS;
const MAX_FRICTION_REMINDERS_PER_DAY = 3;

export async function handleTurn({ host, agent, event, session, settings, jobs }: HookContext): Promise<void> {
  const { transcript, prompts } = session;
  await refreshSession(host, agent, session, settings);
  if (event.prompt) recordHookPrompt(prompts, event.prompt);
  // This is not a failure: an agent creates the transcript after the first prompt, and for some sessions never.
  if (
    transcript && prompts.pending.length < 2 && !tryOrLog(host, () => agent.transcripts.getTranscriptInfo(transcript))
  ) {
    logMessage(host, `[NoTranscript] session=${session.id}: while ${transcript} is missing, only prompts are counted`);
  }
  if (event.kind === "stop" && Math.abs(host.now() - session.checkpointAt) > CHECKPOINT_INTERVAL_MS) {
    session.checkpointAt = host.now();
    jobs.push({ kind: "checkpoint", key: getSessionKey(agent.name, session.id) });
  }
}

export function enqueueDueTriggers({ host, agent, event, session, settings }: HookContext): void {
  const getThreshold = (): number | undefined =>
    tryOrLog(host, () => getCompactionThreshold({ ...host, cwd: event.cwd || host.cwd }, agent, session.context));
  const dueTriggers = evaluateTriggers(session, settings, session.quotes, getThreshold);
  markFired(session, dueTriggers);
  const allowedTriggers = dueTriggers.filter(({ reason }) =>
    reason !== "friction" || tryOrLog(host, openDailyQuota(host, "friction", MAX_FRICTION_REMINDERS_PER_DAY).tryConsume)
  );
  session.reminderQueue.pending.push(...allowedTriggers);
}

/** Formats one reminder for all `triggers`: under 60 words, with one command and the setting that disables it. */
export function formatReminder({ host, agent, session, settings }: HookContext, triggers: Trigger[]): string {
  // The feedback skill ends by offering the reflect skill, so it covers both.
  const [skill, purpose] = triggers.some(({ reason }) => reason === "messages")
    ? [settings["feedback.skill"], "to record feedback on the tools"]
    : ["reflect", "to keep corrections as rules"];
  return `Debrief: session ${formatShortId(session.id)} ${triggers.map(describeTrigger).join(" and ")}. ` +
    `Finish the user's request, then offer ${agent.formatSkillCommand(skill, host.env)} in one sentence, ${purpose}. ` +
    `Don't run it unasked. Off switch: set feedback.enabled to false in .claude/settings.local.json.`;
}
