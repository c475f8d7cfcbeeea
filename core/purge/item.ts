import { catchError, isSymlink, readText, writeFileDurably } from "../system/fs.ts";
import { removeWithEmptyParents } from "../system/safe_paths.ts";
import { getErrorMessage } from "../util/text.ts";

/** A file that contains Debrief's data. */
export interface PurgeItem {
  kind: string;
  path: string;
  /** Parent directories that become empty are removed, up to this one. */
  topDir: string;
  /** The text to keep, for a file that also has other content. */
  remainingText?: string;
  /** The reason that the file is skipped. */
  skipReason?: string;
}

export const SYMLINK_SKIP_REASON = "it is a symlink, and nothing is erased through one";

/** Returns the result of `listItems`. If it throws, returns `item` as skipped, with the error as the reason. */
export function listOrSkip<T extends PurgeItem>(item: PurgeItem, listItems: () => T[]): (T | PurgeItem)[] {
  let reason = "";
  return catchError(listItems, (error) => reason = getErrorMessage(error)) ?? [{ ...item, skipReason: reason }];
}

/** Returns `item` if any line passes `shouldDelete`. The file is deleted whole if only `emptyText` would remain. */
export function createLineItems(item: PurgeItem, shouldDelete: (line: string) => boolean, emptyText = ""): PurgeItem[] {
  return listOrSkip(item, (): PurgeItem[] => {
    if (isSymlink(item.path)) return [{ ...item, skipReason: SYMLINK_SKIP_REASON }];
    const text = readText(item.path) ?? "";
    const rest = text.split(/(?<=\n)/).filter((line) => !shouldDelete(line)).join("");
    return rest === text ? [] : [{ ...item, remainingText: rest.trim() === emptyText ? undefined : rest }];
  });
}

export function erasePurgeItem({ path, topDir, remainingText, skipReason }: PurgeItem): void {
  if (skipReason) return;
  if (remainingText === undefined) removeWithEmptyParents(path, topDir);
  else writeFileDurably(path, remainingText);
}
