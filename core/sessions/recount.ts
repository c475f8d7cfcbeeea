import type { AgentAdapter } from "../agent/adapter.ts";
import type { CustomCues } from "../signals/custom_cues.ts";
import { createSession, type Session } from "./state.ts";
import { createSessionTracker } from "./tracker.ts";

/**
 * Replaces the prompt ids that an older parser revision stored in `session`, which may count a rewritten row twice.
 * Call it when the session's cursor is at the end of `transcript`.
 */
export function rebuildPromptIds(session: Session, transcript: string, agent: AgentAdapter, cues: CustomCues): void {
  const recounted = {
    ...createSession(session.agent, session.id, session, session.startedAt),
    forkedAt: session.forkedAt,
  };
  const tracker = createSessionTracker(recounted, cues);
  agent.transcripts.readEntries(transcript, recounted.cursor, tracker.processEntry);
  tracker.flushState();
  const { prompts, firedTriggers } = session;
  const surplusCount = prompts.rows.length - recounted.prompts.rows.length;
  // Fewer stored rows than recounted ones mean that the earlier prompts were purged.
  prompts.rows = recounted.prompts.rows.slice(Math.max(0, -surplusCount));
  if (surplusCount <= 0) return;
  session.conversation = recounted.conversation;
  firedTriggers.messages = Math.min(firedTriggers.messages, prompts.rows.length);
}
