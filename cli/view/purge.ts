import { dirname } from "@std/path";
import type { PurgeItem } from "../../core/purge/item.ts";
import { formatCount } from "../../core/util/text.ts";
import { formatColumns } from "./columns.ts";

/** Formats `items` grouped by kind and directory, followed by each file that `purge` skips. */
export async function formatPurgeItems(items: PurgeItem[]): Promise<string> {
  const groups = Map.groupBy(items.filter(({ skipReason }) => !skipReason), ({ kind, topDir }) => `${kind} ${topDir}`);
  const rows = [...groups.values()].map((group) => {
    const [{ kind = "", path = "", topDir = "" } = {}] = group;
    const directory = group.every((item) => dirname(item.path) === dirname(path)) ? dirname(path) : topDir;
    const prefix = group.some(({ remainingText }) => remainingText !== undefined) ? "lines of " : "";
    return [`  ${kind}`, prefix + formatCount(group.length, "file"), group.length > 1 ? directory : path];
  });
  const skippedRows = items.flatMap(({ path, skipReason }) =>
    skipReason ? [["  left", `${path} (${skipReason})`]] : []
  );
  return [await formatColumns(rows), await formatColumns(skippedRows)].filter(Boolean).join("\n");
}
