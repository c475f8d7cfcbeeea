import { ALL_PROJECTS, type SyncConfig } from "../../core/sync/config.ts";
import type { SyncRequest } from "../../core/sync/destination.ts";
import { buildHeaders } from "../../core/sync/http.ts";
import { sanitizeLine } from "../../core/util/text.ts";

/** Formats `request` as it would be sent, with credential values masked. */
export function formatSyncRequest(config: SyncConfig, request: SyncRequest, { json }: { json: boolean }): string {
  const { method, path, body } = request;
  const url = config.url + path;
  const maskedHeaders = Object.fromEntries(Object.keys(config.headers).map((name) => [name, "[hidden]"]));
  const headers = { ...maskedHeaders, ...buildHeaders(request) };
  if (json) return JSON.stringify({ method, url, headers, body });
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return [`${method} ${url}`, ...lines, "", JSON.stringify(body, null, 2), ""].join("\n");
}

/** Describes the destination, data and projects that the user has consented to. */
export function formatConsent(config: SyncConfig): string {
  const { destination, url, projects, conversations_since, codemie_project } = config;
  const selectedProjects = projects[ALL_PROJECTS] ? ["all projects"] : Object.keys(projects);
  return [
    `Connected to ${url}. It gets ${
      conversations_since
        ? "metrics and conversations, with secrets redacted,"
        : "metrics, with no prompts and no code,"
    } of new sessions in:`,
    ...(selectedProjects.length ? selectedProjects : ["no project"]).map((root) => `  ${sanitizeLine(root)}`),
    ...destination === "codemie" && !codemie_project
      ? ["CodeMie shows these metrics only to super admins until you run `debrief setup --codemie-project NAME`."]
      : [],
    "`debrief sync --past` sends the earlier sessions too; add --dry-run to see what would be sent.",
  ].join("\n");
}
