// Runs checks over the transcripts of past sessions.
import type { AppContext } from "../agent/registry.ts";
import { collectError } from "../history/errors.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { refreshHistory } from "../history/refresh.ts";
import { redact } from "../privacy/redact.ts";
import { type Check, getDeniedCommand } from "../rules/checks/check.ts";
import { type CheckedRule, isDeniedByRule } from "../rules/checks/denial.ts";
import { compileCheck, type Matcher } from "../rules/checks/matcher.ts";
import { isRequirementMet, readRecordedCalls, type RecordedCall } from "../rules/checks/recorded_calls.ts";
import { createSourceFactory, type SessionSource } from "../search/session_source.ts";
import { createIdAbbreviator } from "../sessions/id_prefix.ts";
import { tryOrLog } from "../store/log.ts";
import { sumBy } from "../util/arrays.ts";
import { hashText } from "../util/hash.ts";
import { sanitizeLine } from "../util/text.ts";
import { measureSessions } from "./measurement_cache.ts";

const MAX_EXAMPLE_COUNT = 10;
const MAX_EXAMPLE_LENGTH = 200;

export interface CallExample {
  session_id: string;
  /** The prefix of `session_id` that is unique in the history. */
  short_session_id: string;
  /** An ISO 8601 timestamp. */
  at: string;
  /** The redacted command, or the edited paths. */
  text: string;
}

export interface Backtest {
  match_count: number;
  /** The number of sessions with a match. */
  session_count: number;
  /** The numbers of shell commands and edits, and of sessions, that were tested. */
  call_count: number;
  tested_session_count: number;
  /** The newest matches with distinct text. */
  examples: CallExample[];
  /** One message for each transcript that could not be read. */
  errors: string[];
}

export interface Violations {
  /** The matching calls that no check denied, before and after the rule was applied. */
  before: number;
  after: number;
  /** The calls that the rule denied. */
  blocked: number;
}

/** A rule with the time of its approval, and its project's root. `root` is undefined for a rule of all projects. */
export type MeasuredRule = CheckedRule & { applied: number; root: string | undefined };

interface Match {
  session: SessionSummary;
  call: RecordedCall;
  matcher: Matcher;
}

const isInProject = (session: SessionSummary, root: string | undefined): boolean => !root || session.root === root;

/** Lists the sessions with transcripts and activity of their own in the projects at `roots`. */
function listSources(app: AppContext, history: HistoryIndex, roots: (string | undefined)[]): SessionSource[] {
  return history.sessions.filter((session) =>
    session.buckets.length && roots.some((root) => isInProject(session, root))
  )
    .map(createSourceFactory(app, history)).filter(({ stamps }) => stamps.length);
}

/** Reads the calls of a session, without those that a fork copied. `findMatches` returns those that `matchers` deny. */
function readPastCalls(
  app: AppContext,
  { summary: session, stamps, getUnpurgedTranscripts }: SessionSource,
): { calls: RecordedCall[]; findMatches(matchers: Matcher[]): Match[] } {
  const allCalls = readRecordedCalls(app, getUnpurgedTranscripts(), stamps.map(([location]) => location));
  const isOriginal = ({ startedAt }: RecordedCall): boolean => startedAt >= session.firstFactAt;
  return {
    calls: allCalls.filter(isOriginal),
    findMatches: (matchers) =>
      allCalls.flatMap((call, index) => {
        const matcher = isOriginal(call) &&
          matchers.find((matcher) => matcher.matches(call, () => isRequirementMet(matcher, allCalls, index)));
        return matcher ? { session, call, matcher } : [];
      }),
  };
}

/** Returns the calls that `checks` would have denied in the project at `root`, or in all projects if it is undefined. */
export async function backtestChecks(app: AppContext, checks: Check[], root: string | undefined): Promise<Backtest> {
  const matchers = checks.map(compileCheck);
  const history = await refreshHistory(app);
  const { errors } = history;
  const sources = listSources(app, history, [root]);
  const results = sources.flatMap((source, index) => {
    app.reportProgress?.(index / sources.length);
    const past = collectError(errors, source.summary.key, () => readPastCalls(app, source));
    return past?.calls.length ? { callCount: past.calls.length, matches: past.findMatches(matchers) } : [];
  });
  app.reportProgress?.(1);
  const matches = results.flatMap(({ matches }) => matches);
  return {
    match_count: matches.length,
    session_count: results.filter(({ matches }) => matches.length).length,
    call_count: sumBy(results, ({ callCount }) => callCount),
    tested_session_count: results.length,
    examples: await selectExamples(history, matches),
    errors,
  };
}

const compileValidChecks = (app: AppContext, { checks }: CheckedRule): Matcher[] =>
  checks.flatMap((check) => tryOrLog(app, () => compileCheck(check)) ?? []);

