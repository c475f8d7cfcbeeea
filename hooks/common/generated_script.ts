// For the agents that have no command hooks, and load a script that Debrief generates.
import type { CallFilter } from "../../core/agent/installer.ts";

/** Generates the declarations of `COMMAND_FILTERS`, `PATH_FILTERS` and `passesFilter`. */
export function generateFilterSource({ commands, paths }: CallFilter): string {
  const formatFragments = (patterns: string[]): string =>
    JSON.stringify(patterns.map((pattern) => pattern.split(/[*/]/).filter(Boolean)));
  return `// A call starts a process only if its command or path contains all strings of one list.
const COMMAND_FILTERS = ${formatFragments(commands)};
const PATH_FILTERS = ${formatFragments(paths)};

const passesFilter = (filters, text) => filters.some((fragments) => fragments.every((part) => text.includes(part)));`;
}
