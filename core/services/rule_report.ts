// Measures rules against the transcripts, for `debrief rules`.
import type { AppContext } from "../agent/registry.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { refreshHistory } from "../history/refresh.ts";
import { findProject, type Project } from "../projects/discovery.ts";
import { listProjectRoots } from "../projects/registry.ts";
import { type ActiveRule, listRules } from "../rules/active_rules.ts";
import { getTurnRef } from "../rules/inbox.ts";
import { compareKeywords } from "../rules/resemblance.ts";
import { createSourceFactory, type SessionSource } from "../search/session_source.ts";
import { createExcerpt } from "../search/titles.ts";
import { createIdAbbreviator } from "../sessions/id_prefix.ts";
import { type CustomCues, loadCuesOrDefault } from "../signals/custom_cues.ts";
import type { ScoredTurn } from "../signals/detector.ts";
import { MAX_QUOTE_LENGTH } from "../signals/quote.ts";
import { catchError, type ErrorHandler } from "../system/fs.ts";
import { tryOrLog } from "../store/log.ts";
import { hashText } from "../util/hash.ts";
import { getErrorMessage, normalizeSentence } from "../util/text.ts";
import { type CallExample, countViolations, listViolationExamples, type Violations } from "./backtest.ts";
import { measureSessions } from "./measurement_cache.ts";
import { scanTurns } from "./scan_signals.ts";

/** A rule with the root of its project, which is undefined for a rule of all projects. */
export type ProjectRule = ActiveRule & { root: string | undefined };

export interface RuleReport {
  rule: ProjectRule;
  /** Null for a rule without a valid check. */
  violations: Violations | null;
  /** The user's turns after the rule was applied that resemble it, or that `/reflect` cited as its repeats. */
  possibleRepeatCount: number;
}

export function attachRoot(rule: ActiveRule, { root }: Project): ProjectRule {
  return { ...rule, root: rule.scope === "all" ? undefined : root };
}

/** Lists the rules that apply in `project`. An unreadable rule file is passed to `onError`. */
export function listProjectRules(app: AppContext, project: Project, onError: ErrorHandler): ProjectRule[] {
  return listRules(app, project, onError).map((rule) => attachRoot(rule, project));
}

/** Lists the rules of `project` and of every other project in the store. An unreadable one is passed to `onError`. */
export function listRulesOfAllProjects(app: AppContext, project: Project, onError: ErrorHandler): ProjectRule[] {
  const otherProjects = listProjectRoots(app).filter((root) => root !== project.root)
    .map((root) => ({ ...findProject(app, root), root, checkout: root }));
  // The file of the rules for all projects is read for each project, and is reported once.
  const errorsByMessage = new Map<string, unknown>();
  const recordError: ErrorHandler = (error) => void errorsByMessage.set(getErrorMessage(error), error);
  const rules = [project, ...otherProjects].flatMap((current) =>
    catchError(() => listProjectRules(app, current, recordError), recordError)?.filter(({ scope }) =>
      scope !== "all" || current === project
    ) ?? []
  );
  for (const error of errorsByMessage.values()) onError(error);
  return rules;
}

function readTurns({ stamps, getUnpurgedTranscripts }: SessionSource, cues: CustomCues): ScoredTurn[] {
  return stamps.flatMap(([path]) => scanTurns(getUnpurgedTranscripts(), path, cues));
}

function isPossibleRepeat(rule: ProjectRule, { id, at, text, signal }: ScoredTurn): boolean {
  if (at <= rule.applied || rule.evidence.some((turn) => turn.id === id)) return false;
  if (rule.repeats.includes(getTurnRef(id))) return true;
  if (signal && signal.kind !== "praise") return compareKeywords(rule.text, signal.quote).ruleCoverage >= 0.5;
  // The classifier can miss a verbatim repeat.
  return normalizeSentence(text).includes(normalizeSentence(rule.text));
}