const isViolation = ({ call }: Match): boolean => !call.denialReason;

type ViolationRow = [ruleIndex: number, before: number, after: number, blocked: number];

/** Returns the counts of each session for those `rules` that have one above 0. */
function measureViolations(
  app: AppContext,
  history: HistoryIndex,
  rules: MeasuredRule[],
): { source: SessionSource; rows: ViolationRow[] }[] {
  const inputHash = hashText(JSON.stringify(rules.map(({ id, checks, applied, root }) => [id, checks, applied, root])));
  const ruleMatchers = rules.map((rule) => compileValidChecks(app, rule));
  return measureSessions(app, listSources(app, history, rules.map(({ root }) => root)), {
    getInputs: ({ summary }) => [inputHash, summary.root],
    measure(source) {
      const { calls, findMatches } = readPastCalls(app, source);
      return rules.flatMap((rule, index): ViolationRow[] => {
        if (!isInProject(source.summary, rule.root)) return [];
        const matches = findMatches(ruleMatchers[index] ?? []).filter(isViolation);
        // With no known start, as for a check that was written by hand, every match precedes the approval.
        const before = matches.filter(({ call }) => !rule.applied || call.startedAt < rule.applied).length;
        const blocked = calls.filter(({ denialReason }) => denialReason && isDeniedByRule(denialReason, rule)).length;
        return matches.length || blocked ? [[index, before, matches.length - before, blocked]] : [];
      });
    },
  });
}

/** Returns the violations of each of `rules`, from one pass over `history`, or null if it has no valid check. */
export function countViolations(app: AppContext, history: HistoryIndex, rules: MeasuredRule[]): (Violations | null)[] {
  const checkedRules = rules.filter((rule) => compileValidChecks(app, rule).length);
  const rows = checkedRules.length ? measureViolations(app, history, checkedRules).flatMap(({ rows }) => rows) : [];
  const rowsByRule = Map.groupBy(rows, ([ruleIndex]) => checkedRules[ruleIndex]);
  return rules.map((rule) => {
    if (!checkedRules.includes(rule)) return null;
    const sumColumn = (column: 1 | 2 | 3): number => sumBy(rowsByRule.get(rule) ?? [], (row) => row[column]);
    return { before: sumColumn(1), after: sumColumn(2), blocked: sumColumn(3) };
  });
}

/** Returns the newest violations of `rule`, from the most recently active sessions that have one. */
export function listViolationExamples(
  app: AppContext,
  history: HistoryIndex,
  rule: MeasuredRule,
): Promise<CallExample[]> {
  const matchers = compileValidChecks(app, rule);
  const sources = (matchers.length ? measureViolations(app, history, [rule]) : [])
    .filter(({ rows }) => rows.some(([, before, after]) => before + after)).map(({ source }) => source)
    .sort((a, b) => b.summary.lastFactAt - a.summary.lastFactAt).slice(0, MAX_EXAMPLE_COUNT);
  return selectExamples(
    history,
    sources.flatMap((source) => tryOrLog(app, () => readPastCalls(app, source).findMatches(matchers)) ?? [])
      .filter(isViolation),
  );
}

async function selectExamples(history: HistoryIndex, matches: Match[]): Promise<CallExample[]> {
  const abbreviateId = createIdAbbreviator(history.sessions);
  const examples = new Map<string, CallExample>();
  for (const { session, call, matcher } of matches.toSorted((a, b) => b.call.startedAt - a.call.startedAt)) {
    const text = call.command ??
      call.listEditedPaths?.().filter((path) => matcher.matches({ listEditedPaths: () => [path] }, () => true))
        .join(", ") ??
      "";
    if (examples.has(text)) continue;
    const excerpt = cropAroundMatch(sanitizeLine(await redact(text)), matcher.check);
    examples.set(text, {
      session_id: session.id,
      short_session_id: abbreviateId(session.id),
      at: new Date(call.startedAt).toISOString(),
      text: excerpt,
    });
    if (examples.size === MAX_EXAMPLE_COUNT) break;
  }
  return [...examples.values()];
}

/** Shortens `text` to the part around the command that `check` denies. */
function cropAroundMatch(text: string, check: Check): string {
  if (text.length <= MAX_EXAMPLE_LENGTH) return text;
  const words = getDeniedCommand(check)?.split(" ") ?? [];
  const index = [words.slice(0, 2).join(" "), words[0] ?? ""].map((part) => text.indexOf(part)).find((at) => at >= 0);
  const start = Math.max(0, (index ?? 0) - MAX_EXAMPLE_LENGTH / 4);
  const end = start + MAX_EXAMPLE_LENGTH;
  return `${start ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
}
