/** One line of the benchmark's table. */
export interface Result {
  name: string;
  /** The formatted measurement. */
  measurement: string;
  /** The formatted goal, and whether this run met it. */
  goal?: { text: string; met: boolean };
}

/** Compares `actualMs` with `baselineMs` from the same run. The goal is a ratio of at most `maxRatio`. */
export function createRatioResult(
  name: string,
  actualMs: number,
  baselineMs: number,
  baselineName: string,
  maxRatio?: number,
): Result {
  const ratio = actualMs / baselineMs;
  return {
    name,
    measurement: `${actualMs.toFixed(1)} ms, ${ratio.toFixed(2)}x ${baselineName} (${baselineMs.toFixed(1)} ms)`,
    goal: maxRatio === undefined ? maxRatio : { text: `at most ${maxRatio}x`, met: ratio <= maxRatio },
  };
}

export function createMemoryResult(name: string, bytes: number, maxMegabytes: number): Result {
  return {
    name,
    measurement: `${Math.round(bytes / 1e6)} MB`,
    goal: { text: `under ${maxMegabytes} MB`, met: bytes < maxMegabytes * 1e6 },
  };
}
