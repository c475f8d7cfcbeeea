// Text that an earlier release stored was redacted by weaker rules. A marker file records that it has been redacted
// again. Hooks import this module, so it loads the rules only while the marker is missing.
import type { Session } from "../sessions/state.ts";
import { getStorePath } from "../store/layout.ts";
import { statIfExists, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { REDACTION_VERSION } from "../version.ts";

/** An empty file that, like a lock file, outlives `purge`. */
const MARKER_NAME = `redacted-${REDACTION_VERSION}`;

function isUpgradePending(host: Host): boolean {
  return !statIfExists(getStorePath(host, "lock", MARKER_NAME)) && statIfExists(host.storeDir) !== undefined;
}

/**
 * Redacts all stored text, unless that has been done. A file that fails is logged, and retried by the next call.
 * Throws if the inbox of `requiredRoot` fails, since the caller is about to show it. The caller must hold no file lock.
 */
export async function migrateStoredText(host: Host, requiredRoot?: string): Promise<void> {
  if (!isUpgradePending(host)) return;
  const { redactStore } = await import("./redact_store.ts");
  await redactStore(host, requiredRoot, () => writePrivateFile(getStorePath(host, "lock", MARKER_NAME), ""));
}

/** Redacts the text of `session` in memory if the store is not yet upgraded, so that a hook reads no other session. */
export async function migrateSessionText(host: Host, session: Session): Promise<void> {
  if (!session.quotes.length && !session.handover || !isUpgradePending(host)) return;
  const { redactSession } = await import("./redact_store.ts");
  await redactSession(session);
}
