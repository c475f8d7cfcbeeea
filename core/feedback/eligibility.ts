import { canAutoTrigger } from "../config/policy.ts";
import type { Settings } from "../config/settings.ts";
import { HOUR_MS } from "../util/time.ts";

/** Returns whether an ended session with `promptCount` prompts and a duration of `wallMs` gets automatic feedback. */
export function qualifiesForFeedback(
  session: { attended?: boolean },
  settings: Settings,
  promptCount: number,
  wallMs: number,
): boolean {
  return canAutoTrigger(session, settings) && promptCount >= settings["feedback.min_messages"] &&
    wallMs >= settings["feedback.min_duration_hours"] * HOUR_MS;
}
