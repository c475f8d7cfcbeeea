import type { Host } from "../system/host.ts";
import { DAY_MS } from "../util/time.ts";
import type { Settings } from "./settings.ts";

/** Returns the timestamp before which quotes expire, or 0 if retention is unlimited. */
export function getQuoteCutoff(host: Host, settings: Settings): number {
  const days = settings["feedback.retention_days"];
  return days ? host.now() - days * DAY_MS : 0;
}

/** Returns whether `session` is attended, or `feedback.unattended` treats it as attended. */
export function isTreatedAsAttended(session: { attended?: boolean }, settings: Settings): boolean {
  return session.attended !== false || settings["feedback.unattended"];
}

/** Returns whether reminders and automatic feedback are enabled for `session`. */
export function canAutoTrigger(session: { attended?: boolean }, settings: Settings): boolean {
  return settings["feedback.enabled"] && settings["feedback.auto_trigger"] && isTreatedAsAttended(session, settings);
}

/** Returns whether the state of `session` keeps its handover turns, as it does while a compaction can use them. */
export function needsHandoverTurns(session: { ended?: object }, settings: Settings): boolean {
  return !session.ended && settings["reflect.mode"] !== "log-only";
}
