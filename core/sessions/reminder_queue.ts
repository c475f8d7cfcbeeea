import * as v from "valibot";
import { deduplicateBy } from "../util/arrays.ts";
import { Trigger } from "./trigger.ts";

/** Triggers are `pending` until an event can deliver them, then `unconfirmed` until the transcript has the reminder. */
export const ReminderQueue = v.object({
  pending: v.array(Trigger),
  unconfirmed: v.optional(v.object({ text: v.string(), triggers: v.array(Trigger) })),
});
export type ReminderQueue = v.InferOutput<typeof ReminderQueue>;

/** Drains the pending triggers into one reminder, formatted from the newest trigger of each reason. */
export function dequeueReminder(queue: ReminderQueue, formatText: (triggers: Trigger[]) => string): string | undefined {
  const triggers = deduplicateBy(queue.pending.splice(0), ({ reason }) => reason);
  if (!triggers.length) return undefined;
  queue.unconfirmed = { text: formatText(triggers), triggers };
  return queue.unconfirmed.text;
}

/** Clears the unconfirmed reminder if `hookContext`, which the model received, contains it. */
export function confirmDelivery(queue: ReminderQueue, hookContext: string): void {
  if (queue.unconfirmed && hookContext.includes(queue.unconfirmed.text)) delete queue.unconfirmed;
}

/** Requeues the triggers of a reminder that the model never received, as when the agent exited first. */
export function requeueUnconfirmed(queue: ReminderQueue): void {
  queue.pending.unshift(...queue.unconfirmed?.triggers ?? []);
  delete queue.unconfirmed;
}
