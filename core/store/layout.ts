// Declares every file of the store once. `purge`, `doctor` and retention read this table, and a test compares it with
// docs/formats.md.
import { SEPARATOR } from "@std/path";
import { listDirectory, TEMP_SUFFIX } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

export interface StoreFileType {
  /** The path relative to the store, with a `{placeholder}` for each variable part. */
  path: string;
  /** The data category. `quotes` is the user's text, which retention deletes even from a corrupt file. */
  category: "metrics" | "quotes" | "search" | "backups" | "rules" | "state" | "logs" | "installs" | "settings";
  /** The label under which `purge` lists the file. `purge` keeps a file that has none. */
  purgeLabel?: string;
  /** Whether Debrief can recreate the file, from the transcripts or from nothing. */
  canRebuild: boolean;
  /**
   * Distinguishes the file from another program's file at the same path: the top-level fields of a JSON document, with
   * `|` between alternatives, or a pattern for other content.
   */
  signature?: string[] | RegExp;
}

const EMPTY = /^$/;

// deno-fmt-ignore
export const STORE_LAYOUT = {
  session: { path: "sessions/{key}.json", category: "quotes", purgeLabel: "session states, with quotes", canRebuild: true, signature: ["version", "agent"] },
  openMarker: { path: "open/{key}", category: "state", purgeLabel: "internal state", canRebuild: true, signature: EMPTY },
  checkProgress: { path: "checks/{key}.json", category: "state", purgeLabel: "internal state", canRebuild: true, signature: ["version", "checks"] },
  ledger: { path: "ledgers/{key}.json", category: "metrics", purgeLabel: "history", canRebuild: true, signature: ["version", "key"] },
  index: { path: "index.json", category: "metrics", purgeLabel: "history", canRebuild: true, signature: ["edition|cacheKey", "sessions"] },
  measurements: { path: "measurements.json", category: "metrics", purgeLabel: "history", canRebuild: true, signature: ["version", "results"] },
  catalog: { path: "catalogs/{agent}.json", category: "metrics", purgeLabel: "history", canRebuild: true, signature: ["version", "databases"] },
  dashboard: { path: "dashboard.html", category: "quotes", purgeLabel: "dashboard, with prompts", canRebuild: true, signature: /^.*\n.*<meta name="generator" content="Debrief">/ },
  searchText: { path: "search/{key}.txt", category: "search", purgeLabel: "search text", canRebuild: true },
  tombstone: { path: "purged/{project}.json", category: "state", purgeLabel: "history", canRebuild: false },
  backup: { path: "backups/{key}.jsonl.gz", category: "backups", purgeLabel: "transcript backups", canRebuild: false },
  globalRules: { path: "rules.json", category: "rules", purgeLabel: "personal rules", canRebuild: false, signature: ["version", "rules"] },
  projectRegistry: { path: "projects.json", category: "installs", canRebuild: true },
  projectRoot: { path: "projects/{project}/root", category: "state", purgeLabel: "internal state", canRebuild: true },
  projectRules: { path: "projects/{project}/rules.json", category: "rules", purgeLabel: "personal rules", canRebuild: false, signature: ["version", "rules"] },
  inbox: { path: "projects/{project}/inbox.json", category: "quotes", purgeLabel: "unreviewed quotes", canRebuild: false },
  notices: { path: "projects/{project}/notices.json", category: "state", purgeLabel: "internal state", canRebuild: false },
  outboxEntry: { path: "outbox/{outbox}/sessions/{key}.json", category: "quotes", purgeLabel: "sync outbox", canRebuild: true, signature: ["version", "root"] },
  outboxMarker: { path: "outbox/{outbox}/{list}/{key}", category: "state", purgeLabel: "sync outbox", canRebuild: true },
  syncHealth: { path: "outbox/{outbox}/health.json", category: "state", purgeLabel: "sync outbox", canRebuild: true },
  job: { path: "jobs/{job}", category: "state", purgeLabel: "internal state", canRebuild: false, signature: EMPTY },
  dailyQuotas: { path: "allowances.json", category: "state", purgeLabel: "internal state", canRebuild: true, signature: ["version", "day"] },
  compactionThresholds: { path: "compaction-points.json", category: "state", purgeLabel: "internal state", canRebuild: false, signature: ["version", "points"] },
  backgroundQueue: { path: "background.json", category: "state", purgeLabel: "internal state", canRebuild: false, signature: ["version", "sessions"] },
  backgroundWorkDir: { path: "background", category: "state", canRebuild: true },
  receipts: { path: "installs.json", category: "installs", canRebuild: false },
  checkHooks: { path: "check-hooks.json", category: "installs", canRebuild: false },
  copyRecords: { path: "copies.json", category: "installs", canRebuild: false },
  launcherPluginDir: { path: "claude-plugin", category: "installs", canRebuild: true },
  userConfig: { path: "config.json", category: "settings", canRebuild: false },
  cues: { path: "cues.json", category: "settings", canRebuild: false },
  log: { path: "debrief.log", category: "logs", purgeLabel: "logs", canRebuild: false },
  lastFailure: { path: "last-failure", category: "logs", purgeLabel: "logs", canRebuild: false, signature: /^\d+ / },
  lock: { path: "locks/{name}", category: "state", canRebuild: true },
} satisfies Record<string, StoreFileType>;

export type StoreFileName = keyof typeof STORE_LAYOUT;

/** The source of a regular expression that matches a session key. */
export const KEY_PATTERN = "[a-z]+-\\w[\\w.-]*";

/**
 * Returns the path of a file of type `name`, with `values` in place of its placeholders. With fewer values than
 * placeholders, returns the directory that contains the first unfilled one.
 */
export function getStorePath({ storeDir }: Pick<Host, "storeDir">, name: StoreFileName, ...values: string[]): string {
  const segments: string[] = [];
  for (const segment of STORE_LAYOUT[name].path.split("/")) {
    const value = segment.startsWith("{") ? values.shift() : "";
    if (value === undefined) break;
    segments.push(value + segment.slice(segment.indexOf("}") + 1));
  }
  // `join` would normalize every path again, which is slow for thousands of ledgers.
  return [storeDir, ...segments].join(SEPARATOR);
}

/** Lists the keys of the sessions that have a file of type `name`. Files with other names are not Debrief's. */
export function listKeys(host: Host, name: StoreFileName): string[] {
  const suffix = STORE_LAYOUT[name].path.split("{key}")[1] ?? "";
  const keyPattern = new RegExp(`^${KEY_PATTERN}$`);
  return listDirectory(getStorePath(host, name))
    .filter(({ name, isDirectory }) => !isDirectory && name.endsWith(suffix) && !name.endsWith(TEMP_SUFFIX))
    .map(({ name }) => name.slice(0, name.length - suffix.length))
    .filter((key) => keyPattern.test(key));
}
