import { basename, dirname } from "@std/path";
import { isPresent } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashRemoteUrl, MISSING_FILE_ID } from "./identity.ts";
import { findEntry, type ProjectEntry, readRegistry, updateRegistry } from "./registry_file.ts";

/** Returns whether the two projects are probably clones or copies of each other, or one directory that has moved. */
function isRelated(entry: ProjectEntry, other: ProjectEntry): boolean {
  // The remote of a local clone is the root of its origin.
  const listAddresses = ({ root, remotes = [] }: ProjectEntry): string[] => [hashRemoteUrl(root), ...remotes];
  if (entry.copiedFrom === other.id || entry.rootFileId && entry.rootFileId === other.rootFileId) return true;
  if (listAddresses(entry).some((address) => listAddresses(other).includes(address))) return true;
  if (other.marker || other.gitFileId) return false;
  // Nothing but its path is known of a project that moved before it was registered.
  const isSimilarPath = basename(other.root).replace(`@${other.id.slice(-8)}`, "") === basename(entry.root) ||
    other.rootFileId === MISSING_FILE_ID && dirname(other.root) === dirname(entry.root);
  return isSimilarPath && !isPresent(other.root);
}

/** Lists the roots of the projects that the user may want to merge with that at `root`, until `markNotified`. */
export function listRelatedRoots(host: Host, root: string): string[] {
  const registry = readRegistry(host);
  const entry = findEntry(registry, root);
  if (!entry || entry.isNotified) return [];
  return registry.projects.filter((other) => other !== entry && !other.mergedInto && isRelated(entry, other))
    .map((other) => other.root);
}

/** Records that the project at `root` has had its notice. Returns false if another process recorded that first. */
export function markNotified(host: Host, root: string): boolean {
  return updateRegistry(host, (registry) => {
    const entry = findEntry(registry, root);
    return entry !== undefined && !entry.isNotified && (entry.isNotified = true);
  });
}
