// Sync status for other commands. The status line calls it, so it reads no record and loads no destination.
import type { Host } from "../system/host.ts";
import { formatCount, getErrorMessage, sanitizeLine } from "../util/text.ts";
import { formatDuration } from "../util/time.ts";
import { ALL_PROJECTS, getProjectConsentTime, readSyncConfig, type SyncConfig } from "./config.ts";
import { getRemainingWaitMs, isPaused, readHealth } from "./health.ts";
import { getOutboxName, listOutboxKeys } from "./outbox.ts";

export interface SyncStatus {
  line: string;
  state: "off" | "misconfigured" | "waiting" | "connected" | "failing" | "paused";
  destination?: string;
  last_success?: string;
  /** The counts of sessions, across all projects, with pending records and with rejected records. */
  queued?: number;
  refused?: number;
  last_error?: string;
  retry_at?: string;
}

/** Returns the sync status of the project at `root`, or of all projects if it is omitted. Never throws. */
export function getSyncStatus(host: Host, root?: string): SyncStatus {
  try {
    const config = readSyncConfig(host);
    if (!config) return { line: "off", state: "off" };
    if (root !== undefined && !getProjectConsentTime(config, root)) {
      return { line: "off for this project", state: "off" };
    }
    return buildStatus(host, config);
  } catch (error) {
    const message = sanitizeLine(getErrorMessage(error));
    return { line: `✗ ${message}`, state: "misconfigured", last_error: message };
  }
}

function buildStatus(host: Host, config: SyncConfig): SyncStatus {
  const health = readHealth(host, config);
  const { success, failure, refusal } = health;
  const outbox = getOutboxName(config);
  const queued = listOutboxKeys(host, outbox, "queued").length;
  const refused = listOutboxKeys(host, outbox, "refused").length;
  const now = host.now();
  let state: keyof typeof headlines = success ? "connected" : "waiting";
  if (failure) state = isPaused(health, config) ? "paused" : "failing";
  const waitMs = state === "failing" && getRemainingWaitMs(health, "wait", now);
  const lastSuccess = success ? `${formatDuration(now - success)} ago` : "never";
  const headlines = {
    waiting: "On; nothing sent yet",
    connected: `✓ Connected (last: ${lastSuccess})`,
    failing: `✗ Failing (last success: ${lastSuccess})`,
    paused: `✗ Paused until \`debrief setup\` renews the login (last success: ${lastSuccess})`,
  };
  const parts = [
    headlines[state],
    queued && `${formatCount(queued, "session")} queued`,
    failure?.message,
    refused && `${formatCount(refused, "session")} refused (${refusal}); \`debrief sync --refused\` tries again`,
  ];
  return {
    line: parts.filter(Boolean).join(" | "),
    state,
    destination: config.destination,
    last_success: success ? new Date(success).toISOString() : undefined,
    queued,
    refused,
    last_error: failure?.message ?? (refused ? refusal : undefined),
    retry_at: waitMs ? new Date(now + waitMs).toISOString() : undefined,
  };
}

/** Returns the sync settings for `debrief config`, with header values masked. */
export function listSyncSettings(host: Host): Record<string, unknown> {
  const config = readSyncConfig(host);
  if (!config) return {};
  const { destination, url, headers, projects, conversations_since, ca_file, timeout_seconds } = config;
  return {
    "sync.destination": destination,
    "sync.url": url,
    "sync.headers": Object.keys(headers).map((name) => `${name}: [hidden]`).join(", ") || "none",
    "sync.projects": projects[ALL_PROJECTS] ? ALL_PROJECTS : Object.keys(projects).join(", ") || "none",
    "sync.conversations": destination === "codemie" && Boolean(conversations_since),
    ...config.codemie_project && { "sync.codemie_project": config.codemie_project },
    ...ca_file && { "sync.ca_file": ca_file },
    ...timeout_seconds && { "sync.timeout_seconds": timeout_seconds },
  };
}
