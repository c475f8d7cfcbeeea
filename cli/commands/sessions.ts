import { listSessions, SESSION_SORT_FIELDS } from "../../core/search/session_list.ts";
import { createIdAbbreviator } from "../../core/sessions/id_prefix.ts";
import { type Commands, JSON_FLAG, parseChoice, parseLimitFlag } from "../command.ts";
import { FILTER_FLAGS, loadFilteredHistory } from "../filter.ts";
import { print, printJson } from "../io.ts";
import { getTerminalWidth } from "../terminal.ts";
import { formatSessionList } from "../view/sessions.ts";

const DEFAULT_LIMIT = 20;

export const commands: Commands = {
  sessions: {
    description: "List sessions with their title, branch, prompts, corrections and cost",
    flags: {
      ...FILTER_FLAGS,
      "sort FIELD": `Sort by ${SESSION_SORT_FIELDS.join(", ")}, in descending order (default: started)`,
      "limit N": `Show at most N sessions (default: ${DEFAULT_LIMIT}; with --json, all)`,
      ...JSON_FLAG,
    },
    async run(invocation) {
      const { app, hasFlag } = invocation;
      const sort = parseChoice(invocation, "sort", SESSION_SORT_FIELDS);
      const limit = parseLimitFlag(invocation) ?? (hasFlag("json") ? undefined : DEFAULT_LIMIT);
      const { history, sessions, ...filter } = await loadFilteredHistory(invocation);
      const list = await listSessions(app, history, sessions, { period: filter.period, sort, limit });
      if (hasFlag("json")) return printJson(list);
      const abbreviateId = createIdAbbreviator(history.sessions);
      print(await formatSessionList(list, { filter, sort, width: getTerminalWidth(app.env), abbreviateId }));
    },
  },
};
