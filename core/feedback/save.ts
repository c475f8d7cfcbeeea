import { loadSettings } from "../config/settings.ts";
import { findLocalProject } from "../projects/discovery.ts";
import { getLocalRoot } from "../projects/location.ts";
import { getSessionKey } from "../sessions/state.ts";
import { getLockName, withLock } from "../store/lock.ts";
import { tryOrLog } from "../store/log.ts";
import { readText, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { sumBy } from "../util/arrays.ts";
import { hashTextToHex } from "../util/hash.ts";
import { DAY_MS, formatLocalDay } from "../util/time.ts";
import { type DailyFeedback, formatDailyFeedback, readDailyFeedback } from "./daily_file.ts";
import { getFeedbackFile, hideFeedbackFromGit, listFeedbackFiles } from "./paths.ts";
import type { SessionFeedback } from "./session_feedback.ts";
import { computeSessionStats, type FeedbackSession } from "./session_stats.ts";

/** A daily file, and the up-to-date feedback of one session that is to be saved in it. */
export interface PendingFeedback {
  path: string;
  day: DailyFeedback;
  part: SessionFeedback;
  /** The session's feedback as currently stored in the file. */
  storedPart?: SessionFeedback;
}

/**
 * Computes a session's feedback for `date`, or for the last later date whose file already contains the session.
 * Activity that is recorded in earlier files is excluded.
 */
export function prepareFeedback(host: Host, feedbackSession: FeedbackSession, date: string): PendingFeedback {
  const { agent, id } = feedbackSession.session;
  const root = getLocalRoot(feedbackSession.session);
  const { settings } = loadSettings(host, root);
  const session = hashTextToHex(getSessionKey(agent, id));
  const totalStats = computeSessionStats(feedbackSession);
  // Subtract one day, in case the time zone has changed since the session started.
  const startDate = formatLocalDay(Math.max(0, totalStats.lastAt - totalStats.facts.wall_ms - DAY_MS));
  const savedParts = listFeedbackFiles(root, settings).filter((file) =>
    file.date >= startDate && readText(file.path)?.includes(session)
  )
    .flatMap((file) => {
      const part = tryOrLog(host, () => readDailyFeedback(file))?.parts.find((part) => part.session === session);
      return part ? { date: file.date, ...part } : [];
    });
  const file = getFeedbackFile(root, settings, savedParts.findLast((part) => part.date > date)?.date ?? date);
  const earlierParts = savedParts.filter((part) => part.date < file.date);
  const earlierPromptCount = sumBy(earlierParts, ({ facts }) => facts.prompts);
  const { facts, lastAt } = earlierParts.length
    ? computeSessionStats(feedbackSession, earlierParts.at(-1)?.until, earlierPromptCount)
    : totalStats;
  const day = readDailyFeedback(file);
  const storedPart = day.parts.find((part) => part.session === session);
  return { path: file.path, day, storedPart, part: { ...storedPart, session, until: lastAt, facts } };
}

/**
 * Saves a session's current statistics. `getExperience` receives the stored feedback and returns the fields to replace.
 */
export function saveSessionFeedback(
  host: Host,
  feedbackSession: FeedbackSession,
  date: string,
  getExperience: (storedPart?: SessionFeedback) => Pick<SessionFeedback, "by" | "experience"> = () => ({}),
): PendingFeedback {
  const root = getLocalRoot(feedbackSession.session);
  return withLock(host, getLockName("feedback", root), () => {
    const { path, day, storedPart, part } = prepareFeedback(host, feedbackSession, date);
    Object.assign(part, getExperience(storedPart));
    day.parts = storedPart ? day.parts.map((other) => other === storedPart ? part : other) : [...day.parts, part];
    if (JSON.stringify(part) !== JSON.stringify(storedPart)) writeFileDurably(path, formatDailyFeedback(day));
    hideFeedbackFromGit(findLocalProject(host, root), loadSettings(host, root).settings);
    return { path, day, storedPart, part };
  });
}