/** Returns for each of `rules` the references of its possible repeats, each with one of the sessions that have it. */
function findPossibleRepeats(
  app: AppContext,
  history: HistoryIndex,
  rules: ProjectRule[],
): Map<string, SessionSource>[] {
  const cues = loadCuesOrDefault(app);
  const entries = rules.map((rule) => {
    const { text, applied, evidence, repeats } = rule;
    const hash = hashText(JSON.stringify([text, applied, evidence, repeats, cues]));
    return { rule, hash, sourcesByRef: new Map<string, SessionSource>() };
  });
  const listInScope = (session: SessionSummary): typeof entries =>
    entries.filter(({ rule: { root = session.root, applied } }) =>
      root === session.root && session.lastFactAt > applied
    );
  const sources = history.sessions.filter((session) => session.attended && listInScope(session).length)
    .map(createSourceFactory(app, history)).filter(({ stamps }) => stamps.length);
  const measured = measureSessions(app, sources, {
    getInputs: ({ summary }) => listInScope(summary).map(({ hash }) => hash),
    measure(source) {
      const turns = readTurns(source, cues);
      return listInScope(source.summary).flatMap(({ rule }, index) =>
        turns.filter((turn) => isPossibleRepeat(rule, turn)).map(({ id }): [number, string] => [index, getTurnRef(id)])
      );
    },
  });
  for (const { source, rows } of measured.filter(({ rows }) => rows.length)) {
    const inScope = listInScope(source.summary);
    for (const [index, ref] of rows) inScope[index]?.sourcesByRef.set(ref, source);
  }
  return entries.map(({ sourcesByRef }) => sourcesByRef);
}

/** Returns the violations and the possible repeats of each of `rules`. */
export async function measureRules(app: AppContext, rules: ProjectRule[]): Promise<RuleReport[]> {
  if (!rules.length) return [];
  const history = await refreshHistory(app);
  const violations = countViolations(app, history, rules);
  const repeats = findPossibleRepeats(app, history, rules);
  return rules.map((rule, index) => createReport(rule, violations[index], repeats[index]));
}

function createReport(
  rule: ProjectRule,
  violations: Violations | null = null,
  repeats?: Map<string, SessionSource>,
): RuleReport {
  // The cited repeats count too, although their transcripts may have been deleted.
  return { rule, violations, possibleRepeatCount: new Set([...rule.repeats, ...repeats?.keys() ?? []]).size };
}

/** A user's turn, redacted. `text` is null if its transcript no longer has it. */
export type TurnQuote = Omit<CallExample, "text"> & { text: string | null };

/** Measures `rule`, and quotes the turns that it was made from, its possible repeats and its newest violations. */
export async function inspectRule(
  app: AppContext,
  rule: ProjectRule,
): Promise<{ report: RuleReport; evidence: TurnQuote[]; repeats: TurnQuote[]; violations: CallExample[] }> {
  const history = await refreshHistory(app);
  const cues = loadCuesOrDefault(app);
  const abbreviateId = createIdAbbreviator(history.sessions);
  const quoteTurn = async (sessionId: string, at: number, turn: ScoredTurn | undefined): Promise<TurnQuote> => ({
    session_id: sessionId,
    short_session_id: abbreviateId(sessionId),
    at: new Date(at).toISOString(),
    text: turn ? await createExcerpt(turn.text, MAX_QUOTE_LENGTH) : null,
  });
  const tryReadTurns = (source: SessionSource): ScoredTurn[] => tryOrLog(app, () => readTurns(source, cues)) ?? [];
  const turns = history.sessions.filter(({ id }) => rule.evidence.some(({ session }) => session === id))
    .map(createSourceFactory(app, history)).flatMap(tryReadTurns);
  const [sourcesByRef] = findPossibleRepeats(app, history, [rule]);
  const repeats = new Map(
    [...new Set(sourcesByRef?.values())].flatMap((source) =>
      tryReadTurns(source).filter(({ id }) => sourcesByRef?.get(getTurnRef(id)) === source)
        .map((turn) => [turn.id, { sessionId: source.summary.id, turn }] as const)
    ),
  );
  return {
    report: createReport(rule, countViolations(app, history, [rule])[0], sourcesByRef),
    evidence: await Promise.all(
      rule.evidence.map(({ id, session, at }) => quoteTurn(session, at, turns.find((turn) => turn.id === id))),
    ),
    repeats: await Promise.all([...repeats.values()].map(({ sessionId, turn }) => quoteTurn(sessionId, turn.at, turn))),
    violations: await listViolationExamples(app, history, rule),
  };
}
