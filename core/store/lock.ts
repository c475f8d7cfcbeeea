// These are OS file locks, so a killed process releases them. They are not reentrant: acquiring one twice deadlocks.
import { catchError, OWNER_ONLY_MODE, withParentDirectory } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashText } from "../util/hash.ts";
import { withTimeout } from "../util/time.ts";
import { getStorePath } from "./layout.ts";
import { tryOrLog } from "./log.ts";

/**
 * Opens a lock file, read-only if it is not writable. If it cannot be created, as in a read-only or full store, logs the
 * error and returns undefined. The caller then runs unlocked: reads and deletions still work, and writes are atomic.
 */
function openLock(host: Host, name: string): Deno.FsFile | undefined {
  const path = getStorePath(host, "lock", name);
  const openWritable = (): Deno.FsFile =>
    withParentDirectory(path, () => Deno.openSync(path, { write: true, create: true, mode: OWNER_ONLY_MODE }));
  return catchError(openWritable) ?? catchError(() => Deno.openSync(path)) ?? tryOrLog(host, openWritable);
}

/** Returns the lock name for the file of `kind` with `key`. Each kind has 64 locks, so none needs cleanup. */
export function getLockName(kind: string, key: string): string {
  return `${kind}-${hashText(key) % 64}`;
}

/** Blocks until the lock `name` is acquired, and returns the function that releases it. */
export function acquireLock(host: Host, name: string): () => void {
  const file = openLock(host, name);
  file?.lockSync(true);
  return () => file?.close();
}

/** Like `acquireLock`, but returns undefined after `timeoutMs`. The request stays pending, so call `Deno.exit`. */
export async function acquireLockWithTimeout(
  host: Host,
  name: string,
  timeoutMs: number,
): Promise<(() => void) | undefined> {
  const file = openLock(host, name);
  if (!file) return () => {};
  const pendingLock = file.lock(true).then(() => () => file.close());
  const release = await withTimeout(timeoutMs, pendingLock);
  if (!release) pendingLock.then((unlock) => unlock());
  return release;
}

export function withLock<T>(host: Host, name: string, action: () => T): T {
  const release = acquireLock(host, name);
  try {
    return action();
  } finally {
    release();
  }
}
