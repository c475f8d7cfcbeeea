// The implementation of `feedback add`, which the `/debrief` skill runs.
import type { Host } from "../system/host.ts";
import { formatLocalDay } from "../util/time.ts";
import { listSentences, parseExperience } from "./experience.ts";
import { findPrivacyViolations } from "./privacy_check.ts";
import { type PendingFeedback, prepareFeedback, saveSessionFeedback } from "./save.ts";
import { mergePainPoints } from "./session_feedback.ts";
import type { FeedbackSession } from "./session_stats.ts";

/** Saves the submission `data` in today's file. Throws and writes nothing if it is invalid or fails a privacy check. */
export async function addFeedback(
  host: Host,
  feedbackSession: FeedbackSession,
  data: unknown,
): Promise<PendingFeedback> {
  const today = formatLocalDay(host.now());
  const pending = prepareFeedback(host, feedbackSession, today);
  const experience = parseExperience(data, mergePainPoints(pending.day.parts));
  const violations = await findPrivacyViolations(host, feedbackSession, pending, experience, "agent");
  const reasons = listSentences(experience).filter(([, text]) => violations.has(text))
    .map(([field, text]) => `${field}: ${violations.get(text)}`);
  if (!reasons.length) return saveSessionFeedback(host, feedbackSession, today, () => ({ by: "agent", experience }));
  const hint =
    "Nothing was written. Rewrite these sentences in general terms, then pass the whole submission to `feedback add` again.";
  throw new Error(["Cannot save the feedback: it contains project details:", ...reasons, hint].join("\n"));
}
