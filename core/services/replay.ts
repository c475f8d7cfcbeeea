import type { AgentAdapter } from "../agent/adapter.ts";
import { createCursor } from "../agent/transcript_source.ts";
import type { Settings } from "../config/settings.ts";
import { qualifiesForFeedback } from "../feedback/eligibility.ts";
import { getCompactionThreshold } from "../reminders/compaction_threshold.ts";
import { evaluateTriggers, markFired } from "../reminders/triggers.ts";
import { countPrompts } from "../sessions/prompt_counter.ts";
import { createSession } from "../sessions/state.ts";
import { createSessionTracker } from "../sessions/tracker.ts";
import type { Trigger } from "../sessions/trigger.ts";
import { loadCues } from "../signals/custom_cues.ts";
import type { Host } from "../system/host.ts";

export interface ReplayResult {
  triggers: ((Trigger | { reason: "session_end" }) & { prompt: number; at: number })[];
  prompts: number;
  attended: boolean;
  skipped: number;
}

/**
 * Returns the triggers that the transcript at `path` would have fired. Like the hooks, it evaluates them at each prompt
 * and at the end of each turn.
 */
export function replayTranscript(host: Host, agent: AgentAdapter, path: string, settings: Settings): ReplayResult {
  const session = createSession(agent.name, "replay", { root: host.cwd, checkout: host.cwd }, 0);
  const tracker = createSessionTracker(session, loadCues(host));
  const triggers: ReplayResult["triggers"] = [];
  let firstEntryAt = 0;
  let at = 0;
  const checkTriggers = (): void => {
    const dueTriggers = evaluateTriggers(
      session,
      settings,
      tracker.signals,
      () => getCompactionThreshold(host, agent, session.context),
    );
    markFired(session, dueTriggers);
    triggers.push(...dueTriggers.map((trigger) => ({ ...trigger, prompt: countPrompts(session.prompts), at })));
  };

  const cursor = createCursor();
  agent.transcripts.readEntries(path, cursor, (entry) => {
    if (entry.kind === "prompt") checkTriggers();
    if ("at" in entry) at = Math.max(at, entry.at);
    firstEntryAt ||= at;
    tracker.processEntry(entry);
    if (entry.kind === "prompt") checkTriggers();
  });
  checkTriggers();
  const prompts = countPrompts(session.prompts);
  if (qualifiesForFeedback(session, settings, prompts, at - firstEntryAt)) {
    triggers.push({ reason: "session_end", prompt: prompts, at });
  }
  return { triggers, prompts, attended: session.attended !== false, skipped: cursor.skippedLineCount };
}
