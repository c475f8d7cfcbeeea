import { dirname, resolve, SEPARATOR } from "@std/path";
import type { AppContext } from "../agent/registry.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { findProject } from "../projects/discovery.ts";
import { listKeys } from "../store/layout.ts";
import { catchError, statIfAccessible } from "../system/fs.ts";
import { hasPathPrefix, shortenPath } from "../system/safe_paths.ts";
import { deduplicateBy } from "../util/arrays.ts";
import { getErrorMessage } from "../util/text.ts";
import { formatLocalDay } from "../util/time.ts";
import { type HistoryFilter, isDayInPeriod, restrictToPeriod } from "./filter.ts";
import { createSnippet, type Query, type QueryTerm } from "./query.ts";
import { deleteOrphanedSearchText, shouldKeepSearchText } from "./retention.ts";
import { createSourceFactory, type SessionSource } from "./session_source.ts";
import { loadSearchText, parseTextLine, type TextLine } from "./text_file.ts";

export interface SearchOptions extends HistoryFilter {
  query?: Query;
  /** Selects the sessions that changed this file, or a file in this directory. */
  file?: string;
  limit: number;
  maxMatchesPerSession?: number;
  reportProgress?(fraction: number): void;
}

export interface SearchMatch {
  role: TextLine["role"];
  at: string;
  snippet: string;
}

export interface SearchResult {
  /** The sessions within `limit`, most recently active first. Their matches are in chronological order. */
  sessions: { source: SessionSource; matches: SearchMatch[]; matchCount: number }[];
  /** Whether a limit omits a match. The scan ends at `limit`, so there is no total. */
  hasMore: boolean;
  /** Whether the query has a phrase that no message contains, so that its words were matched separately. */
  isFallback: boolean;
  /** The number of selected sessions that have no text, because their transcripts are deleted. */
  unsearchedCount: number;
  errors: string[];
}

/** Searches the text of `summaries`, which it creates or updates first. */
export async function searchSessions(
  app: AppContext,
  history: HistoryIndex,
  summaries: SessionSummary[],
  options: SearchOptions,
): Promise<SearchResult> {
  const { query, period } = options;
  const keepsText = shouldKeepSearchText(app);
  if (!keepsText) deleteOrphanedSearchText(app, history);
  const getSource = createSourceFactory(app, history);
  const matchesFile = options.file === undefined ? undefined : createFileMatcher(app, options.file);
  const { matchesBranch = () => true } = options;
  const isSelected = ({ at, branch }: TextLine): boolean =>
    matchesBranch(branch) && (!period.since && !period.until || isDayInPeriod(formatLocalDay(at), period));

  const phraseResults = query?.phrase && createCollector([query.phrase], options);
  const wordResults = createCollector(query?.terms, options);
  const storedKeys = new Set(catchError(() => listKeys(app, "searchText")));
  const errors: string[] = [];
  let unsearchedCount = 0;
  const sessions = restrictToPeriod(summaries, period).sort((a, b) => b.lastFactAt - a.lastFactAt);
  const missingSources = sessions.filter(({ key }) => !storedKeys.has(key)).map(getSource)
    .filter(({ stamps }) => stamps.length);
  let progress = 0;
  const reportProgress = (fraction: number): void => options.reportProgress?.(progress = Math.max(progress, fraction));
  if (missingSources.length) {
    await (await import("./parallel_extraction.ts")).extractInParallel(app, history, missingSources, reportProgress);
  }
  for (const [index, summary] of sessions.entries()) {
    reportProgress(index / sessions.length);
    // One match of the phrase makes the matches of its separate words irrelevant.
    const collectors = [phraseResults ?? [], phraseResults?.sessions.length ? [] : wordResults].flat()
      .filter(({ isFull }) => !isFull);
    // Missing files are written even after the limit, so that only the first search is slow.
    if (!collectors.length && storedKeys.has(summary.key)) continue;
    const source = getSource(summary);
    const text = await loadSearchText(app, source, { keepsText }).catch((error) => {
      errors.push(`${summary.key}: ${getErrorMessage(error)}`);
    });
    if (text === "" && collectors.length) unsearchedCount++;
    if (!text || !collectors.length) continue;
    const changes = matchesFile &&
      findLines(text, [/,"file",/]).filter((line) => isSelected(line) && matchesFile(line.text, summary.root));
    if (changes?.length === 0) continue;
    const lastChanges = deduplicateBy(changes ?? [], ({ text }) => text);
    for (const { terms, addMatches } of collectors) {
      addMatches(source, terms ? findMessages(text, terms).filter(isSelected) : lastChanges);
    }
  }
  reportProgress(1);
  const results = phraseResults?.sessions.length ? phraseResults : wordResults;
  return {
    sessions: results.sessions,
    hasMore: results.isFull || results.sessions.some(({ matches, matchCount }) => matches.length < matchCount),
    isFallback: Boolean(phraseResults && results === wordResults && results.sessions.length),
    unsearchedCount,
    errors,
  };
}

