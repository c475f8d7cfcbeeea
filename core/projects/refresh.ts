// Checks every registered project, for the commands and jobs that act on projects other than the current one.
import { dirname, join } from "@std/path";
import { tryOrLog } from "../store/log.ts";
import { catchError, isPresent, listDirectory } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { findProject } from "./discovery.ts";
import { removeMergedDocuments } from "./merge.ts";
import { readRegistry } from "./registry_file.ts";

/** Limits the search for a renamed repository in a directory such as `/tmp`. */
const MAX_SIBLING_COUNT = 500;

/** Records each project that was replaced at its path, or renamed within its parent directory. */
export function refreshProjects(host: Host): void {
  findProject(host);
  for (const { root } of readRegistry(host).projects) if (isPresent(root)) findProject(host, root);
  const missing = readRegistry(host).projects.filter(({ root, marker, gitFileId }) =>
    (marker || gitFileId) && !isPresent(root)
  );
  for (const parent of new Set(missing.map(({ root }) => dirname(root)))) {
    const siblings = catchError(() => listDirectory(parent))?.filter(({ isDirectory }) => isDirectory) ?? [];
    for (const { name } of siblings.slice(0, MAX_SIBLING_COUNT)) {
      if (isPresent(join(parent, name, ".git"))) findProject(host, join(parent, name));
    }
  }
  tryOrLog(host, () => removeMergedDocuments(host));
}
