import { join, resolve } from "@std/path";
import type { Host } from "../../core/system/host.ts";

export const DATABASE_NAME = "opencode.db";

/** OpenCode uses the XDG directories on every platform. */
export function getConfigDirectory({ env, home }: Host): string {
  return resolve(home, env.XDG_CONFIG_HOME || ".config", "opencode");
}

export function getDataDirectory({ env, home }: Host): string {
  return resolve(home, env.XDG_DATA_HOME || join(".local", "share"), "opencode");
}

/** Returns the path of the database that OpenCode uses, or undefined if it keeps its sessions in memory. */
export function getDatabasePath(host: Host): string | undefined {
  const name = host.env.OPENCODE_DB || DATABASE_NAME;
  return name === ":memory:" ? undefined : resolve(getDataDirectory(host), name);
}

/** Returns the transcript location of a session, which also covers the sessions of its subagents. */
export function formatLocation(database: string, sessionId: string): string {
  return `${database}#${sessionId}`;
}

export function parseLocation(location: string): { database: string; sessionId: string } | undefined {
  const [, database, sessionId] = /^(.+)#(ses[\w-]+)$/s.exec(location) ?? [];
  return database && sessionId ? { database, sessionId } : undefined;
}
