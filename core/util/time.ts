export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Formats `at` as `2027-01-04T18:30:00`, in local time. */
export function formatLocalTimestamp(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 19);
}

/** Formats `at` as `2027-01-04`, in local time. */
export function formatLocalDay(at: number): string {
  return formatLocalTimestamp(at).slice(0, 10);
}

/** Formats `at` as `2027-01-04 18:30`, in local time. */
export function formatLocalMinute(at: number): string {
  return formatLocalTimestamp(at).slice(0, 16).replace("T", " ");
}

/** Formats `durationMs` as `45s`, `15m`, `2h 5m` or `3d 4h`. */
export function formatDuration(durationMs: number): string {
  const countUnits = (unitMs: number, modulus = Infinity): number =>
    Math.floor(Math.max(0, durationMs) % modulus / unitMs);
  if (durationMs < MINUTE_MS) return `${countUnits(1000)}s`;
  if (durationMs < HOUR_MS) return `${countUnits(MINUTE_MS)}m`;
  return durationMs < 2 * DAY_MS
    ? `${countUnits(HOUR_MS)}h ${countUnits(MINUTE_MS, HOUR_MS)}m`
    : `${countUnits(DAY_MS)}d ${countUnits(HOUR_MS, DAY_MS)}h`;
}

/** Resolves to the result of `promise`, or to undefined after `timeoutMs`. The underlying operation is not canceled. */
export function withTimeout<T>(timeoutMs: number, promise: Promise<T>): Promise<T | undefined> {
  // `setTimeout` makes Deno load Node's timers, which takes as long as a whole hook.
  const signal = AbortSignal.timeout(timeoutMs);
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => resolve(undefined));
    promise.then(resolve, reject);
  });
}

/** Blocks the thread for `delayMs`. */
export function sleepSync(delayMs: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs);
}
