import * as v from "valibot";
import { createCursor, Cursor } from "../agent/transcript_source.ts";
import { REFLECT_MODES } from "../config/settings.ts";
import { Project } from "../projects/location.ts";
import { followMoves } from "../projects/moves.ts";
import { ConversationState, createConversationState } from "../signals/conversation_state.ts";
import { Signal } from "../signals/signal.ts";
import { readOrQuarantine, serializeDocument } from "../store/document.ts";
import { getStorePath, listKeys } from "../store/layout.ts";
import { acquireLock, getLockName } from "../store/lock.ts";
import { migrateSessionV1 } from "../store/migrations.ts";
import { removePath, statIfExists, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { getSessionKey, getSessionPath, isSessionId } from "./key.ts";
import { createPromptCounter, PromptCounter } from "./prompt_counter.ts";
import { ReminderQueue } from "./reminder_queue.ts";

const HandoverTurn = v.object({
  id: v.string(),
  at: v.number(),
  /** The turn with the lowest rank is dropped first. */
  rank: v.number(),
  /** Redacted, and on one line. */
  text: v.string(),
  /** The shorter form of a long `text`, which replaces it when the handover is full. */
  excerpt: v.optional(v.string()),
});
export type HandoverTurn = v.InferOutput<typeof HandoverTurn>;

const HandoverTurns = v.object({ turns: v.array(HandoverTurn), omittedCount: v.number() });
export type HandoverTurns = v.InferOutput<typeof HandoverTurns>;

/** The state that hooks keep for a session. Its metrics are in the ledger, so it stays small. */
export const Session = v.object({
  agent: v.string(),
  id: v.string(),
  ...v.omit(Project, ["git"]).entries,
  transcript: v.optional(v.string()),
  attended: v.optional(v.boolean()),
  pid: v.optional(v.number()),
  startedAt: v.number(),
  /** Rows older than this were copied from the session that this one was forked from. */
  forkedAt: v.optional(v.number()),
  /** The time of the last event of each kind. */
  lastEventAt: v.record(v.string(), v.number()),
  /** Absent while the session is open. The reason `gone` means that the agent sent no end event. */
  ended: v.optional(v.object({ at: v.number(), reason: v.string() })),
  /** When the last checkpoint job was enqueued. */
  checkpointAt: v.number(),
  /** The last response to a start or compaction event, to detect a duplicate event from a second install. */
  lastResponse: v.optional(v.object({ at: v.number(), hash: v.number() })),

  cursor: Cursor,
  prompts: PromptCounter,
  conversation: ConversationState,
  /** The newest signals, redacted. `isHandedOver` is true once a compaction has followed the signal. */
  quotes: v.array(v.object({ ...Signal.entries, isHandedOver: v.boolean() })),
  /** The most recently changed files, newest last. */
  changedFiles: v.array(v.string()),
  context: v.object({
    tokens: v.number(),
    model: v.string(),
    provider: v.optional(v.string()),
    window: v.optional(v.number()),
    /** The time of the last compaction. */
    compacted: v.number(),
  }),

  /** The prompt count at the last reminder, whether friction fired, and `context.compacted` when context last fired. */
  firedTriggers: v.object({ messages: v.number(), friction: v.boolean(), context: v.number() }),
  reminderQueue: ReminderQueue,
  /** State that PreCompact passes to the event after the compaction. */
  pendingCompaction: v.optional(v.object({ mode: v.picklist(REFLECT_MODES), reflection: v.optional(v.string()) })),
  /** The handover that was last delivered. */
  handover: v.optional(v.string()),
  /** The time of the oldest turn in `handover`, for retention. */
  handoverOldestAt: v.optional(v.number()),
  /** The turns of the next handover. If absent, as after the session's end, they are read from the transcript. */
  handoverTurns: v.optional(HandoverTurns),
});
export type Session = v.InferOutput<typeof Session>;

export const SESSION_FORMAT = { schema: Session, migrations: [migrateSessionV1] };

export function createSession(agent: string, id: string, project: Project, now: number): Session {
  const { root, checkout, localRoot, registryRevision } = project;
  return {
    agent,
    id,
    root,
    checkout,
    localRoot,
    registryRevision,
    startedAt: now,
    lastEventAt: {},
    checkpointAt: now,
    cursor: createCursor(),
    prompts: createPromptCounter(),
    conversation: createConversationState(),
    quotes: [],
    changedFiles: [],
    context: { tokens: 0, model: "", compacted: 0 },
    firedTriggers: { messages: 0, friction: false, context: -1 },
    reminderQueue: { pending: [] },
  };
}

export { getSessionKey, getSessionPath, isSessionId };

export function readSession(host: Host, key: string): Session | undefined {
  const session = readOrQuarantine(host, getSessionPath(host, key), SESSION_FORMAT);
  return session && followMoves(host, session);
}

export function saveSession(host: Host, session: Session): void {
  writePrivateFile(
    getSessionPath(host, getSessionKey(session.agent, session.id)),
    serializeDocument(SESSION_FORMAT, session),
  );
}

/** Runs `transform` under the session's lock, and saves the session that it returns, if any. */
export async function updateSession(
  host: Host,
  key: string,
  transform: (session: Session | undefined) => Promise<Session | undefined>,
): Promise<Session | undefined> {
  const release = acquireLock(host, getLockName("session", key));
  try {
    const session = await transform(readSession(host, key));
    if (session) saveSession(host, session);
    return session;
  } finally {
    release();
  }
}

/** Lists the keys of all sessions that have received a hook event. */
export function listSessionKeys(host: Host): string[] {
  return listKeys(host, "session");
}

/** Lists the keys of the sessions that the worker has not closed. */
export function listOpenSessionKeys(host: Host): string[] {
  return listKeys(host, "openMarker");
}

export function writeOpenMarker(host: Host, key: string): void {
  writePrivateFile(getStorePath(host, "openMarker", key), "");
}

export function removeOpenMarker(host: Host, key: string): void {
  const path = getStorePath(host, "openMarker", key);
  if (statIfExists(path)?.size === 0) removePath(path);
}

export function getLastEventTime(session: Session): number {
  return Math.max(session.startedAt, ...Object.values(session.lastEventAt));
}