/** The matches of `terms`, or without them the changed files. */
interface Collector {
  terms?: QueryTerm[];
  sessions: SearchResult["sessions"];
  /** Whether a match beyond `limit` was found. */
  isFull: boolean;
  /** Keeps those matching `lines` of a session that are within the limits. */
  addMatches(source: SessionSource, lines: TextLine[]): void;
}

function createCollector(terms: QueryTerm[] | undefined, options: SearchOptions): Collector {
  const { query, limit, maxMatchesPerSession = Infinity } = options;
  let remainingCount = limit;
  const addMatches: Collector["addMatches"] = (source, lines) => {
    const selected = lines.sort((a, b) => a.at - b.at).slice(0, maxMatchesPerSession);
    collector.isFull = selected.length > remainingCount;
    const matches = selected.slice(0, remainingCount).map(({ role, at, text }) => ({
      role,
      at: new Date(at).toISOString(),
      snippet: query ? createSnippet(text, query) : text,
    }));
    remainingCount -= matches.length;
    if (matches.length) collector.sessions.push({ source, matches, matchCount: lines.length });
  };
  const collector: Collector = { terms, sessions: [], isFull: false, addMatches };
  return collector;
}

function findMessages(text: string, terms: QueryTerm[]): TextLine[] {
  return findLines(text, terms.map(({ encodedPattern }) => encodedPattern))
    .filter((line) => line.role !== "file" && terms.every(({ pattern }) => pattern.test(line.text)));
}

/** Parses the lines of a search text that match all `patterns`. Splitting every line would take longer than the scan. */
function findLines(text: string, [firstPattern = /^/, ...otherPatterns]: RegExp[]): TextLine[] {
  const lines: TextLine[] = [];
  for (let offset = text.indexOf("\n"); offset >= 0;) {
    const index = text.slice(offset).search(firstPattern);
    if (index < 0) break;
    const start = text.lastIndexOf("\n", offset + index) + 1;
    offset = text.indexOf("\n", start);
    const line = text.slice(start, offset);
    const parsed = otherPatterns.every((pattern) => pattern.test(line)) && catchError(() => parseTextLine(line));
    if (parsed) lines.push(parsed);
  }
  return lines;
}

/**
 * Returns a predicate for a changed `path` of the project at `root`. It accepts `file` in any worktree, and the files
 * below it. If `file` does not exist, as after a deletion or outside its project, the end of a path is enough.
 */
function createFileMatcher(app: AppContext, file: string): (path: string, root: string) => boolean {
  const absolutePath = resolve(app.cwd, file);
  const exists = statIfAccessible(absolutePath);
  const project = findProject(app, exists?.isDirectory ? absolutePath : dirname(absolutePath));
  const targets = [
    absolutePath,
    resolve(project.root, absolutePath === project.checkout ? "" : shortenPath(project.checkout, absolutePath)),
  ];
  const suffix = resolve(SEPARATOR, file).replace(/^\w:/, "").normalize();
  return (path, root) => {
    const changedPath = resolve(root || SEPARATOR, path);
    return targets.some((target) => hasPathPrefix(changedPath, target.normalize())) ||
      !exists && changedPath.endsWith(suffix);
  };
}
