import type { HistoryFilter } from "../../core/search/filter.ts";
import type { Query } from "../../core/search/query.ts";
import type { SearchResult } from "../../core/search/search.ts";
import { sumBy } from "../../core/util/arrays.ts";
import { formatCount, formatInteger, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalMinute } from "../../core/util/time.ts";
import { loadWidthFunction } from "./columns.ts";
import { formatEmptyResult } from "./sessions.ts";
import { applyStyle, type Segment } from "./style.ts";
import { truncateToWidth } from "./table.ts";

export type DescribedSession = SearchResult["sessions"][number] & {
  shortId: string;
  title: string;
  /** The shell command that resumes the session from the current directory. */
  resumeCommand: string | null;
};

function highlightTerms(text: string, query?: Query): Segment[] {
  if (!query) return [text];
  const parts = text.split(query.anyTerm);
  return parts.flatMap((part, index) => index % 2 ? applyStyle("match", part) : part);
}

/** Formats one session's matches as a block of lines that ends with a blank one. */
export async function formatSessionMatches(
  session: DescribedSession,
  width: number,
  query?: Query,
): Promise<Segment[]> {
  const { source: { summary }, shortId, title, matches, matchCount, resumeCommand } = session;
  const details = [formatLocalMinute(summary.firstFactAt), summary.agent, summary.branch].filter(Boolean).join(" · ");
  const heading = `${sanitizeLine(shortId)}  ${title}`;
  const omittedCount = matchCount - matches.length;
  const lines: Segment[][] = [
    applyStyle("bold", truncateToWidth(heading, width, await loadWidthFunction([heading]))),
    ["  ", ...applyStyle("dim", sanitizeLine(details))],
    ...matches.map(({ role, snippet }) => [
      "  ",
      ...applyStyle("dim", `${role === "file" ? "changed" : role}: `),
      ...highlightTerms(snippet, query),
    ]),
    omittedCount ? applyStyle("dim", `  and ${formatInteger(omittedCount)} more`) : [],
    resumeCommand ? ["  ", ...applyStyle("dim", "resume: "), sanitizeLine(resumeCommand)] : [],
  ];
  return lines.flatMap((line) => line.length ? [...line, "\n"] : []);
}

export function formatSearchSummary(result: SearchResult, filter: HistoryFilter): string {
  const { sessions, hasMore, isFallback, unsearchedCount } = result;
  const count = sumBy(sessions, ({ matches }) => matches.length);
  const counts = `${formatInteger(count)} ${count === 1 ? "match" : "matches"} in ${
    formatCount(sessions.length, "session")
  }`;
  const summary = hasMore ? `Showing ${counts}; raise --limit for more.` : `${counts}.`;
  return [
    count ? summary : formatEmptyResult("No matches", filter),
    isFallback && "No message has the exact phrase, so these have all of its words.",
    unsearchedCount && `Not searched: ${formatCount(unsearchedCount, "session")} whose transcript is deleted.`,
  ].filter(Boolean).join("\n");
}
