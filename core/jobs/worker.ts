import { join } from "@std/path";
import type { AppContext } from "../agent/registry.ts";
import { getJobsDir, type Job, JOB_KINDS } from "../store/job_queue.ts";
import { acquireLock, acquireLockWithTimeout } from "../store/lock.ts";
import { logFailure, tryOrLog } from "../store/log.ts";
import { listDirectory, removePath, renamePath, statIfExists, TEMP_SUFFIX } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { DAY_MS } from "../util/time.ts";
import { runJob, runNetworkJobs } from "./handlers.ts";

/** The suffix of a job that a worker has started. The file remains if the job fails or the worker is killed. */
const CLAIMED_SUFFIX = "@taken";
const RETRY_PERIOD_MS = 7 * DAY_MS;

/**
 * Runs jobs until the queue is empty. One worker runs at a time and one more may wait for it. With `isBackground`, a third
 * returns after a second, because the waiting worker will find its jobs.
 */
export async function runWorker(app: AppContext, { isBackground }: { isBackground: boolean }): Promise<void> {
  const releaseWaitLock = isBackground
    ? await acquireLockWithTimeout(app, "next-worker", 1000)
    : acquireLock(app, "next-worker");
  if (!releaseWaitLock) return;
  const release = acquireLock(app, "worker");
  releaseWaitLock();
  try {
    for (let jobs = claimJobs(app, { includeClaimed: true }); jobs.length; jobs = claimJobs(app)) {
      for (const { job, path } of jobs) {
        try {
          await runJob(app, job);
          removePath(path);
        } catch (error) {
          logFailure(app, error);
          if (app.now() - Number(statIfExists(path)?.mtime) > RETRY_PERIOD_MS) removePath(path);
        }
      }
    }
    await runNetworkJobs(app);
  } finally {
    release();
  }
}

/** Claims the new jobs, and with `includeClaimed` those of earlier workers. A job enqueued again runs again. */
function claimJobs(host: Host, { includeClaimed = false } = {}): { job: Job; path: string }[] {
  const directory = getJobsDir(host);
  const names = listDirectory(directory).map(({ name }) => name)
    .filter((name) => !name.endsWith(TEMP_SUFFIX) && (includeClaimed || !name.endsWith(CLAIMED_SUFFIX)));
  return JOB_KINDS.flatMap((kind) => {
    const claimedNames = new Set<string>();
    for (const name of names.filter((name) => name.startsWith(`${kind}@`))) {
      const claimedName = name.endsWith(CLAIMED_SUFFIX) ? name : name + CLAIMED_SUFFIX;
      tryOrLog(host, () => {
        if (name !== claimedName) renamePath(join(directory, name), join(directory, claimedName));
        claimedNames.add(claimedName);
      });
    }
    return [...claimedNames].map((name) => ({
      job: { kind, key: name.slice(kind.length + 1, -CLAIMED_SUFFIX.length) },
      path: join(directory, name),
    }));
  });
}
