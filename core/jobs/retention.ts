import { dirname, join } from "@std/path";
import { trimBackups } from "../compaction/backup.ts";
import { expireReflections } from "../compaction/reflection_file.ts";
import { getQuoteCutoff } from "../config/policy.ts";
import { loadSettings } from "../config/settings.ts";
import { getLocalRoot } from "../projects/location.ts";
import { getProjectDir, listLocalRoots, listProjectRoots } from "../projects/registry.ts";
import { expireInbox, openInbox } from "../rules/inbox.ts";
import {
  getLastEventTime,
  getSessionPath,
  listOpenSessionKeys,
  listSessionKeys,
  readSession,
  type Session,
  updateSession,
} from "../sessions/state.ts";
import { isCorruptionError } from "../store/document.ts";
import { matchStorePath, recoverFields } from "../store/identification.ts";
import { getStorePath, STORE_LAYOUT } from "../store/layout.ts";
import { logFailure, tryOrLog, tryOrLogAsync } from "../store/log.ts";
import {
  catchError,
  isPresent,
  listFilesRecursively,
  readText,
  removePath,
  statIfExists,
  TEMP_SUFFIX,
} from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { DAY_MS } from "../util/time.ts";

/** How long the state of a closed session is kept for a resume. Its ledger does not expire. */
const STATE_RETENTION_MS = 90 * DAY_MS;

/** How long the dashboard is kept at most. It contains prompts of any age. */
const DASHBOARD_RETENTION_MS = 7 * DAY_MS;

/** Returns the time before which a project's quotes are deleted. */
type GetCutoff = (root: string) => number;

/**
 * Deletes quotes that are older than their project's `retention_days`, idle session states and leftover files.
 * A step that fails is logged, and every other step still runs.
 */
export async function applyRetention(host: Host): Promise<void> {
  const cutoffs = new Map<string, number>();
  const getCutoff: GetCutoff = (root) => {
    const cutoff = cutoffs.get(root) ?? getQuoteCutoff(host, loadSettings(host, root).settings);
    cutoffs.set(root, cutoff);
    return cutoff;
  };
  const logError = (error: unknown): void => logFailure(host, error);

  const roots = new Set(listProjectRoots(host));
  const openSessionKeys = new Set(tryOrLog(host, () => listOpenSessionKeys(host)));
  for (const key of tryOrLog(host, () => listSessionKeys(host)) ?? []) {
    await tryOrLogAsync(host, async () => {
      const session = readSession(host, key);
      if (!session) return;
      roots.add(session.root);
      const cutoff = getCutoff(getLocalRoot(session));
      if (!openSessionKeys.has(key) && getLastEventTime(session) < Math.min(cutoff, host.now() - STATE_RETENTION_MS)) {
        removePath(getSessionPath(host, key));
      } else if (hasExpiredText(session, cutoff)) await expireQuotes(host, key, cutoff);
    });
  }
  const rootsByDirectory = new Map([...roots].map((root) => [getProjectDir(host, root), root]));
  for (const [directory, root] of rootsByDirectory) {
    const localRoots = listLocalRoots(host, root);
    // Checkouts with settings of their own share one inbox, to which the shortest retention applies.
    const configuredRoots = localRoots.filter((localRoot) => isPresent(join(localRoot, ".claude")));
    const getInboxCutoff = (): number =>
      Math.max(...(configuredRoots.length ? configuredRoots : [root]).map(getCutoff));
    tryOrLog(host, () => statIfExists(directory) && expireInbox(host, root, getInboxCutoff()));
    for (const localRoot of localRoots) {
      tryOrLog(host, () => expireReflections(localRoot, getCutoff(localRoot), logError));
    }
  }
  tryOrLog(host, () => trimBackups(host));
  tryOrLog(host, () => expireDashboard(host, Math.max(...[host.home, ...roots].map(getCutoff))));
  for (const path of listFilesRecursively(host.storeDir, "", logError)) {
    tryOrLog(host, () => {
      if (isExpiredLeftover(host, path, rootsByDirectory.get(dirname(path)), getCutoff)) removePath(path);
    });
  }
}

function expireDashboard(host: Host, cutoff: number): void {
  const path = getStorePath(host, "dashboard");
  const isExpired = Number(statIfExists(path)?.mtime) < Math.max(cutoff, host.now() - DASHBOARD_RETENTION_MS);
  if (isExpired && STORE_LAYOUT.dashboard.signature.test(readText(path) ?? "")) removePath(path);
}

function hasExpiredText({ quotes, handoverTurns, handoverOldestAt = Infinity }: Session, cutoff: number): boolean {
  return handoverOldestAt < cutoff || [...quotes, ...handoverTurns?.turns ?? []].some(({ at }) => at < cutoff);
}

async function expireQuotes(host: Host, key: string, cutoff: number): Promise<void> {
  const isRetained = ({ at }: { at: number }): boolean => at >= cutoff;
  await updateSession(host, key, (session) => {
    if (!session) return Promise.resolve(undefined);
    const { quotes, handoverTurns } = session;
    if (handoverTurns) {
      handoverTurns.omittedCount += handoverTurns.turns.filter((turn) => !isRetained(turn)).length;
      handoverTurns.turns = handoverTurns.turns.filter(isRetained);
    }
    return Promise.resolve({
      ...session,
      handover: undefined,
      handoverOldestAt: undefined,
      quotes: quotes.filter(isRetained),
    });
  });
}

/**
 * Returns whether `path` is an abandoned temporary file, or a file with expired text that cannot be deleted quote by
 * quote: a quarantined file, or an inbox that is corrupt or whose `root` is unknown.
 */
function isExpiredLeftover(host: Host, path: string, root: string | undefined, getCutoff: GetCutoff): boolean {
  const getModifiedAt = (): number => Number(statIfExists(path)?.mtime);
  if (path.endsWith(TEMP_SUFFIX)) return host.now() - getModifiedAt() > DAY_MS;
  const { type, isLeftover } = matchStorePath(host, path) ?? {};
  if (type?.category !== "quotes") return false;
  if (!isLeftover && (type !== STORE_LAYOUT.inbox || root !== undefined && !isInboxCorrupt(host, root))) return false;
  const text = tryOrLog(host, () => readText(path)) ?? "";
  const cutoff = getCutoff(root ?? String(recoverFields(text).fields.root ?? host.home));
  // The text may not be JSON, so the times are searched for in all of it.
  const quoteTimes = [...text.matchAll(/"(?:at|said)": ?(\d{13})\b/g)].map(([, at]) => Number(at));
  return [getModifiedAt(), ...quoteTimes].some((at) => at < cutoff);
}

function isInboxCorrupt(host: Host, root: string): boolean {
  let isCorrupt = false;
  catchError(openInbox(host, root).read, (error) => isCorrupt = isCorruptionError(error));
  return isCorrupt;
}
