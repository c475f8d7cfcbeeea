import { join } from "@std/path";
import {
  catchError,
  OWNER_ONLY_MODE,
  readText,
  renamePath,
  statIfExists,
  withParentDirectory,
  writePrivateFile,
} from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { getErrorMessage, sanitizeLine } from "../util/text.ts";
import { DAY_MS, formatLocalTimestamp } from "../util/time.ts";
import { getStorePath } from "./layout.ts";

const MAX_LOG_BYTES = 1 << 20;

/** Appends `line` with a timestamp to the log at `path`. A log over 1 MB is first rotated to `.1`. */
export function appendLog(host: Host, path: string, line: string): void {
  if ((statIfExists(path)?.size ?? 0) > MAX_LOG_BYTES) renamePath(path, `${path}.1`);
  const text = `[${formatLocalTimestamp(host.now())}] ${sanitizeLine(line.slice(0, 2000))}\n`;
  withParentDirectory(path, () => Deno.writeTextFileSync(path, text, { append: true, mode: OWNER_ONLY_MODE }));
}

export function getLogPath(host: Host): string {
  return getStorePath(host, "log");
}

export function getCompactionLogPath(host: Host): string {
  return join(host.claudeConfigDir, "logs", "reflect_precompact.log");
}

/** Appends `line` to the store's log. It never throws: a log that cannot be written must not fail the logged action. */
export function logMessage(host: Host, line: string): void {
  tryOrLog(host, () => appendLog(host, getLogPath(host), line));
}

let hasPrintedFailure = false;

/** Logs `cause` and records it as the last failure. It never throws: the fallback is stderr. */
export function logFailure(host: Host, cause: unknown): void {
  const message = sanitizeLine(getErrorMessage(cause).slice(0, 1000));
  try {
    appendLog(host, getLogPath(host), `[Failure] ${message}`);
    writePrivateFile(getStorePath(host, "lastFailure"), `${host.now()} ${message}`);
  } catch {
    // An unwritable store fails every later write for the same cause, so only the first failure is printed.
    if (!hasPrintedFailure) console.error(`debrief: ${message}`);
    hasPrintedFailure = true;
  }
}

/** Returns the result of `step`. If it throws, logs the error and returns undefined. */
export function tryOrLog<T>(host: Host, step: () => T): T | undefined {
  return catchError(step, (error) => logFailure(host, error));
}

/** Like `tryOrLog`, for an asynchronous `step`. */
export async function tryOrLogAsync<T>(host: Host, step: () => Promise<T>): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    logFailure(host, error);
    return undefined;
  }
}

/** Returns the last failure, unless it is over a day old. */
export function readLastFailure(host: Host): { at: number; message: string } | undefined {
  const text = catchError(() => readText(getStorePath(host, "lastFailure")));
  const [, at, message] = /^(\d+) (.*)/.exec(text ?? "") ?? [];
  return message && host.now() - Number(at) < DAY_MS ? { at: Number(at), message } : undefined;
}
