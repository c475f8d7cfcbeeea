// The flags that select a part of the history, which every history command shares.
import type { AppContext } from "../core/agent/registry.ts";
import { type History, refreshHistory, type RefreshOptions } from "../core/history/refresh.ts";
import { readPriceOverrides } from "../core/history/price_overrides.ts";
import {
  createBranchMatcher,
  type FilteredHistory,
  findCurrentRoot,
  findRequestedRoot,
  type HistoryFilter,
  selectSessions,
} from "../core/search/filter.ts";
import { catchError } from "../core/system/fs.ts";
import { getErrorMessage } from "../core/util/text.ts";
import { getExclusiveFlag, type Invocation, parseChoices, parseDayFlag } from "./command.ts";
import { printWarning } from "./io.ts";

export const FILTER_FLAGS = {
  "since DAY": "From this local day: 2027-01-04, 2026-12, today, last-week, last-month, or 7d for the last seven",
  "until DAY": "Up to and including this local day, week or month",
  "branch GLOB": "Only work on a matching branch, such as 'fix/*'",
  "agent NAME": "Only sessions of this agent",
  "project DIR": "Select the project that contains DIR (default: the current one; outside a project, all)",
  "all-projects": "Include every project",
};

/** Refreshes the history, showing its progress and its errors on stderr. */
export async function loadHistory(app: AppContext, options?: RefreshOptions): Promise<History> {
  const history = await refreshHistory(app, options);
  const errors = new Set(history.errors);
  // Invalid prices are ignored, which changes every cost.
  catchError(() => readPriceOverrides(app), (error) => errors.add(getErrorMessage(error)));
  for (const error of errors) printWarning(error);
  return history;
}

/** Parses `FILTER_FLAGS`, and selects from the refreshed history. `allProjects` is the default for no `--project`. */
export async function loadFilteredHistory(
  invocation: Invocation,
  { allProjects = false, waitsForCommands = false } = {},
): Promise<FilteredHistory> {
  const { app, getFlag, getFlagValues } = invocation;
  const period = { since: parseDayFlag(invocation, "since"), until: parseDayFlag(invocation, "until") };
  const agents = parseChoices(invocation, "agent", app.agents.map(({ name }) => name));
  const isEveryProject = getExclusiveFlag(invocation, ["project", "all-projects"]) === "all-projects" || allProjects;

  const history = await loadHistory(app, { waitsForCommands });
  const directory = getFlag("project");
  const branches = getFlagValues("branch");
  const filter: HistoryFilter = { agents, branches, matchesBranch: await createBranchMatcher(branches), period };
  if (directory) filter.root = findRequestedRoot(app, history.sessions, directory);
  else if (!isEveryProject) filter.root = findCurrentRoot(app, history.sessions);
  return { ...filter, history, sessions: selectSessions(history.sessions, filter) };
}
