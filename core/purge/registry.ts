// Removes the traces of project identity that `uninstall` and `purge` have made unnecessary.
import type { AppContext } from "../agent/registry.ts";
import { openCheckHookRecords } from "../install/check_hook_files.ts";
import { openCopyRecords } from "../install/copies.ts";
import { readIdentity, removeMarker } from "../projects/identity.ts";
import { openReceipts } from "../projects/receipts.ts";
import { readRegistry, updateRegistry } from "../projects/registry_file.ts";
import { getStorePath } from "../store/layout.ts";
import { tryOrLog } from "../store/log.ts";
import { readSyncConfig } from "../sync/config.ts";
import { catchError, removePath } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { listStoreFiles } from "./store_files.ts";

/** Deletes the marker of the repository whose common directory is `git`, or of all. Their file ids still identify them. */
export function removeMarkers(host: Host, git?: string): void {
  if (!readRegistry(host).projects.some(({ marker }) => marker)) return;
  tryOrLog(host, () => {
    // An entry that expects a missing marker could lose its repository, so the registry is written first.
    const directories = updateRegistry(host, ({ projects }) =>
      projects.flatMap((entry) => {
        if (!entry.git || entry.git !== (git ?? entry.git) || readIdentity(entry).marker !== entry.marker) return [];
        delete entry.marker;
        return entry.git;
      }));
    directories.forEach(removeMarker);
  });
}

/** Deletes the registry and the markers if they record no move, and no data, install or consent refers to a project. */
export function removeUnusedRegistry(app: AppContext): void {
  const isUnused = catchError(() =>
    !readRegistry(app).moves.length && !readSyncConfig(app) &&
    !openReceipts(app).read().installs.length && !openCopyRecords(app).read().copies.length &&
    !openCheckHookRecords(app).read().files.length &&
    !listStoreFiles(app).some(({ key, projectHash, skipReason }) => key || projectHash || skipReason)
  );
  if (!isUnused) return;
  removeMarkers(app);
  tryOrLog(app, () => removePath(getStorePath(app, "projectRegistry")));
}
