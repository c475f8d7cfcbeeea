import { type AppContext, getAgent } from "../agent/registry.ts";
import { formatHandover } from "../compaction/handover.ts";
import { redactPath } from "../privacy/redact.ts";
import { createProgressTracker, type Progress } from "../sessions/progress.ts";
import { findSession, isTranscriptDeleted } from "./find_session.ts";
import { migrateSessionText } from "./redaction_upgrade.ts";
import { readHandoverTurns } from "./restore_handover.ts";

/** The handovers of a session, in the format of `--json` output. */
export interface HandoverPreview {
  session_id: string;
  next: string | null;
  last: string | null;
  is_transcript_deleted: boolean;
}

/** Returns the handovers of the session `id`, or of the current session. */
export async function previewHandover(app: AppContext, id?: string): Promise<HandoverPreview> {
  const found = await findSession(app, id);
  const { session } = found;
  await migrateSessionText(app, session);
  const progress: Progress = { changedFiles: new Set() };
  const agent = getAgent(app, session.agent);
  const handoverTurns = session.handoverTurns ??
    await readHandoverTurns(app, agent, session, createProgressTracker(progress));
  // The state of a session that no hook has recorded has no changed files.
  const paths = session.cursor.offset ? session.changedFiles : [...progress.changedFiles];
  const checkout = await redactPath(session.checkout);
  const changedFiles = await Promise.all(paths.map(redactPath));
  return {
    session_id: session.id,
    next: formatHandover({ ...session, handoverTurns, checkout, changedFiles }, agent.hooks) ?? null,
    last: session.handover ?? null,
    is_transcript_deleted: isTranscriptDeleted(app, found),
  };
}
