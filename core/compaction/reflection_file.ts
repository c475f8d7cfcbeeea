import { join } from "@std/path";
import { isUntrackedFile } from "../projects/git_index.ts";
import { getLocalRoot } from "../projects/location.ts";
import type { Session } from "../sessions/state.ts";
import { getLockName, withLock } from "../store/lock.ts";
import {
  catchError,
  type ErrorHandler,
  isSymlink,
  listDirectory,
  readText,
  removePath,
  statIfExists,
  TEMP_SUFFIX_PATTERN,
  writeFileDurably,
} from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { ensureIgnoredDirectory, resolveWithinRoot } from "../system/safe_paths.ts";
import { appendChecksum, hasValidChecksum } from "../util/checksum.ts";
import { hashTextToHex } from "../util/hash.ts";
import { escapeMarkdown, formatCount } from "../util/text.ts";
import { formatLocalDay, formatLocalMinute } from "../util/time.ts";

export const REFLECTIONS_DIR = ".claude/reflections";
const INDEX_PATH = `${REFLECTIONS_DIR}/index.md`;
const FILE_NAME_PATTERN = /^reflection-(\d{4}-\d\d-\d\d)-[0-9a-f]{8}\.md$/;
const HEADINGS = { rule: "Rules", correction: "Corrections", praise: "What went well" };

/**
 * Writes the signals since the last compaction to a reflection file, and lists it in the index. Returns its path
 * relative to the project root, or undefined if there are no signals. Idempotent for the same signals.
 */
export function writeReflection(host: Host, session: Session): string | undefined {
  const signals = session.quotes.filter((quote) => !quote.isHandedOver);
  if (!signals.length) return undefined;
  const name = `reflection-${formatLocalDay(host.now())}-${
    hashTextToHex(signals.map(({ id }) => id).join()).slice(-8)
  }.md`;
  const sections = Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const lines = signals.filter((signal) => signal.kind === kind).map(({ at, confidence, category, quote }) =>
      `- ${formatLocalMinute(at)}, ${confidence} confidence, ${escapeMarkdown(category)}: “${escapeMarkdown(quote)}”`
    );
    return lines.length ? `## ${heading}\n\n${lines.join("\n")}\n` : [];
  });
  const title = `${formatLocalMinute(host.now())}, session ${session.id}`;
  const header =
    `# Reflection: ${title}\n\nThe user's own words, saved before a compaction. None is a rule until it is approved in /reflect.\n`;

  const root = getLocalRoot(session);
  withLock(host, getLockName("reflections", root), () => {
    const path = join(ensureIgnoredDirectory(root, REFLECTIONS_DIR, "/reflection-*.md\n/index.md"), name);
    if (statIfExists(path) || isSymlink(path)) return;
    writeFileDurably(path, appendChecksum([header, ...sections].join("\n")));
    const indexPath = resolveWithinRoot(root, INDEX_PATH);
    const indexText = (readText(indexPath) || "# Reflections\n\n").replace(/[^\n]$/, "$&\n");
    writeFileDurably(indexPath, `${indexText}- [${title}](${name}): ${formatCount(signals.length, "signal")}\n`);
  });
  return `${REFLECTIONS_DIR}/${name}`;
}

/** Deletes the reflections from before `cutoff` that are unedited and untracked, and their lines in an untracked index. */
export function expireReflections(root: string, cutoff: number, onError?: ErrorHandler): void {
  if (!statIfExists(join(root, REFLECTIONS_DIR))) return;
  const directory = resolveWithinRoot(root, REFLECTIONS_DIR);
  const deleteIfExpired = (name: string): boolean => {
    const path = join(directory, name);
    const day = FILE_NAME_PATTERN.exec(name.replace(TEMP_SUFFIX_PATTERN, ""))?.[1];
    if (!day || day >= formatLocalDay(cutoff)) return false;
    if (!(TEMP_SUFFIX_PATTERN.test(name) || hasValidChecksum(readText(path) ?? "")) || !isUntrackedFile(path)) {
      return false;
    }
    removePath(path);
    return true;
  };
  const deletedEntries = listDirectory(directory).filter(({ name, isFile }) =>
    isFile && catchError(() => deleteIfExpired(name), onError)
  );
  if (!deletedEntries.length) return;
  const indexPath = resolveWithinRoot(root, INDEX_PATH);
  if (!isUntrackedFile(indexPath)) return;
  const lines = readText(indexPath)?.split("\n").filter((line) =>
    !deletedEntries.some(({ name }) => line.includes(`](${name})`))
  );
  if (lines) writeFileDurably(indexPath, lines.join("\n"));
}
