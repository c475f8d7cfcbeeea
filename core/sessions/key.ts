// Separate from state.ts, so that the check hook does not load the classifier.
import { getStorePath } from "../store/layout.ts";
import type { Host } from "../system/host.ts";
import { hashTextToHex } from "../util/hash.ts";

export function isSessionId(id: string): boolean {
  return /^\w[\w.-]{0,127}$/.test(id);
}

/** Returns the base name of a session's files in the store. */
export function getSessionKey(agent: string, id: string): string {
  return `${agent}-${isSessionId(id) ? id : hashTextToHex(id)}`;
}

export function getSessionPath(host: Host, key: string): string {
  return getStorePath(host, "session", key);
}
