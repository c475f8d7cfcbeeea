import { basename, join } from "@std/path";
import { loadSettings } from "../config/settings.ts";
import { isPathTracked } from "../projects/git_index.ts";
import { listDirectory, readText, statIfExists, TEMP_SUFFIX_PATTERN } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { findSymlinksInPath } from "../system/safe_paths.ts";
import { hasValidChecksum } from "../util/checksum.ts";
import { createLineItems, listOrSkip, type PurgeItem, SYMLINK_SKIP_REASON } from "./item.ts";

/** Lists the feedback and reflection files under `root`. Edited or tracked files are marked as skipped. */
export function listProjectFiles(host: Host, root: string): PurgeItem[] {
  return listOrSkip(
    { kind: "", path: root, topDir: root },
    () => statIfExists(root) ? scanProjectFiles(host, root) : [],
  );
}

function scanProjectFiles(host: Host, root: string): PurgeItem[] {
  const isTracked = (path: string): boolean => isPathTracked(path) !== false;

  function scanDirectory(kind: string, relativeDir: string, namePattern: RegExp): PurgeItem[] {
    const directory = join(root, relativeDir);
    const [link] = findSymlinksInPath(root, directory);
    if (link) {
      return statIfExists(directory) ? [{ kind, path: link, topDir: root, skipReason: SYMLINK_SKIP_REASON }] : [];
    }
    const entries = listDirectory(directory);
    const createItem = (name: string): PurgeItem => ({ kind, path: join(directory, name), topDir: root });
    const items = entries.filter((entry) =>
      entry.isFile && namePattern.test(entry.name.replace(TEMP_SUFFIX_PATTERN, ""))
    )
      .flatMap(({ name }) =>
        listOrSkip(createItem(name), (): PurgeItem[] => {
          const { path } = createItem(name);
          const isUnedited = TEMP_SUFFIX_PATTERN.test(name) || hasValidChecksum(readText(path) ?? "");
          const editReason = isUnedited ? undefined : "it was edited, or Debrief did not write it";
          return [{ ...createItem(name), skipReason: editReason ?? (isTracked(path) ? "git tracks it" : undefined) }];
        })
      );
    const deletedNames = items.filter(({ skipReason }) => !skipReason).map(({ path }) => basename(path));
    if (!deletedNames.length) return items;

    const [index, gitignore] = [createItem("index.md"), createItem(".gitignore")];
    if (!isTracked(index.path)) {
      items.push(
        ...createLineItems(index, (line) => deletedNames.some((name) => line.includes(`](${name})`)), "# Reflections"),
      );
    }
    const remainingCount = entries.length -
      items.filter(({ skipReason, remainingText }) => !skipReason && remainingText === undefined).length;
    const isGitignoreManaged = (): boolean =>
      /^(\*\n$|\/\.gitignore\n)/.test(readText(gitignore.path) ?? "") && !isTracked(gitignore.path);
    const hasGitignore = entries.some(({ name, isFile }) => isFile && name === ".gitignore");
    return remainingCount === 1 && hasGitignore && isGitignoreManaged() ? [...items, gitignore] : items;
  }

  const directories: [kind: string, path: string, namePattern: RegExp][] = [
    ["feedback", loadSettings(host, root).settings["feedback.dir"], /^feedback-[\d-]{10}\.md$/],
    ["reflections", ".claude/reflections", /^reflection-[\d-]{10}-[0-9a-f]{8}\.md$/],
  ];
  return directories.flatMap(([kind, path, namePattern]) =>
    listOrSkip({ kind, path: join(root, path), topDir: root }, () => scanDirectory(kind, path, namePattern))
  );
}
