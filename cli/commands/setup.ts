import { findProject } from "../../core/projects/discovery.ts";
import { getRegistryRevision } from "../../core/projects/moves.ts";
import { refreshProjects } from "../../core/projects/refresh.ts";
import { readSyncConfig, type SyncConfig } from "../../core/sync/config.ts";
import type { SetupOptions } from "../../core/sync/setup.ts";
import { getSyncStatus } from "../../core/sync/status.ts";
import type { Host } from "../../core/system/host.ts";
import { InvalidDataError } from "../../core/util/schema.ts";
import { formatCount } from "../../core/util/text.ts";
import { type Commands, getExclusiveFlag, type Invocation } from "../command.ts";
import { hasTerminal, print } from "../io.ts";
import { parseEndpointFlags, parseOptionFlags } from "./setup/flags.ts";
import { askEndpoint, askOptions } from "./setup/questions.ts";

const FLAGS = {
  "otlp URL": "Send metrics to this OTLP/HTTP endpoint",
  "codemie URL": "Send metrics to the CodeMie API, such as https://codemie.example.com/code-assistant-api",
  "codemie-project NAME": "The CodeMie project; without one, only super admins see the metrics",
  "header LINE": "A credential, as 'NAME: VALUE', or @FILE with one per line, or @- for stdin; may be repeated",
  "cookie VALUE": "CodeMie's SSO cookie, or @FILE, or @- for stdin",
  "project DIR": "Add this project; may be repeated (initial default: the current project)",
  "without DIR": "Remove this project, and erase its queued records",
  "all-projects": "Sync every project",
  "conversations WORD": "yes sends conversations to CodeMie too, with secrets redacted (initial default: no)",
  "ca FILE": "Also trust the certificate authority in this PEM file",
  off: "Turn sync off, and erase the credentials and queued records",
};

export const commands: Commands = {
  setup: {
    description: "Choose where session metrics are sent, and test the connection\n" +
      "Prompts if no flag is given. Omitted options keep their values unless the destination changes.",
    flags: FLAGS,
    run: runSetup,
  },
};

async function runSetup(invocation: Invocation): Promise<void> {
  const { app } = invocation;
  const givenFlags = Object.keys(FLAGS).map((flag) => flag.split(" ")[0] ?? "")
    .filter((flag) => invocation.hasFlag(flag) || invocation.getFlag(flag));
  if (invocation.hasFlag("off")) getExclusiveFlag(invocation, givenFlags);
  const { buildSyncConfig, saveSyncConfig, testConnection } = await import("../../core/sync/setup.ts");
  let config: SyncConfig | undefined;
  if (!invocation.hasFlag("off")) {
    const { options, previous } = await chooseOptions(invocation, {
      isInteractive: !givenFlags.length && hasTerminal(),
    });
    config = buildSyncConfig(options, app.now(), previous);
    await testConnection(app, config);
  }
  const erasedCount = saveSyncConfig(app, config);
  print(config ? (await import("../view/sync.ts")).formatConsent(config) : "Sync is off.");
  if (erasedCount) {
    print(`Erased unsent records of ${formatCount(erasedCount, "session")}, which this choice does not cover.`);
  }
  const { queued } = getSyncStatus(app);
  if (queued) print(`${formatCount(queued, "session")} queued: \`debrief sync\` sends them now.`);
}

/** Reads the options from prompts or flags. Their defaults are from `previous`, the config of the same endpoint. */
async function chooseOptions(
  invocation: Invocation,
  { isInteractive }: { isInteractive: boolean },
): Promise<{ options: SetupOptions; previous?: SyncConfig }> {
  const { app, getFlagValues } = invocation;
  // Consent follows a move only once the move is recorded.
  refreshProjects(app);
  for (const directory of [...getFlagValues("project"), ...getFlagValues("without")]) findProject(app, directory);
  const current = readValidConfig(app);
  const endpoint = isInteractive ? askEndpoint(current) : parseEndpointFlags(invocation);
  const previous = current?.destination === endpoint.destination && current.url === endpoint.url ? current : undefined;
  const defaults: SetupOptions = {
    ...endpoint,
    headers: previous?.headers ?? {},
    projects: Object.keys(previous?.projects ?? {}),
    projects_revision: getRegistryRevision(app),
    codemie_project: previous?.codemie_project,
    conversations: Boolean(previous?.conversations_since),
    ca_file: previous?.ca_file,
    timeout_seconds: previous?.timeout_seconds,
  };
  const options = isInteractive
    ? askOptions(app, defaults)
    : await parseOptionFlags(invocation, defaults, { isFirst: !previous });
  return { options, previous };
}

/** Returns undefined for an invalid sync configuration, because `setup` replaces it. */
function readValidConfig(host: Host): SyncConfig | undefined {
  try {
    return readSyncConfig(host);
  } catch (error) {
    if (error instanceof InvalidDataError) return undefined;
    throw error;
  }
}
