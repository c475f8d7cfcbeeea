import type { AgentAdapter } from "../agent/adapter.ts";
import type { Effect, EventKind, HookEvent } from "../agent/event.ts";
import { canAutoTrigger } from "../config/policy.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { findProject, registerProject } from "../projects/discovery.ts";
import { getLocalRoot } from "../projects/location.ts";
import { followMoves } from "../projects/moves.ts";
import { refreshSession } from "../services/refresh_session.ts";
import { endSession } from "../sessions/lifecycle.ts";
import { dequeueReminder } from "../sessions/reminder_queue.ts";
import {
  createSession,
  getSessionKey,
  isSessionId,
  type Session,
  updateSession,
  writeOpenMarker,
} from "../sessions/state.ts";
import { enqueueJobs, type Job } from "../store/job_queue.ts";
import { logFailure, logMessage, tryOrLog, tryOrLogAsync } from "../store/log.ts";
import { isPresent } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { cacheImport } from "../util/lazy.ts";
import type { HookContext } from "./context.ts";
import { handleRememberPrompt } from "./remember.ts";
import { enqueueDueTriggers, formatReminder, handleTurn } from "./turn.ts";

// A hook runs one handler, and parsing the others would delay it.
const loadSessionStart = cacheImport(() => import("./session_start.ts"));
const loadPreCompaction = cacheImport(() => import("./pre_compaction.ts"));
const loadPostCompaction = cacheImport(() => import("./post_compaction.ts"));

const CONTEXT_START_KINDS: EventKind[] = ["session_start", "compacted", "subagent_start"];

/**
 * Handles one event. Rules are returned even if the session's state cannot be read or saved. A reminder is returned only
 * once the state is saved, because it would otherwise be repeated at every prompt.
 */
export async function handleEvent(
  host: Host,
  agent: AgentAdapter,
  event: HookEvent,
  settingOverrides: Partial<Settings>,
): Promise<Effect[]> {
  const jobs: Job[] = [];
  const createContext = (session: Session): HookContext => {
    const { settings, problems } = loadSettings(host, getLocalRoot(session));
    if (event.kind === "session_start") problems.forEach((problem) => logFailure(host, problem));
    return { host, agent, event, session, settings: { ...settings, ...settingOverrides }, jobs };
  };
  // This records a move before the session is read. The agent may still report the directory in which it started.
  const project = registerProject(host, event.cwd);
  if (!isPresent(project.checkout)) findProject(host);
  const createEventSession = (id: string): Session =>
    followMoves(host, createSession(agent.name, id, project, host.now()));

  const id = event.sessionId;
  if (id === undefined && event.kind === "precompact") {
    return await (await loadPreCompaction()).handlePreCompaction(createContext(createEventSession("unknown")));
  }
  if (!id || !isSessionId(id)) {
    throw new Error(`Cannot handle a ${event.kind} event: expected a valid session id, got ${JSON.stringify(id)}`);
  }
  const startsContext = CONTEXT_START_KINDS.includes(event.kind);
  if (event.subagentId && !event.tool && !startsContext) return [];

  let effects: Effect[] | undefined;
  let reminders: Effect[] = [];
  const savedSession = await tryOrLogAsync(
    host,
    () =>
      updateSession(host, getSessionKey(agent.name, id), async (stored) => {
        const context = createContext(stored ?? createEventSession(id));
        tryOrLog(host, () => applyEventToSession(context, { isNew: !stored }));
        effects = await dispatchWithDeferredHandover(context);
        const { session, settings } = context;
        if (!canAutoTrigger(session, settings)) session.reminderQueue.pending = [];
        const text = !event.subagentId && agent.hooks.supportsEffect(event, "model_context") &&
          dequeueReminder(session.reminderQueue, (triggers) => formatReminder(context, triggers));
        if (text) reminders = [{ kind: "model_context", text }];
        return session;
      }),
  );
  tryOrLog(host, () => enqueueJobs(host, jobs));
  if (!effects && startsContext) {
    return (await loadSessionStart()).buildRuleEffects(createContext(createEventSession(id)));
  }
  return [...effects ?? [], ...savedSession ? reminders : []];
}

