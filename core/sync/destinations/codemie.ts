// The CodeMie destination. Its metrics are increments, so each record is an immutable delta since the checkpoint.
import { type Fact, getOriginalFacts, type Ledger } from "../../history/ledger.ts";
import { sumMetrics } from "../../history/metrics.ts";
import { countFiles, summarizeLedger } from "../../history/summary.ts";
import { type JsonObject, toArray, toObject } from "../../util/json.ts";
import { VERSION } from "../../version.ts";
import { createRecordId, type Destination } from "../destination.ts";
import { getBaseline, type SyncCheckpoint, type SyncRecord } from "../outbox.ts";
import { computeMetrics, getSessionState, type SessionSnapshot } from "../snapshot.ts";
import { buildTurnRecords } from "./codemie_conversation.ts";
import { readMessages, type SessionMessage } from "./codemie_messages.ts";

const API_PATH = "/code-assistant-api";
const METRICS_PATH = "/v1/metrics";
const CLIENT_NAME = "debrief";
const HEADERS = { "x-codemie-cli": `${CLIENT_NAME}/${VERSION}`, "x-codemie-client": CLIENT_NAME };
const SESSION_METRIC = "codemie_cli_session_total";
/** The API requires an assistant ID and accepts a placeholder. */
const PLACEHOLDER_ASSISTANT_ID = "00000000-0000-0000-0000-000000000000";

function buildMetricRecord(
  snapshot: SessionSnapshot,
  slot: string,
  marks: SyncCheckpoint,
  name: string,
  facts: Fact[],
  extraAttributes: JsonObject,
): SyncRecord {
  const id = createRecordId(snapshot, slot, marks);
  const [, , , model] = facts.findLast((fact) => fact[0] === "reply") ?? [];
  const attributes = {
    agent: snapshot.agent.name,
    agent_version: snapshot.ledger?.client || "unknown",
    repository: snapshot.repository,
    session_id: snapshot.id,
    branch: snapshot.ledger?.branch || "unknown",
    llm_model: model || "unknown",
    had_errors: computeMetrics(facts).tool_failures > 0,
    schema_version: 2,
    count: 1,
    record_id: id,
    ...extraAttributes,
  };
  return { id, slot, path: METRICS_PATH, body: { name, attributes }, marks };
}

function buildStartRecords(snapshot: SessionSnapshot, checkpoint: SyncCheckpoint): SyncRecord[] {
  const extraAttributes = {
    status: "started",
    reason: "startup",
    session_duration_ms: 0,
    active_duration_ms: 0,
    had_errors: false,
  };
  return checkpoint.start
    ? []
    : [buildMetricRecord(snapshot, "start", { start: 1 }, SESSION_METRIC, snapshot.facts, extraAttributes)];
}

function getActiveMs(ledger?: Ledger): number {
  return ledger ? sumMetrics(summarizeLedger(ledger).buckets).active_ms : 0;
}

/** Reports a repeated session end only if the session has new facts, with the duration added since the last end. */
function buildEndRecords(snapshot: SessionSnapshot, checkpoint: SyncCheckpoint): SyncRecord[] {
  const { ended, ledger, facts, startedAt, lastActiveAt } = snapshot;
  const factCount = getBaseline(checkpoint, "ownFacts") + facts.length;
  if (!ended || ended.at === checkpoint.ended || factCount === checkpoint.factsAtEnd) return [];
  const active = getBaseline(checkpoint, "active") + getActiveMs(ledger);
  const marks = { ended: ended.at, factsAtEnd: factCount, wall: lastActiveAt - startedAt, active };
  return [buildMetricRecord(snapshot, `end-${factCount}`, marks, SESSION_METRIC, facts, {
    status: getSessionState(snapshot),
    reason: ended.reason,
    session_duration_ms: Math.max(0, marks.wall - (checkpoint.wall ?? 0)),
    active_duration_ms: Math.max(0, active - (checkpoint.active ?? 0)),
  })];
}

