import type { AppContext } from "../agent/registry.ts";
import { UNNAMED_COMMAND } from "../history/calls.ts";
import type { HistoryIndex, SessionSummary } from "../history/index_file.ts";
import { sumMetrics } from "../history/metrics.ts";
import { refreshHistory } from "../history/refresh.ts";
import { buildReport } from "../history/report.ts";
import { redactExcerpt } from "../privacy/redact_excerpt.ts";
import { findProject, type Project } from "../projects/discovery.ts";
import { type ActiveRule, listRules } from "../rules/active_rules.ts";
import { countCorrections, type Evidence, getTurnRef, type Inbox, type Proposal } from "../rules/inbox.ts";
import { readInstructionsInForce } from "../rules/instructions_in_force.ts";
import { listProjectSessions } from "../search/session_source.ts";
import type { PrecedingActivity } from "../sessions/activity.ts";
import { createIdAbbreviator } from "../sessions/id_prefix.ts";
import { findCurrentSession, getCallerSessionId, selectBySessionId } from "../sessions/lookup.ts";
import { isConfidentRuleOrCorrection } from "../signals/signal.ts";
import type { CorrectionGroup } from "../signals/topics.ts";
import { logFailure } from "../store/log.ts";
import { deduplicateBy } from "../util/arrays.ts";
import { sanitizeLine } from "../util/text.ts";
import { collectSignals } from "./collect_signals.ts";
import { type CorrectionGroupJson, type GroupedTurn, groupInboxCorrections, toGroupJson } from "./corrections.ts";
import type { ScannedTurn } from "./scan_signals.ts";
import { createTurnReader, redactTurn } from "./session_turns.ts";

/** Signals beyond this limit appear in a later digest. */
const MAX_DIGEST_SIGNALS = 60;
/** Each repeated topic gets this many quotes before any other correction gets one. */
const EXAMPLES_PER_GROUP = 4;
const MAX_FAILING_COMMAND_COUNT = 8;
/** Failing commands are counted in this many of the project's newest sessions. */
export const RECENT_SESSION_COUNT = 100;

const MAX_ACTIVITY_LENGTH = 160;
const MAX_INSTRUCTION_FILE_LENGTH = 8000;

const ACTIVITY_PREFIXES: Record<PrecedingActivity["kind"], string> = {
  rejected: "rejected call",
  interrupted: "interrupted call",
  failed: "failing command",
  reply: "reply",
};

export interface DigestTurn {
  /** The id of the transcript row. */
  id: string;
  ref: string;
  at: number;
  text: string;
  /** What preceded the turn, such as `rejected call: git reset --hard`. Empty if nothing did. */
  after: string;
  score: number;
  /** Whether the turn is among the signals that await review. */
  is_pending: boolean;
  is_reviewed: boolean;
}

/** The digest in the format of `--json` output, before it is paged. All its text from transcripts is redacted. */
export interface Digest {
  session_id: string | null;
  project: string;
  /** Whether the session had prompts, of which no transcript is left. */
  is_transcript_deleted: boolean;
  turns: DigestTurn[];
  correction_count: number;
  /** The groups with a quote in `signals`, in descending order of session count. */
  groups: CorrectionGroupJson[];
  /** Newest first. */
  signals: Evidence[];
  /** The count of unreviewed rules and corrections that `signals` omits. */
  more: number;
  /** The commands that failed more than once, most failures first. */
  failing_commands: { command: string; failure_count: number; call_count: number }[];
  rules: ActiveRule[];
  /** The project's instruction files, and the user's own for the session's agent. */
  instruction_files: { file: string; text: string; is_truncated: boolean }[];
  proposals: Proposal[];
  rejected: string[];
}

/**
 * Returns the input from which the agent proposes rules: the turns of the session `sessionId`, or of the current
 * session, and the state of its project. Marks no signal as reviewed.
 */
