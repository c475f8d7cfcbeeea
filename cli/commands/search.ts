import type { AppContext } from "../../core/agent/registry.ts";
import type { HistoryIndex } from "../../core/history/index_file.ts";
import { parseQuery, type Query } from "../../core/search/query.ts";
import { type SearchResult, searchSessions } from "../../core/search/search.ts";
import { describeIdentity } from "../../core/search/session_list.ts";
import { formatResumeCommand } from "../../core/search/session_source.ts";
import { createTitleReader } from "../../core/search/titles.ts";
import { createIdAbbreviator } from "../../core/sessions/id_prefix.ts";
import { type Commands, JSON_FLAG, parseLimitFlag, UsageError } from "../command.ts";
import { FILTER_FLAGS, loadFilteredHistory } from "../filter.ts";
import { createProgressReporter, print, printDiagnostic, printJson } from "../io.ts";
import { getTerminalWidth, printStyled } from "../terminal.ts";
import { formatSearchSummary, formatSessionMatches } from "../view/search.ts";
import { formatTitle } from "../view/sessions.ts";

const DEFAULT_LIMIT = 20;
const DEFAULT_JSON_LIMIT = 200;
/** Without `--limit`, one long session must not displace the others. */
const DEFAULT_MATCHES_PER_SESSION = 3;

export const commands: Commands = {
  search: {
    description: "Find sessions by the words in their prompts and replies, or by a changed file\n" +
      "A message must contain every word, in any case. Quote the words to find a phrase.",
    operands: "[QUERY...]",
    flags: {
      "file PATH": "Only sessions that changed this file, or a file in this directory",
      ...FILTER_FLAGS,
      "limit N": `Show at most N matches (default: ${DEFAULT_LIMIT}; with --json, ${DEFAULT_JSON_LIMIT})`,
      ...JSON_FLAG,
    },
    async run(invocation) {
      const { app, operands, hasFlag, getFlag } = invocation;
      const [query, file, limit] = [parseQuery(operands), getFlag("file"), parseLimitFlag(invocation)];
      if (!query && !file) throw new UsageError("Cannot search: the query is empty; expected words or --file PATH");
      const { history, sessions, ...filter } = await loadFilteredHistory(invocation);
      const result = await searchSessions(app, history, sessions, {
        ...filter,
        query,
        file,
        limit: limit ?? (hasFlag("json") ? DEFAULT_JSON_LIMIT : DEFAULT_LIMIT),
        maxMatchesPerSession: limit || hasFlag("json") ? undefined : DEFAULT_MATCHES_PER_SESSION,
        reportProgress: createProgressReporter("Extracting text"),
      });
      for (const error of result.errors) printDiagnostic(`cannot search ${error}`);
      if (hasFlag("json")) return printJson(toSearchJson(app, result));
      await printMatches(app, history, result, query);
      print(formatSearchSummary(result, filter));
    },
  },
};

function toSearchJson(app: AppContext, { sessions, hasMore, unsearchedCount }: SearchResult): object {
  const matches = sessions.flatMap(({ source, matches }) => {
    const { id, agent } = source.summary;
    const resume_command = formatResumeCommand(app, source);
    return matches.map((match) => ({ session_id: id, agent, ...match, resume_command }));
  });
  return { matches, has_more: hasMore, unsearched_session_count: unsearchedCount };
}

async function printMatches(
  app: AppContext,
  history: HistoryIndex,
  result: SearchResult,
  query?: Query,
): Promise<void> {
  const readTitle = createTitleReader(app, { useTail: true });
  const abbreviateId = createIdAbbreviator(history.sessions);
  for (const session of result.sessions) {
    const { source } = session;
    const described = {
      ...session,
      shortId: abbreviateId(source.summary.id),
      title: formatTitle(describeIdentity(source, await readTitle(source))),
      resumeCommand: formatResumeCommand(app, source),
    };
    printStyled(app.env, await formatSessionMatches(described, getTerminalWidth(app.env), query));
  }
}