function buildUsageRecords(
  snapshot: SessionSnapshot,
  messages: SessionMessage[],
  checkpoint: SyncCheckpoint,
): SyncRecord[] {
  const purgedCount = getBaseline(checkpoint, "facts");
  const startIndex = Math.max(0, (checkpoint.facts ?? 0) - purgedCount);
  const allFacts = snapshot.ledger?.facts ?? [];
  // An increment cannot be corrected, so defer a running tool call and all later facts to the next increment.
  const runningIndex = snapshot.ended
    ? -1
    : allFacts.findIndex(([kind, , , , outcome], index) => index >= startIndex && kind === "call" && !outcome);
  const endIndex = runningIndex < 0 ? allFacts.length : runningIndex;
  const originalFacts = new Set(snapshot.facts);
  const branches = messages.filter(({ kind }) => kind === "branch");
  const getBranch = ([, , factAt]: Fact): string | undefined => branches.findLast(({ at }) => at <= factAt)?.text;
  let precedingFacts = allFacts.slice(0, startIndex).filter((fact) => originalFacts.has(fact));

  const newFacts = allFacts.slice(startIndex, endIndex).filter((fact) => originalFacts.has(fact));
  return [...Map.groupBy(newFacts, getBranch)].map(([branch, facts], index) => {
    const { prompts, tool_calls, tool_failures, lines_added, lines_removed } = computeMetrics(facts);
    const calls = facts.filter((fact) => fact[0] === "call");
    const times = facts.map(([, , at]) => at).sort((a, b) => a - b);
    // A file counts once in a session, however many increments touch it.
    const previousFiles = countFiles(precedingFacts);
    precedingFacts = precedingFacts.concat(facts);
    const currentFiles = countFiles(precedingFacts);
    const slot = `usage-${purgedCount + startIndex}-${index}`;
    return buildMetricRecord(snapshot, slot, { facts: purgedCount + endIndex }, "codemie_cli_tool_usage_total", facts, {
      ...branch && { branch },
      session_duration_ms: (times.at(-1) ?? 0) - (times.find(Boolean) ?? 0),
      total_user_prompts: prompts,
      total_tool_calls: tool_calls,
      successful_tool_calls: calls.filter(([, , , , outcome]) => outcome === "ok").length,
      failed_tool_calls: tool_failures,
      tool_names: calls.map(([, , , tool]) => tool),
      files_created: currentFiles.created - previousFiles.created,
      files_modified: currentFiles.changed - previousFiles.changed,
      files_deleted: currentFiles.deleted - previousFiles.deleted,
      total_lines_added: lines_added,
      total_lines_removed: lines_removed,
    });
  });
}

/** Returns the name under which CodeMie's own client reports `agent`, by which its charts group sessions. */
const getClientName = (agent: string): string => `codemie-${agent}`;

/** Percent-encodes `text`, because a header value must be single-line ASCII. */
const encodeHeaderValue = (text: unknown): string => encodeURI(String(text).toWellFormed());

export const codemie: Destination = {
  async buildRecords(snapshot, checkpoint, canSendTextAt) {
    const messages = readMessages(snapshot);
    return [
      ...buildStartRecords(snapshot, checkpoint),
      ...buildUsageRecords(snapshot, messages, checkpoint),
      ...buildEndRecords(snapshot, checkpoint),
      ...await buildTurnRecords(snapshot, messages, checkpoint, canSendTextAt),
    ];
  },
  getTotals(ledger) {
    const facts = getOriginalFacts(ledger);
    const turns = computeMetrics(facts).prompts;
    return { facts: ledger.facts.length, ownFacts: facts.length, active: getActiveMs(ledger), turns };
  },
  canBatch: ({ path }) => path !== METRICS_PATH,
  buildRequest(records, { codemie_project: project }) {
    const [{ id, path, body }] = records;
    // A record's id starts with its session key, and that with the agent's name.
    const client = getClientName(id.slice(0, id.indexOf("-")));
    const headers = {
      ...HEADERS,
      "x-codemie-client": client,
      ...project && { "x-codemie-project": /^[ -~]+$/.test(project) ? project : encodeHeaderValue(project) },
    };
    if (path !== METRICS_PATH) {
      const history = records.flatMap(({ body }) => toArray(body));
      return {
        method: "PUT",
        path,
        headers,
        body: { assistant_id: PLACEHOLDER_ASSISTANT_ID, folder: "Debrief", history },
      };
    }
    // These are set at send time, so that they also apply to records that were queued earlier.
    const attributes: JsonObject = {
      ...toObject(toObject(body).attributes),
      codemie_client: client,
      ...project && { project },
    };
    const locationHeaders = {
      "x-codemie-repository": encodeHeaderValue(attributes.repository),
      "x-codemie-branch": encodeHeaderValue(attributes.branch),
    };
    return {
      method: "POST",
      path,
      headers: { ...headers, ...locationHeaders },
      body: { ...toObject(body), attributes },
    };
  },
  probeRequest: {
    method: "POST",
    path: METRICS_PATH,
    headers: HEADERS,
    body: { name: "debrief_connection_test", attributes: {} },
  },
  getUrlHint: (url) => url.endsWith(API_PATH) ? undefined : `CodeMie's API is usually at ${new URL(API_PATH, url)}.`,
  parseReceipt: ({ success, message, conversation_id }) =>
    success === false
      ? `the server rejected the record: ${message}`
      : success === true || typeof conversation_id === "string",
};