export async function buildDigest(app: AppContext, sessionId?: string): Promise<Digest> {
  const history = await refreshHistory(app);
  for (const error of history.errors) logFailure(app, error);
  let project = findProject(app);
  const session = sessionId === undefined
    ? findCurrentSummary(app, history, project)
    : selectBySessionId(history.sessions, sessionId);
  if (sessionId !== undefined && session?.root && session.root !== project.root) {
    project = { ...findProject(app, session.root), root: session.root };
  }

  const inbox = await collectSignals(app, history, project.root, { shouldSave: true });
  const groups = groupInboxCorrections([inbox]);
  const signals = selectSignals(inbox, groups);
  const refs = new Set(signals.map(({ ref }) => ref));
  const correctionCount = countCorrections(inbox);
  const turns = session ? createTurnReader(app, history)(session) : [];
  const abbreviateId = createIdAbbreviator(history.sessions);
  return {
    session_id: session?.id ?? null,
    project: project.checkout,
    is_transcript_deleted: !turns.length && sumMetrics(session?.buckets ?? []).prompts > 0,
    turns: await toDigestTurns(turns, inbox),
    correction_count: correctionCount,
    groups: groups.filter(({ corrections }) => corrections.some(({ ref, evidence }) => !evidence || refs.has(ref)))
      .map((group) => toGroupJson(group, abbreviateId, ({ ref }) => refs.has(ref))),
    signals,
    more: correctionCount - signals.filter(isConfidentRuleOrCorrection).length,
    failing_commands: listFailingCommands(listProjectSessions(history, project.root)),
    rules: listRules(app, project),
    instruction_files: await Promise.all(
      readInstructionsInForce(app, project.checkout, session?.agent).map(excerptInstructions),
    ),
    proposals: inbox.proposals,
    rejected: inbox.rejected,
  };
}

function findCurrentSummary(app: AppContext, history: HistoryIndex, { root }: Project): SessionSummary | undefined {
  const id = findCurrentSession(app)?.id ?? getCallerSessionId(app);
  return id ? history.sessions.find((session) => session.id === id) : listProjectSessions(history, root)[0];
}

function listFailingCommands(sessions: SessionSummary[]): Digest["failing_commands"] {
  return buildReport(sessions.slice(0, RECENT_SESSION_COUNT), "command").rows
    .filter(({ key, tool_failures }) => tool_failures > 1 && key !== UNNAMED_COMMAND)
    .slice(0, MAX_FAILING_COMMAND_COUNT)
    .map(({ key, tool_failures, tool_calls }) => ({
      command: key,
      failure_count: tool_failures,
      call_count: tool_calls,
    }));
}

/** Selects stated rules, then examples of the repeated topics, then other corrections by confidence, and then praise. */
function selectSignals({ signals }: Inbox, groups: CorrectionGroup<GroupedTurn>[]): Evidence[] {
  const prioritized = new Set([
    ...signals.filter(({ kind }) => kind === "rule").slice(0, MAX_DIGEST_SIGNALS / 3),
    ...groups.filter(({ sessionCount }) => sessionCount > 1)
      .flatMap(({ corrections }) => corrections.flatMap(({ evidence }) => evidence ?? []).slice(0, EXAMPLES_PER_GROUP)),
    ...signals.filter(({ kind, confidence }) => kind !== "praise" && confidence === "high"),
    ...signals,
  ]);
  return [...prioritized].slice(0, MAX_DIGEST_SIGNALS).sort((a, b) => b.at - a.at);
}

function toDigestTurns(turns: ScannedTurn[], { signals, overflow, reviewed }: Inbox): Promise<DigestTurn[]> {
  const pendingRefs = new Set([...signals.map(({ ref }) => ref), ...Object.keys(overflow)]);
  // A session that was moved can have the same turn in two transcripts.
  return Promise.all(
    deduplicateBy(turns, ({ id }) => id).map(async (turn) => {
      const ref = getTurnRef(turn.id);
      return {
        id: turn.id,
        ref,
        at: turn.at,
        text: await redactTurn(turn),
        after: turn.after ? await describeActivity(turn.after) : "",
        score: Math.round(turn.score * 1000) / 1000,
        is_pending: pendingRefs.has(ref),
        is_reviewed: ref in reviewed,
      };
    }),
  );
}

async function describeActivity({ kind, text }: PrecedingActivity): Promise<string> {
  const excerpt = await redactExcerpt(text.trim(), MAX_ACTIVITY_LENGTH, { tailFraction: kind === "reply" ? 1 : 0.3 });
  return `${ACTIVITY_PREFIXES[kind]}: ${sanitizeLine(excerpt)}`;
}

async function excerptInstructions(
  { file, text }: { file: string; text: string },
): Promise<Digest["instruction_files"][number]> {
  return {
    file,
    text: await redactExcerpt(text, MAX_INSTRUCTION_FILE_LENGTH, { tailFraction: 0 }),
    is_truncated: text.length > MAX_INSTRUCTION_FILE_LENGTH,
  };
}
