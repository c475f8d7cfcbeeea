import type { FileChange } from "../../core/install/plan.ts";
import type { Host } from "../../core/system/host.ts";
import { shortenPath } from "../../core/system/safe_paths.ts";
import { formatColumns } from "./columns.ts";

export const ALREADY_INSTALLED = "  already installed; nothing changed";

/** Formats one line for each of `changes`. A path inside `cwd` is shown relative to it. */
export function formatFileChanges({ cwd }: Host, changes: FileChange[]): Promise<string> {
  return formatColumns(
    changes.map(({ action, path, reason }) => [`  ${action}`, shortenPath(cwd, path) + (reason ? ` (${reason})` : "")]),
  );
}
