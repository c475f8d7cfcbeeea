import { editUserConfig } from "../config/user_config_editor.ts";
import { registerProject } from "../projects/discovery.ts";
import type { Host } from "../system/host.ts";
import { createJsoncEditor } from "../util/json_editor.ts";
import { ALL_PROJECTS, getProjectConsentTime, type SyncConfig } from "./config.ts";
import { DESTINATIONS } from "./destinations/registry.ts";
import { updateHealth } from "./health.ts";
import { sendRequest } from "./http.ts";
import { prepareNetwork } from "./network.ts";
import { filterByConsent, getOutboxName, listUnsentSessions, updateOutboxEntry } from "./outbox.ts";

/** The input of `debrief setup`. `projects` holds project roots, or only `ALL_PROJECTS`. */
export type SetupOptions = Omit<SyncConfig, "projects" | "conversations_since"> & {
  projects: string[];
  conversations: boolean;
};

/** Builds the config. Consent in `previous`, a config of the same destination, keeps its start time. */
export function buildSyncConfig(
  { projects, conversations, ...rest }: SetupOptions,
  now: number,
  previous?: SyncConfig,
): SyncConfig {
  const timestamp = new Date(now).toISOString();
  const roots = projects.includes(ALL_PROJECTS) ? [...Object.keys(previous?.projects ?? {}), ALL_PROJECTS] : projects;
  return {
    ...rest,
    projects: Object.fromEntries(
      roots.map((root) => [root, previous && getProjectConsentTime(previous, root) || timestamp]),
    ),
    conversations_since: conversations ? previous?.conversations_since ?? timestamp : undefined,
  };
}

/** Sends the destination's probe request, and throws unless it is accepted. */
export async function testConnection(host: Host, config: SyncConfig): Promise<void> {
  prepareNetwork(host, config);
  const { probeRequest, getUrlHint } = DESTINATIONS[config.destination];
  const { kind, message } = await sendRequest(config, probeRequest, host.now);
  if (kind === "accepted") return;
  const problem = `Cannot ${kind === "unauthorized" ? "log in" : "send"} to ${config.url}: ${message}`;
  throw new Error([problem, getUrlHint?.(config.url), "Nothing was changed."].filter(Boolean).join("\n"));
}

/** Returns `text`, the user's config at `path`, with its `sync` section set to `config`. */
function setSyncSection(text: string, path: string, config: SyncConfig | undefined): string {
  const editor = createJsoncEditor(text, path);
  if (!config && editor.get(["sync"]) === undefined) return text;
  editor.set(["sync"], config ?? null);
  return editor.getText();
}

/**
 * Saves `config`, or disables sync if it is undefined. Returns the number of sessions whose unsent records were deleted
 * because consent no longer covers them.
 */
export function saveSyncConfig(host: Host, config: SyncConfig | undefined): number {
  for (const root of Object.keys(config?.projects ?? {})) if (root !== ALL_PROJECTS) registerProject(host, root);
  editUserConfig(host, (text, path) => setSyncSection(text, path, config));
  if (config) updateHealth(host, config, { failure: undefined });

  let erasedCount = 0;
  for (const { outbox, key } of listUnsentSessions(host)) {
    const consent = config && outbox === getOutboxName(config) ? config : undefined;
    updateOutboxEntry(host, outbox, key, (entry) => {
      const filtered = entry && filterByConsent(consent, entry);
      if (filtered?.records.length !== entry?.records.length) erasedCount++;
      return filtered;
    });
  }
  return erasedCount;
}
