import { type AppContext, getAgent } from "../agent/registry.ts";
import { type Ledger, LEDGER_FORMAT, saveLedger } from "../history/ledger.ts";
import { findProject } from "../projects/discovery.ts";
import { openReceipts } from "../projects/receipts.ts";
import { refreshProjects } from "../projects/refresh.ts";
import { listLocalRoots, listProjectRoots } from "../projects/registry.ts";
import { createConversationState } from "../signals/conversation_state.ts";
import { readDocument } from "../store/document.ts";
import { getStorePath, STORE_LAYOUT, type StoreFileType } from "../store/layout.ts";
import { getLockName, withLock } from "../store/lock.ts";
import { purgeOutboxEntries } from "../sync/purge.ts";
import { catchError, type ErrorHandler } from "../system/fs.ts";
import { getErrorMessage } from "../util/text.ts";
import { erasePurgeItem, SYMLINK_SKIP_REASON } from "./item.ts";
import { listProjectFiles } from "./project_files.ts";
import { filterByProject, listLogItems, listStoreFiles, type StoredFile } from "./store_files.ts";
import { writeTombstone } from "./tombstones.ts";
import { findTranscripts, type ProjectTranscript } from "./transcripts.ts";

export interface PurgeOptions {
  /** The root of the project to purge. Undefined selects every project. */
  root?: string;
  /** Leave no bookmarks, so that the agents' transcripts are read again. */
  reread?: boolean;
}

/** Lists the files that `purgeData` would delete or skip. It writes only the moves that it finds. */
export function listStoredData(
  app: AppContext,
  { root, reread }: PurgeOptions,
  transcripts: ProjectTranscript[] = [],
): StoredFile[] {
  refreshProjects(app);
  // A corrupt file may not name its project, but the transcript of its session does.
  const rootsByKey = new Map(transcripts.map(({ key, root }) => [key, root]));
  const allFiles = listStoreFiles(app).map((file) => ({
    ...file,
    root: file.root ?? rootsByKey.get(file.key ?? ""),
  }));
  const selectedFiles = root === undefined ? allFiles : filterByProject(app, allFiles, root);
  const sessionIds = new Set(selectedFiles.flatMap(({ key }) => key?.slice(key.indexOf("-") + 1) ?? []));
  const logSubstrings = [
    ...[...sessionIds].flatMap((id) => [`session=${id} `, `session=${id}:`]),
    `${root}/`,
    `${root}\\`,
  ];
  const roots = root !== undefined ? [root] : [
    findProject(app).root,
    ...listProjectRoots(app),
    ...allFiles.flatMap((file) => file.root || []),
    ...catchError(openReceipts(app).read)?.installs.map(({ project }) => project.root) ?? [],
  ];
  return [
    ...selectedFiles.filter(({ isBookmark }) => reread || !isBookmark),
    ...listLogItems(app, root === undefined ? undefined : logSubstrings),
    ...[...new Set(roots.flatMap((root) => listLocalRoots(app, root)))].flatMap((root) => listProjectFiles(app, root)),
  ];
}

export interface PurgeResult {
  items: StoredFile[];
  /** The number of files that should have been deleted and still exist. Their `skipReason` holds the error. */
  failureCount: number;
}

/**
 * Deletes the data that `options` selects, and returns its files. A failed step calls `onError` and stops no other.
 * Files are deleted before any is rewritten, which frees the space for that on a full disk.
 */
export function purgeData(app: AppContext, options: PurgeOptions, onError: ErrorHandler): PurgeResult {
  // A running job would write some of the data again.
  return withLock(app, "worker", () => {
    const transcripts = findTranscripts(app, onError)
      .filter(({ root }) => options.root === undefined || root === options.root);
    // Tombstones come first, or a running session's hook could store its quotes again.
    const incompleteTombstones = [...Map.groupBy(options.reread ? [] : transcripts, ({ root }) => root)]
      .filter(([root, group]) => !catchError(() => writeTombstone(app, root, group, onError)));

    const items = listStoredData(app, options, transcripts);
    const resumableKeys = new Set(transcripts.map(({ key }) => key));
    // Sync has locks of its own, and does not look for symlinks.
    const isOutboxLinked = items.some(({ skipReason, path }) =>
      skipReason === SYMLINK_SKIP_REASON && path.startsWith(getStorePath(app, "outboxEntry"))
    );
    const isLedger = (item: StoredFile): boolean => hasType(item, STORE_LAYOUT.ledger);
    const isOutboxEntry = (item: StoredFile): boolean => !isOutboxLinked && hasType(item, STORE_LAYOUT.outboxEntry);
    let failureCount = 0;
    const eraseItem = (item: StoredFile): void => {
      catchError(
        () =>
          hasType(item, STORE_LAYOUT.session)
            ? withLock(app, getLockName("session", item.key ?? ""), () => erasePurgeItem(item))
            : erasePurgeItem(item),
        (error) => {
          item.skipReason = getErrorMessage(error);
          if (item.remainingText === undefined) failureCount++;
        },
      );
    };

    items.filter((item) => !isLedger(item) && !isOutboxEntry(item) && item.remainingText === undefined).forEach(
      eraseItem,
    );
    for (const [key, group] of Map.groupBy(items, ({ key }) => key)) {
      if (key === undefined) continue;
      const isResumable = resumableKeys.has(key);
      const ledgerItem = group.find(isLedger);
      withLock(app, getLockName("ledger", key), () => {
        const ledger = ledgerItem && catchError(() => readDocument(ledgerItem.path, LEDGER_FORMAT));
        if (!isOutboxLinked) {
          catchError(
            () => purgeOutboxEntries(app, key, isResumable ? { ledger, willReingest: options.reread } : undefined),
            (error) => {
              failureCount++;
              onError(error);
            },
          );
        }
        if (!ledgerItem) return;
        const hasBookmark = ledger && isResumable && !options.reread &&
          catchError(() => resetLedgerKeepingCursors(app, ledger));
        if (!hasBookmark) eraseItem(ledgerItem);
      });
    }
    for (const [root, group] of incompleteTombstones) {
      catchError(() => writeTombstone(app, root, group, onError), onError);
    }
    items.filter(({ remainingText }) => remainingText !== undefined).forEach(eraseItem);
    return { items, failureCount };
  });
}

function hasType({ type, isLeftover }: StoredFile, expectedType: StoreFileType): boolean {
  return type === expectedType && !isLeftover;
}

/** Saves `ledger` with its cursors and no facts. Returns false if none of its transcripts exists. */
function resetLedgerKeepingCursors(app: AppContext, ledger: Ledger): boolean {
  const { transcripts } = getAgent(app, ledger.agent);
  const cursors = Object.entries(ledger.cursors).filter(([path]) => transcripts.getTranscriptInfo(path));
  if (!cursors.length) return false;
  for (const [, { parserState }] of cursors) parserState.purged = true;
  const conversation = { ...createConversationState(), answered: true };
  saveLedger(app, {
    ...ledger,
    conversation,
    facts: [],
    copies: undefined,
    branchRuns: undefined,
    inheritedUsage: undefined,
    reportedUsage: undefined,
    cursors: Object.fromEntries(cursors),
  });
  return true;
}
