import { fromFileUrl, join } from "@std/path";
import { catchError } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";

export const TRANSCRIPT_DIRECTORY_NAMES = ["sessions", "archived_sessions"];

/** Converts `value` to a path if it is a `file://` URL, as Codex writes some paths. */
export function decodePath(value: string): string {
  return value.startsWith("file://") ? catchError(() => fromFileUrl(value)) ?? value : value;
}

export function getCodexHome({ env, home }: Host): string {
  return env.CODEX_HOME || join(home, ".codex");
}
