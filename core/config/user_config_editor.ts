import { getLockName, withLock } from "../store/lock.ts";
import { ignoreNotFound, OWNER_ONLY_MODE, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { decodeUtf8 } from "../util/text.ts";
import { getUserConfigPath } from "./user_config.ts";

/** Replaces the text of the user config with the result of `edit`. The file may hold credentials, so it becomes owner-only. */
export function editUserConfig(host: Host, edit: (text: string, path: string) => string): void {
  const path = getUserConfigPath(host);
  withLock(host, getLockName("document", path), () => {
    const text = edit(decodeUtf8(ignoreNotFound(() => Deno.readFileSync(path)), path), path);
    if (statIfExists(path) && Deno.build.os !== "windows") Deno.chmodSync(path, OWNER_ONLY_MODE);
    if (text) writeFileDurably(path, text, OWNER_ONLY_MODE);
  });
}
