import { isAbsolute } from "@std/path";
import { getStorePath } from "../store/layout.ts";
import { catchError, listDirectory, readText } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

/** Lists the project directories in the store, each with the root that it had at its last write. */
export function listStoredProjects(host: Host): { id: string; root: string }[] {
  return (catchError(() => listDirectory(getStorePath(host, "projectRoot"))) ?? []).flatMap(({ name: id }) => {
    const root = /^[0-9a-f]{14}$/.test(id) && catchError(() => readText(getStorePath(host, "projectRoot", id)));
    return root && isAbsolute(root) ? { id, root } : [];
  });
}
