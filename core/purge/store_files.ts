import { dirname, join } from "@std/path";
import type { AppContext } from "../agent/registry.ts";
import { createRootResolver, type RootResolver } from "../projects/grouping.ts";
import { listProjectIds } from "../projects/registry.ts";
import {
  canContainType,
  hasSignature,
  matchStorePath,
  recoverFields,
  STORE_FILE_TYPES,
  type StorePathMatch,
} from "../store/identification.ts";
import { STORE_LAYOUT, type StoreFileType } from "../store/layout.ts";
import { getCompactionLogPath, getLogPath } from "../store/log.ts";
import { catchError, isSymlink, listDirectory, readText, statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { type JsonObject, toCount, toObject, toText } from "../util/json.ts";
import { createLineItems, listOrSkip, type PurgeItem, SYMLINK_SKIP_REASON } from "./item.ts";

/** The types that are deleted whole. `listLogItems` handles the log, line by line. */
const PURGED_TYPES = STORE_FILE_TYPES.filter((type) => type.purgeLabel && type !== STORE_LAYOUT.log);

const MANAGED_LOG_LINE = /^\[\d{4}-\d\d-\d\dT[\d:]{8}\] (\[\w+\] |session=\S+ trigger=\S+ mode=)/;

export interface StoredFile extends PurgeItem, Partial<StorePathMatch> {
  /** The current root of the session's project, if the file records it. */
  root?: string;
  /** Whether an earlier purge wrote it: a tombstone, a ledger with no facts, or an outbox entry with no records. */
  isBookmark?: boolean;
}

/** Lists the files in the store that `purge` deletes whole, and the paths that it must skip. */
export function listStoreFiles(app: AppContext): StoredFile[] {
  const resolveRoot = createRootResolver(app);
  const scanDirectory = (directory: string): StoredFile[] =>
    listDirectory(directory).flatMap(({ name, isDirectory }) => {
      const item = { kind: "", path: join(directory, name), topDir: app.storeDir };
      return listOrSkip(item, (): StoredFile[] => {
        const match = matchStorePath(app, item.path);
        const isPurged = match && PURGED_TYPES.includes(match.type) &&
          app.agents.some(({ name }) => match.key?.startsWith(`${name}-`) ?? true);
        const isScanned = PURGED_TYPES.some((type) => canContainType(app, item.path, type));
        if (isDirectory) return isScanned ? scanDirectory(item.path) : [];
        if (isSymlink(item.path)) return isPurged || isScanned ? [{ ...item, skipReason: SYMLINK_SKIP_REASON }] : [];
        return isPurged && statIfExists(item.path)?.isFile ? inspectFile(item, match, resolveRoot) : [];
      });
    });
  return listOrSkip({ kind: "", path: app.storeDir, topDir: app.storeDir }, () => scanDirectory(app.storeDir));
}

/** Returns `item` with the details that its content gives, or nothing if it is another program's file. */
function inspectFile(item: PurgeItem, match: StorePathMatch, resolveRoot: RootResolver): StoredFile[] {
  const { type, key, isLeftover } = match;
  const isSessionDocument = key !== undefined && type.path.endsWith(".json");
  let text = "";
  // The path identifies these files, so they are deleted even if they are unreadable.
  if (isSessionDocument) text = catchError(() => readText(item.path)) ?? "";
  else if (type.signature) text = readText(item.path) ?? "";
  const content = recoverFields(text);
  if (!hasSignature(match, text, content)) return [];
  const { root, registryRevision, remote } = content.fields;
  return [{
    ...item,
    ...match,
    kind: type.purgeLabel ?? "",
    root: typeof root === "string"
      ? resolveRoot({ root, registryRevision: toCount(registryRevision), remote: toText(remote) || undefined })
      : undefined,
    isBookmark: !isLeftover && isBookmark(item.path, type, content.isCorrupt ? {} : content.fields),
  }];
}

function isBookmark(path: string, type: StoreFileType, { facts, records, marks }: JsonObject): boolean {
  const isEmptyArray = (value: unknown): boolean => Array.isArray(value) && !value.length;
  if (type === STORE_LAYOUT.ledger) return isEmptyArray(facts);
  if (type !== STORE_LAYOUT.outboxEntry) return type === STORE_LAYOUT.tombstone;
  return statIfExists(path)?.size === 0 || toObject(marks).purged === 1 && isEmptyArray(records);
}

/** Returns the `files` of the project at `root`, the skipped paths, and each shared cache of that project's data. */
export function filterByProject(host: Host, files: StoredFile[], root: string): StoredFile[] {
  const keys = new Set(files.flatMap((file) => file.root === root && file.key || []));
  const projectIds = listProjectIds(host, root);
  const isInProject = ({ key, projectHash }: StoredFile): boolean =>
    key ? keys.has(key) : projectIds.includes(projectHash ?? "");
  const categories = new Set(
    files.flatMap((file) => isInProject(file) && !file.isBookmark && file.type?.category || []),
  );
  // The dashboard also shows rules and quotes, so any data of the project can be in it.
  const isSharedCache = ({ type, key, projectHash }: StoredFile): boolean =>
    type?.canRebuild === true && !key && !projectHash &&
    (type.category === "metrics" && categories.has("metrics") || type.category === "quotes" && categories.size > 0);
  return files.filter((file) => file.skipReason || isInProject(file) || isSharedCache(file));
}

/** Lists the logs that have lines written by Debrief. With `substrings`, only a line that contains one counts. */
export function listLogItems(host: Host, substrings?: string[]): PurgeItem[] {
  const shouldDelete = (line: string): boolean =>
    MANAGED_LOG_LINE.test(line) && (substrings?.some((substring) => line.includes(substring)) ?? true);
  return [getLogPath(host), getCompactionLogPath(host)].flatMap((path) => [path, `${path}.1`]).flatMap((path) =>
    createLineItems({ kind: STORE_LAYOUT.log.purgeLabel, path, topDir: dirname(path) }, shouldDelete)
  );
}
