import type { AppContext } from "../agent/registry.ts";
import { findProject } from "../projects/discovery.ts";
import { tryOrLog } from "../store/log.ts";
import { statIfExists } from "../system/fs.ts";
import {
  getLastEventTime,
  getSessionKey,
  getSessionPath,
  listOpenSessionKeys,
  listSessionKeys,
  readSession,
  type Session,
} from "./state.ts";

/** Returns the session id that the calling agent set in the environment. */
export function getCallerSessionId(app: AppContext): string | undefined {
  return app.agents.map((agent) => app.env[agent.sessionIdVariable]).find(Boolean);
}

/** A shorter suffix would make most short prefixes ambiguous. */
export const MIN_SUFFIX_LENGTH = 6;
const MAX_LISTED_MATCHES = 5;

/** Removes the ellipsis of an abbreviated id, and its case. */
export function normalizeIdFragment(requestedId: string): string {
  return requestedId.trim().replace(/^…|…$/g, "").toLowerCase();
}

/** Returns the session whose id equals `requestedId`, else the only one that starts or ends with it. Otherwise throws. */
export function selectBySessionId<T extends { id: string }>(sessions: T[], requestedId: string): T {
  const fragment = normalizeIdFragment(requestedId);
  const partialMatches = sessions.filter(({ id }) =>
    fragment && id.toLowerCase().startsWith(fragment) ||
    fragment.length >= MIN_SUFFIX_LENGTH && id.toLowerCase().endsWith(fragment)
  );
  const exactMatches = partialMatches.filter(({ id }) => id.length === fragment.length);
  const matches = exactMatches.length ? exactMatches : partialMatches;
  const [match] = matches;
  if (!match) throw new Error(`Cannot find session "${requestedId}"; \`debrief sessions --all-projects\` lists them`);
  if (matches.length === 1) return match;
  const ids = matches.slice(0, MAX_LISTED_MATCHES).map(({ id }) => id).join(", ");
  throw new Error(
    `Cannot resolve session "${requestedId}": expected 1 match, got ${matches.length}; use a longer id, such as ${ids}`,
  );
}

/**
 * Returns the hook state of the session with exactly this `id`, else of the calling session, else of the project's most
 * recent one, preferring open sessions. `findSession` also resolves a partial id, and sessions without hook state.
 */
export function findCurrentSession(app: AppContext, id?: string): Session | undefined {
  const readNewestFirst = (keys: string[]): Session[] =>
    keys.flatMap((key) => tryOrLog(app, () => readSession(app, key)) ?? []).sort((a, b) =>
      getLastEventTime(b) - getLastEventTime(a)
    );

  // A nested agent inherits its parent's variable, and has the more recent event.
  const requestedKeys = app.agents.flatMap((agent) => {
    const sessionId = id ?? app.env[agent.sessionIdVariable];
    return sessionId ? getSessionKey(agent.name, sessionId) : [];
  });
  if (requestedKeys.length || id !== undefined) return readNewestFirst(requestedKeys)[0];

  const { root } = findProject(app);
  const openSession = readNewestFirst(tryOrLog(app, () => listOpenSessionKeys(app)) ?? []).find((session) =>
    session.root === root && !session.ended
  );
  if (openSession) return openSession;
  const sessionFiles = tryOrLog(
    app,
    () =>
      listSessionKeys(app).map((key) => ({ key, modifiedAt: Number(statIfExists(getSessionPath(app, key))?.mtime) })),
  ) ?? [];
  for (const { key } of sessionFiles.sort((a, b) => b.modifiedAt - a.modifiedAt)) {
    const session = tryOrLog(app, () => readSession(app, key));
    if (session?.root === root) return session;
  }
  return undefined;
}

/** Abbreviates `id` without the history. It keeps the suffix, because some ids begin with a timestamp. */
export function formatShortId(id: string): string {
  return id.length > 16 ? `…${id.slice(-8)}` : id;
}
