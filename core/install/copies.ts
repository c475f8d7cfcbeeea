// Plugin files and templates cannot contain a checksum. Their hashes are recorded in the store instead, so that a
// repository cannot make a user's file appear to be managed.
import { dirname, join } from "@std/path";
import semver from "semver";
import * as v from "valibot";
import { Project, registerProject } from "../projects/discovery.ts";
import { setGitExclusion } from "../projects/git_exclude.ts";
import { isPathTracked } from "../projects/git_index.ts";
import { followRenames, withCurrentPaths } from "../projects/moves.ts";
import { type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { readText, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { findSymlinksInPath, removeWithEmptyParents, resolveWithoutSymlinks } from "../system/safe_paths.ts";
import { hashTextToHex } from "../util/hash.ts";
import { normalizeLineEndings } from "../util/text.ts";
import { type FileChange, TRACKED_REASON, UNMANAGED_REASON } from "./plan.ts";
import type { OverwritePolicy } from "./template_config.ts";

const CopyRecord = v.object({
  /** A plugin directory, or the checkout that templates were copied into. */
  folder: v.string(),
  project: v.optional(Project),
  /** Keyed by path relative to `folder`. */
  files: v.record(v.string(), v.object({ version: v.string(), hash: v.string() })),
});
export type CopyRecord = v.InferOutput<typeof CopyRecord>;

const CopyRecords = v.object({ copies: v.optional(v.array(CopyRecord), () => []) });

export function openCopyRecords(host: Host): JsonDocument<{ copies: CopyRecord[] }> {
  const document = openDocument(host, getStorePath(host, "copyRecords"), { schema: CopyRecords });
  return withCurrentPaths(document, ({ copies }) => {
    for (const record of copies) if (record.project) record.folder = followRenames(host, record.project)(record.folder);
  });
}

export interface CopyRequest {
  directory: string;
  project?: Project;
  version: string;
  files: { name: string; text: string; mode?: number }[];
  /** `mirror` replaces unmodified copies regardless of version, and removes those that are not in `files`. */
  policy: OverwritePolicy | "mirror";
  /** Whether the copies are visible to git. */
  shared?: boolean;
  /** Whether the copy is automatic, in which case tracked files must not change. */
  isAutomatic?: boolean;
}

const hashContent = (text: string): string => hashTextToHex(normalizeLineEndings(text));

/** Returns whether `version` precedes `other`. A plugin's version may be partial, such as "2", or have no number. */
function isOlderVersion(version: string, other: string): boolean {
  const parseVersion = (text: string): unknown =>
    semver.coerce(text, { includePrerelease: true, loose: true }) ?? "0.0.0";
  return semver.lt(parseVersion(version), parseVersion(other));
}

/** Copies `request.files` into `request.directory`. Every target is validated before the first write. */
export function copyFiles(host: Host, request: CopyRequest): FileChange[] {
  const { directory, project, version, files, policy, shared, isAutomatic } = request;
  if (project) registerProject(host, directory);
  return openCopyRecords(host).update(({ copies }) => {
    const record = copies.find(({ folder }) => folder === directory) ?? { folder: directory, project, files: {} };
    const planned = files.map((file) => {
      const path = resolveWithoutSymlinks(directory, file.name, "a copy");
      const currentText = readText(path);
      const exists = currentText !== undefined;
      const isCurrent = exists && hashContent(currentText) === hashContent(file.text);
      let skipReason = isCurrent ? undefined : getSkipReason(request, currentText, record.files[file.name]);
      if (!isCurrent && !skipReason && isAutomatic && project && isPathTracked(path, directory)) {
        skipReason = TRACKED_REASON;
      }
      return { ...file, path, isCurrent, skipReason, exists };
    });

    if (project) {
      // Only new copies are excluded, so that a shared copy stays visible to git.
      const paths = planned.filter(({ skipReason, exists }) => shared || !skipReason && !exists).map(({ path }) =>
        path
      );
      setGitExclusion(project, directory, paths, { isExcluded: !shared });
    }
    const changes = planned.flatMap(({ name, text, mode, path, isCurrent, skipReason, exists }): FileChange[] => {
      if (skipReason) return [{ path, action: "left", reason: skipReason }];
      if (!isCurrent) writeFileDurably(path, text, mode);
      if (!isCurrent || !isOlderVersion(version, record.files[name]?.version ?? version)) {
        record.files[name] = { version, hash: hashContent(text) };
      }
      return isCurrent ? [] : [{ path, action: exists ? "updated" : "created" }];
    });
    if (!copies.includes(record) && Object.keys(record.files).length) copies.push(record);
    const obsoleteNames = Object.keys(record.files).filter((name) => !files.some((file) => file.name === name));
    return policy === "mirror" ? [...changes, ...removeCopiedFiles(record, obsoleteNames)] : changes;
  });
}

function getSkipReason(
  { policy, version }: CopyRequest,
  currentText?: string,
  recorded?: CopyRecord["files"][string],
): string | undefined {
  if (currentText === undefined || policy === "always") return undefined;
  if (policy === "never") return "overwritePolicy is never";
  if (recorded?.hash !== hashContent(currentText)) return UNMANAGED_REASON;
  return policy === "newer" && isOlderVersion(version, recorded.version)
    ? `it is from version ${recorded.version}`
    : undefined;
}

/** Removes the unmodified, untracked copies in `directory`, and deletes its record. */
export function removeCopies(host: Host, directory: string): FileChange[] {
  if (!openCopyRecords(host).read().copies.some((record) => record.folder === directory)) return [];
  return openCopyRecords(host).update(({ copies }) => {
    const index = copies.findIndex((record) => record.folder === directory);
    return copies.splice(index, index < 0 ? 0 : 1).flatMap((record) =>
      removeCopiedFiles(record, Object.keys(record.files))
    );
  });
}

function removeCopiedFiles({ folder: directory, project, files }: CopyRecord, names: string[]): FileChange[] {
  return names.flatMap((name): FileChange[] => {
    const path = join(directory, name);
    const hash = files[name]?.hash;
    delete files[name];
    const info = statIfExists(path);
    if (info) {
      const isUnmodified = info.isFile && !findSymlinksInPath(directory, path).length &&
        hashContent(readText(path) ?? "") === hash;
      if (!isUnmodified) return [{ path, action: "left", reason: "it was edited" }];
      if (project && isPathTracked(path, directory)) return [{ path, action: "left", reason: TRACKED_REASON }];
      // For a plugin, also remove its directory and the parent directory if they become empty.
      removeWithEmptyParents(path, project ? directory : dirname(dirname(directory)));
    }
    if (project) setGitExclusion(project, directory, [path], { isExcluded: false });
    return info ? [{ path, action: "removed" }] : [];
  });
}