/** Dispatches the event. For an agent without a `compacted` event, it first handles a compaction that has finished. */
async function dispatchWithDeferredHandover(context: HookContext): Promise<Effect[]> {
  const { agent: { hooks }, event, session } = context;
  const isPending = hooks.lacksCompactedEvent && session.pendingCompaction && !event.subagentId &&
    hooks.supportsEffect(event, "model_context");
  if (!isPending) return await dispatchEvent(context);
  const { hasCompactionFinished, restoreContext } = await loadPostCompaction();
  // A compaction can run in the background, and would discard a handover that arrives before it finishes.
  if (!await hasCompactionFinished(context)) return await dispatchEvent(context);
  const restoredContext = await restoreContext(context);
  const effects = await dispatchEvent(context);
  // The context of a start event is the rules, which `restoredContext` includes.
  return [...restoredContext, ...effects.filter(({ kind }) => kind !== "model_context")];
}

async function dispatchEvent(context: HookContext): Promise<Effect[]> {
  const { host, agent, event, session, settings } = context;
  // A subagent's context needs the rules, but its start or compaction is not the session's.
  switch (event.subagentId && !event.tool ? "subagent_start" : event.kind) {
    case "subagent_start":
      return (await loadSessionStart()).handleSubagentStart(context);
    case "session_start":
      return await (await loadSessionStart()).handleSessionStart(context);
    case "session_end":
      endSession(host, session, event.cause ?? "other", host.now());
      context.jobs.push({ kind: "close", key: getSessionKey(agent.name, session.id) });
      return [];
    case "tool_before":
    case "tool_after": {
      const outcome = event.kind === "tool_before" ? "" : ` outcome=${event.tool?.failed ? "failed" : "ok"}`;
      logMessage(
        host,
        `[${outcome ? "PostToolUse" : "PreToolUse"}] session=${session.id} tool=${event.tool?.name}${outcome}`,
      );
      return [];
    }
    case "precompact":
      await refreshSession(host, agent, session, settings);
      return await (await loadPreCompaction()).handlePreCompaction(context);
    case "compacted":
      return await (await loadPostCompaction()).handleCompacted(context);
    case "prompt":
    case "stop":
      await handleTurn(context);
      enqueueDueTriggers(context);
      return await handleRememberPrompt(context);
  }
}

/** Copies the event's fields to its session. An event of any kind can open or reopen a session. */
function applyEventToSession({ host, agent, event, session }: HookContext, { isNew }: { isNew: boolean }): void {
  const { kind } = event;
  if (event.subagentId) {
    // The event may name the subagent's transcript and context window.
    session.lastEventAt[event.tool ? kind : "subagent_start"] = host.now();
    if (isNew) writeOpenMarker(host, getSessionKey(agent.name, session.id));
    return;
  }
  session.transcript = event.transcript ?? session.transcript;
  session.attended = event.attended ?? session.attended;
  session.context.window = event.contextWindow ?? session.context.window;
  session.lastEventAt[kind] = host.now();
  if (isNew && event.cause === "fork") session.forkedAt = host.now();
  // A blocking agent may run the first prompt's hook between the start hooks of two installs.
  const isConcurrentWithStart = kind === "prompt" && agent.hooks.isSynchronous;
  if (kind !== "session_start" && kind !== "precompact" && kind !== "compacted" && !isConcurrentWithStart) {
    delete session.lastResponse;
  }

  // An asynchronous hook can run after the end event, so only a start event or another agent process reopens.
  const canReopen = kind === "session_start" || agent.hooks.isSynchronous && kind !== "session_end";
  const isLateEvent = session.ended?.reason !== "gone" && !canReopen && event.pid === session.pid;
  session.pid = event.pid;
  if (!isNew && (!session.ended || isLateEvent)) return;
  writeOpenMarker(host, getSessionKey(agent.name, session.id));
  delete session.ended;
}
