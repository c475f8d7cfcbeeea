import { type AppContext, getAgent } from "../agent/registry.ts";
import { createBackup } from "../compaction/backup.ts";
import { loadSettings } from "../config/settings.ts";
import { openBackgroundQueue } from "../feedback/background_queue.ts";
import { expireFeedback } from "../feedback/retention.ts";
import { listLedgerKeys } from "../history/ledger.ts";
import { refreshHistory, refreshLedger } from "../history/refresh.ts";
import { getLocalRoot } from "../projects/location.ts";
import { refreshProjects } from "../projects/refresh.ts";
import { maintainSearchText } from "../search/retention.ts";
import { migrateStoredText } from "../services/redaction_upgrade.ts";
import { loadRefreshedSession } from "../services/refresh_session.ts";
import { endSession, isAbandoned } from "../sessions/lifecycle.ts";
import {
  getLastEventTime,
  listOpenSessionKeys,
  readSession,
  removeOpenMarker,
  writeOpenMarker,
} from "../sessions/state.ts";
import { openDailyQuota } from "../store/daily_quota.ts";
import type { Job } from "../store/job_queue.ts";
import { getStorePath } from "../store/layout.ts";
import { logFailure, tryOrLog, tryOrLogAsync } from "../store/log.ts";
import { enqueueSessionIfEnabled, sendQueuedRecords } from "../sync/automatic.ts";
import { removePath } from "../system/fs.ts";
import { applyRetention } from "./retention.ts";

export async function runJob(app: AppContext, { kind, key }: Job): Promise<void> {
  // A job must not write into a repository that has replaced the project of its session.
  refreshProjects(app);
  if (kind === "commands") return await completeCommandNames(app);
  if (kind === "close") return await closeSession(app, key);
  if (kind === "sweep") await runMaintenance(app);
  const session = readSession(app, key);
  if (!session) return;
  if (kind === "backup") return await createBackup(app, session);
  if (kind === "sweep") {
    const root = getLocalRoot(session);
    tryOrLog(app, () => expireFeedback(app, root, loadSettings(app, root).settings));
    // This covers what no command sees: a marketplace plugin, a teammate's shared install or a new clone.
    const { updateRuleHooks } = await import("../services/rule_hooks.ts");
    await updateRuleHooks({ ...app, cwd: session.checkout, agents: [getAgent(app, session.agent)] });
  }
  await enqueueSessionIfEnabled(app, session, await refreshLedger(app, session));
}

/** Runs the steps that depend on the network. The worker calls it after all local jobs. */
export async function runNetworkJobs(app: AppContext): Promise<void> {
  for (const step of [() => migrateStoredText(app), sendQueuedRecords, runBackgroundReflection]) {
    await step(app).catch((error) => logFailure(app, error));
  }
}

/** Names the shell commands that a large refresh deferred. */
async function completeCommandNames(app: AppContext): Promise<void> {
  const { nameDeferredCommands } = await import("../history/deferred_commands.ts");
  const errors: string[] = [];
  if (nameDeferredCommands(app, listLedgerKeys(app), errors)) await refreshHistory(app, { waitsForCommands: true });
  if (errors.length) throw new Error(`Cannot name the deferred shell commands: ${errors[0]}`);
}

/** Closes abandoned sessions, ingests all transcripts and, once a day, applies retention. */
async function runMaintenance(app: AppContext): Promise<void> {
  for (const key of tryOrLog(app, () => listOpenSessionKeys(app)) ?? []) {
    const session = tryOrLog(app, () => readSession(app, key));
    if (session && !session.ended && !isAbandoned(session, app.now())) continue;
    await closeSession(app, key).catch((error) => logFailure(app, error));
  }
  await tryOrLogAsync(app, async () => {
    await maintainSearchText(app, await refreshHistory(app, { waitsForCommands: true }));
  });
  // If the quota cannot be recorded, as on a full disk, retention runs at every sweep.
  if (tryOrLog(app, openDailyQuota(app, "expiry", 1).tryConsume) ?? true) await applyRetention(app);
}

/** Records the end of the session with `key`. A session may end repeatedly, so every write is an upsert. */
async function closeSession(app: AppContext, key: string): Promise<void> {
  const session = await loadRefreshedSession(app, key, (session) => {
    if (!session.ended && isAbandoned(session, app.now())) {
      endSession(app, session, "gone", getLastEventTime(session));
    }
  });
  if (!session) return removeOpenMarker(app, key);
  const ledger = await refreshLedger(app, session);
  try {
    await enqueueSessionIfEnabled(app, session, ledger);
  } finally {
    // An invalid sync configuration must not prevent the feedback.
    if (session.ended) {
      const { writeAutomaticFeedback } = await import("../feedback/automatic.ts");
      writeAutomaticFeedback(app, { agent: getAgent(app, session.agent), session, ledger });
    }
  }
  if (session.ended) removePath(getStorePath(app, "checkProgress", key));
  await loadRefreshedSession(app, key, ({ ended }) => ended ? removeOpenMarker(app, key) : writeOpenMarker(app, key));
}

/** Runs the queued model calls. The caller holds the worker lock, so only one runs at a time. */
async function runBackgroundReflection(app: AppContext): Promise<void> {
  if (openBackgroundQueue(app).read().sessions.length) {
    await (await import("./background_reflection.ts")).runQueuedReflections(app);
  }
}
