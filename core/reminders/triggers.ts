import { canAutoTrigger } from "../config/policy.ts";
import type { Settings } from "../config/settings.ts";
import { countPrompts } from "../sessions/prompt_counter.ts";
import type { Session } from "../sessions/state.ts";
import type { Trigger } from "../sessions/trigger.ts";
import { listFrictionCauses } from "../signals/friction.ts";
import { isConfidentRuleOrCorrection, type Signal } from "../signals/signal.ts";

/** Returns the prompt count at which the next reminder is due, or undefined if there is none. */
export function getNextReminderCount(session: Session, settings: Settings): number | undefined {
  const interval = settings["feedback.min_messages"];
  const reminderCount = Math.floor(session.firedTriggers.messages / interval);
  return canAutoTrigger(session, settings) && (!reminderCount || settings["feedback.repeat"])
    ? (reminderCount + 1) * interval
    : undefined;
}

/**
 * Returns the triggers that are due for `session` and its `signals`. `getCompactionThreshold` is called only if the
 * result depends on it.
 */
export function evaluateTriggers(
  session: Session,
  settings: Settings,
  signals: Signal[],
  getCompactionThreshold: () => number | undefined,
): Trigger[] {
  if (!canAutoTrigger(session, settings)) return [];
  const { firedTriggers, context } = session;
  const dueTriggers: Trigger[] = [];

  const count = countPrompts(session.prompts);
  if (count >= (getNextReminderCount(session, settings) ?? Infinity)) dueTriggers.push({ reason: "messages", count });

  const causes = settings["reflect.friction"] && !firedTriggers.friction
    ? listFrictionCauses(session.conversation)
    : [];
  if (causes.length) dueTriggers.push({ reason: "friction", causes });

  const thresholdPercent = settings["reflect.context_percent"];
  const hasSignalsSinceCompaction = signals.some((signal) =>
    isConfidentRuleOrCorrection(signal) && signal.at >= context.compacted
  );
  if (thresholdPercent && hasSignalsSinceCompaction && firedTriggers.context !== context.compacted) {
    const percent = 100 * context.tokens / (getCompactionThreshold() ?? Infinity);
    if (percent >= thresholdPercent) {
      dueTriggers.push({ reason: "context", percent: Math.min(100, Math.floor(percent)) });
    }
  }
  return dueTriggers;
}

/** Records `triggers` as fired, so that they are not due again. */
export function markFired({ firedTriggers, context }: Session, triggers: Trigger[]): void {
  for (const trigger of triggers) {
    if (trigger.reason === "messages") firedTriggers.messages = trigger.count;
    else if (trigger.reason === "friction") firedTriggers.friction = true;
    else if (trigger.reason === "context") firedTriggers.context = context.compacted;
  }
}
