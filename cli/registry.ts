import type { Commands } from "./command.ts";

/** Module loaders by the first word of each command, in help order. */
export const COMMANDS: Record<string, () => Promise<{ commands: Commands }>> = {
  init: () => import("./commands/init.ts"),
  status: () => import("./commands/status.ts"),
  statusline: () => import("./commands/status.ts"),
  sessions: () => import("./commands/sessions.ts"),
  search: () => import("./commands/search.ts"),
  show: () => import("./commands/show.ts"),
  report: () => import("./commands/report.ts"),
  dashboard: () => import("./commands/dashboard.ts"),
  rules: () => import("./commands/rules.ts"),
  reflect: () => import("./commands/reflect.ts"),
  corrections: () => import("./commands/corrections.ts"),
  handover: () => import("./commands/handover.ts"),
  resume: () => import("./commands/resume.ts"),
  feedback: () => import("./commands/feedback.ts"),
  replay: () => import("./commands/replay.ts"),
  projects: () => import("./commands/projects.ts"),
  setup: () => import("./commands/setup.ts"),
  sync: () => import("./commands/sync.ts"),
  config: () => import("./commands/config.ts"),
  doctor: () => import("./commands/doctor.ts"),
  claude: () => import("./commands/claude.ts"),
  plugin: () => import("./commands/plugin.ts"),
  templates: () => import("./commands/templates.ts"),
  uninstall: () => import("./commands/uninstall.ts"),
  purge: () => import("./commands/purge.ts"),
  completions: () => import("./commands/completions.ts"),
  hook: () => import("./commands/internal.ts"),
  skill: () => import("./commands/internal.ts"),
  worker: () => import("./commands/internal.ts"),
};

/** Loaders of the subcommands that need much less code than the rest of their command. */
export const SUBCOMMANDS: typeof COMMANDS = {
  "reflect digest": () => import("./commands/digest.ts"),
};

export async function loadAllCommands(): Promise<Commands> {
  return Object.assign({}, ...await Promise.all(Object.values(COMMANDS).map(async (load) => (await load()).commands)));
}
