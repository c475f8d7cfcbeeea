import { resolve } from "@std/path";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import type { Period } from "../history/report.ts";
import { findProject, isHomeDirectory } from "../projects/discovery.ts";
import { statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

/** Selects a part of the history. An absent or empty field selects everything. */
export interface HistoryFilter {
  root?: string;
  agents?: string[];
  /** Globs, and the result of `createBranchMatcher` for them. */
  branches?: string[];
  matchesBranch?: (branch: string) => boolean;
  period: Period;
}

export interface FilteredHistory extends HistoryFilter {
  history: HistoryIndex;
  /** The result of `selectSessions`: `period` is not applied yet. */
  sessions: SessionSummary[];
}

/** Returns the root of the current project, or undefined in HOME and in a directory without git or sessions. */
export function findCurrentRoot(host: Host, sessions: SessionSummary[]): string | undefined {
  const project = findProject(host);
  if (isHomeDirectory(host, project)) return undefined;
  return project.git || sessions.some(({ root }) => root === project.root) ? project.root : undefined;
}

/** Returns the root of the project that contains `directory`. Throws if it neither exists nor has sessions. */
export function findRequestedRoot(host: Host, sessions: SessionSummary[], directory: string): string {
  const path = resolve(host.cwd, directory);
  if (sessions.some(({ root }) => root === path)) return path;
  if (!statIfExists(path)) {
    throw new Error(`Cannot find the project ${path}: no such directory, and it has no sessions`);
  }
  return findProject(host, path).root;
}

/** Returns a predicate for the branch names that match any of `globs`, in which `*` also matches `/`. */
export async function createBranchMatcher(globs: string[]): Promise<HistoryFilter["matchesBranch"]> {
  return globs.length ? (await import("picomatch")).default(globs, { bash: true, dot: true }) : undefined;
}

/**
 * Applies `filter` except for its period, which a report applies itself so that it can compare two periods. Of a
 * session that spans several branches, only the work on the matching ones remains.
 */
export function selectSessions(sessions: SessionSummary[], filter: HistoryFilter): SessionSummary[] {
  const { root, agents = [], matchesBranch } = filter;
  const selected = sessions.filter((session) =>
    session.root === (root ?? session.root) && (!agents.length || agents.includes(session.agent))
  );
  if (!matchesBranch) return selected;
  return filterBuckets(selected, ([, , , , branch]) => matchesBranch(branch)).map((session) =>
    matchesBranch(session.branch) ? session : { ...session, branch: session.buckets.at(-1)?.[4] ?? "" }
  );
}

export function isDayInPeriod(day: string, { since = day, until = day }: Period): boolean {
  return since <= day && day <= until;
}

/** Returns the `sessions` with activity in `period`, each with only the buckets of that period. */
export function restrictToPeriod(sessions: SessionSummary[], period: Period): SessionSummary[] {
  return filterBuckets(sessions, ([day]) => isDayInPeriod(day, period));
}

/** Removes the buckets that fail `predicate`, and the sessions that are left with none. */
function filterBuckets(
  sessions: SessionSummary[],
  predicate: (bucket: SessionSummary["buckets"][number]) => boolean,
): SessionSummary[] {
  return sessions.flatMap((session) => {
    const buckets = session.buckets.filter(predicate);
    if (!buckets.length) return [];
    return buckets.length === session.buckets.length ? session : { ...session, buckets };
  });
}
