import { writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { spawnSelfInBackground } from "../system/process.ts";
import { getStorePath } from "./layout.ts";

export const JOB_KINDS = ["backup", "close", "checkpoint", "sweep", "commands"] as const;

/** An idempotent task for the worker, on the session with `key`. */
export interface Job {
  kind: typeof JOB_KINDS[number];
  key: string;
}

export function getJobsDir(host: Host): string {
  return getStorePath(host, "job");
}

/** Writes an empty file for each of `jobs`, and starts a worker that outlives this process. */
export function enqueueJobs(host: Host, jobs: Job[]): void {
  if (!jobs.length) return;
  for (const { kind, key } of jobs) writePrivateFile(getStorePath(host, "job", `${kind}@${key}`), "");
  spawnSelfInBackground(host, ["worker", "--background"]);
}
