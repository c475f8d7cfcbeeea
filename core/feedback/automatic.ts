import { relative } from "@std/path";
import { loadSettings, loadUserSettings } from "../config/settings.ts";
import { getLocalRoot } from "../projects/location.ts";
import { enqueueNotice } from "../projects/notices.ts";
import { getSessionKey } from "../sessions/state.ts";
import { tryOrLog } from "../store/log.ts";
import { statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { sanitizeLine } from "../util/text.ts";
import { formatLocalDay } from "../util/time.ts";
import { enqueueReflection } from "./background_queue.ts";
import { qualifiesForFeedback } from "./eligibility.ts";
import { getFeedbackFile } from "./paths.ts";
import { saveSessionFeedback } from "./save.ts";
import { computeSessionStats, type FeedbackSession } from "./session_stats.ts";

/** Writes the statistics of an ended session to the file for the day of its last activity, if the session qualifies. */
export function writeAutomaticFeedback(host: Host, feedbackSession: FeedbackSession): void {
  const { session } = feedbackSession;
  const root = getLocalRoot(session);
  const { settings } = loadSettings(host, root);
  const { facts, lastAt } = computeSessionStats(feedbackSession);
  if (!qualifiesForFeedback(session, settings, facts.prompts, facts.wall_ms) || !statIfExists(root)) return;
  // An invalid path is permanent, so it is only logged. An invalid file can be repaired, so that error propagates and
  // the job is retried.
  if (!tryOrLog(host, () => getFeedbackFile(root, settings, formatLocalDay(lastAt)))) return;

  const { path, day, storedPart, part } = saveSessionFeedback(host, feedbackSession, formatLocalDay(lastAt));
  if (storedPart?.until === part.until) return;
  const notice = `Debrief: feedback on an earlier session is in ${sanitizeLine(relative(root, path))}. ` +
    "To turn this off, set feedback.auto_trigger to false in .claude/settings.local.json.";
  enqueueNotice(host, session.root, "feedback", notice);
  if (part.by === "agent" || !isModelCallAllowed(host, feedbackSession)) return;
  tryOrLog(host, () => enqueueReflection(host, getSessionKey(session.agent, session.id), day.date));
}

/** Returns whether the session qualifies both with and without the shared settings, which can only prevent a call. */
export function isModelCallAllowed(host: Host, feedbackSession: FeedbackSession): boolean {
  const { session } = feedbackSession;
  const { prompts, wall_ms } = computeSessionStats(feedbackSession).facts;
  return [loadSettings(host, getLocalRoot(session)).settings, loadUserSettings(host, getLocalRoot(session))]
    .every((settings) => qualifiesForFeedback(session, settings, prompts, wall_ms));
}
