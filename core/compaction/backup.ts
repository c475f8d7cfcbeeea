import { type AppContext, getAgent } from "../agent/registry.ts";
import { getSessionKey, type Session } from "../sessions/state.ts";
import { getStorePath, listKeys } from "../store/layout.ts";
import { tryOrLog } from "../store/log.ts";
import {
  OWNER_ONLY_MODE,
  removePath,
  renamePath,
  statIfExists,
  TEMP_SUFFIX,
  withParentDirectory,
} from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { DAY_MS } from "../util/time.ts";

const RETENTION_MS = 30 * DAY_MS;
const MAX_TOTAL_BYTES = 500e6;

function getBackupPath(host: Host, key: string): string {
  return getStorePath(host, "backup", key);
}

/** Compresses a session's transcript into the store, replacing its previous backup. */
export async function createBackup(app: AppContext, { agent, id, transcript }: Session): Promise<void> {
  const { exportRows, getTranscriptInfo } = getAgent(app, agent).transcripts;
  if (!transcript || !(exportRows ? getTranscriptInfo(transcript) : statIfExists(transcript)?.isFile)) return;
  const path = getBackupPath(app, getSessionKey(agent, id));
  const options = { write: true, create: true, truncate: true, mode: OWNER_ONLY_MODE };
  try {
    const temporaryFile = withParentDirectory(path, () => Deno.openSync(path + TEMP_SUFFIX, options));
    const content = exportRows ? new Blob([exportRows(transcript)]).stream() : Deno.openSync(transcript).readable;
    await content.pipeThrough(new CompressionStream("gzip")).pipeTo(temporaryFile.writable);
    renamePath(path + TEMP_SUFFIX, path);
  } finally {
    removePath(path + TEMP_SUFFIX);
  }
  trimBackups(app);
}

/**
 * Deletes backups past `RETENTION_MS`, and the oldest beyond `MAX_TOTAL_BYTES`. The newest is exempt from the size
 * limit.
 */
export function trimBackups(host: Host): void {
  const backups = listKeys(host, "backup").map((key) => {
    const path = getBackupPath(host, key);
    const info = tryOrLog(host, () => statIfExists(path));
    return { path, size: info?.size ?? 0, modifiedAt: Number(info?.mtime) };
  });
  let totalBytes = 0;
  for (const [index, { path, size, modifiedAt }] of backups.sort((a, b) => b.modifiedAt - a.modifiedAt).entries()) {
    totalBytes += size;
    if (index > 0 && totalBytes > MAX_TOTAL_BYTES || host.now() - modifiedAt > RETENTION_MS) {
      tryOrLog(host, () => removePath(path));
    }
  }
}
