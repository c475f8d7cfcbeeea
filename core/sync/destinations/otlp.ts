// OTLP/HTTP with JSON encoding. Every metric is a cumulative sum per session, so a duplicate point changes nothing. A
// value that can change during a session, such as the branch, must not be an attribute of a sum: it would start a
// second series with the same total.
import { sumTokens } from "../../agent/entry.ts";
import type { SessionSummary } from "../../history/index_file.ts";
import { type Metrics, sumMetrics } from "../../history/metrics.ts";
import { buildReport } from "../../history/report.ts";
import { summarizeLedger } from "../../history/summary.ts";
import { hashText, hashTextToHex } from "../../util/hash.ts";
import { type JsonObject, toObject } from "../../util/json.ts";
import { formatCount } from "../../util/text.ts";
import { VERSION } from "../../version.ts";
import { createRecordId, type Destination, type SyncRequest } from "../destination.ts";
import { getBaseline, type SyncCheckpoint } from "../outbox.ts";
import { getSessionState, type SessionSnapshot } from "../snapshot.ts";

type Attributes = Record<string, string | undefined>;
type Point = [name: string, unit: string, value: number, attributes?: Attributes];

const METRICS_PATH = "/v1/metrics";
const CUMULATIVE_TEMPORALITY = 2;
const USAGE_PREFIX = "gen_ai.client.inference.usage";
const SESSIONS_METRIC = "debrief.sessions";
const INFO_METRIC = "debrief.session.info";

/** These sums fall when a price is added or a reply is completed. Their zeros are sent, to replace an earlier value. */
const NON_MONOTONIC_METRICS = new Set([
  "debrief.cost",
  "debrief.unpriced_replies",
  "debrief.estimated_replies",
  "debrief.partial_replies",
]);

const PROVIDERS: [model: RegExp, provider: string][] = [
  [/(^|\.)anthropic\.|^arn:aws:bedrock/, "aws.bedrock"],
  [/^claude.*@/, "gcp.vertex_ai"],
  [/^claude/, "anthropic"],
  [/^(gpt|o\d|codex)/, "openai"],
  [/^gemini/, "gcp.gen_ai"],
];

function buildModelPoints(model: string, metrics: Metrics): Point[] {
  const { input, output, cache_read, cache_write, cost, unpriced, estimated, partial } = metrics;
  if (!sumTokens(metrics)) return [];
  const modelAttributes = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": PROVIDERS.find(([pattern]) => pattern.test(model))?.[1] ?? "unknown",
    "gen_ai.response.model": model,
  };
  const tokenAttributes = { ...modelAttributes, "gen_ai.token.modality": "unknown" };
  return [
    // The GenAI semantic conventions include cached tokens in the input.
    [`${USAGE_PREFIX}.input_tokens`, "{token}", input + cache_read + cache_write, tokenAttributes],
    [`${USAGE_PREFIX}.output_tokens`, "{token}", output, tokenAttributes],
    [`${USAGE_PREFIX}.cache_read.input_tokens`, "{token}", cache_read, tokenAttributes],
    [`${USAGE_PREFIX}.cache_write.input_tokens`, "{token}", cache_write, tokenAttributes],
    ["debrief.cost", "{USD}", cost, modelAttributes],
    ["debrief.unpriced_replies", "{reply}", unpriced, modelAttributes],
    ["debrief.estimated_replies", "{reply}", estimated, modelAttributes],
    ["debrief.partial_replies", "{reply}", partial, modelAttributes],
  ];
}

function buildSumPoints(summary: SessionSummary): Point[] {
  const total = sumMetrics(summary.buckets);
  const points: Point[] = [
    [SESSIONS_METRIC, "{session}", Math.sign(summary.buckets.length)],
    ["debrief.prompts", "{prompt}", total.prompts],
    ["debrief.active_time", "s", total.active_ms / 1000],
    ["debrief.files", "{file}", summary.fileCount],
    ["debrief.lines_added", "{line}", total.lines_added],
    ["debrief.lines_removed", "{line}", total.lines_removed],
    ["debrief.corrections", "{correction}", total.corrections],
    ["debrief.interruptions", "{interruption}", total.interruptions],
    ["debrief.rejections", "{call}", total.rejections],
    ["debrief.compactions", "{compaction}", total.compactions],
  ];
  for (const [model, buckets] of Map.groupBy(summary.buckets, ([, model]) => model)) {
    points.push(...buildModelPoints(model, sumMetrics(buckets)));
  }
  for (const { key, tool_calls, tool_failures } of buildReport([summary], "tool").rows) {
    const tool = { "gen_ai.tool.name": key };
    points.push(["debrief.tool_calls", "{call}", tool_calls, tool]);
    points.push(["debrief.tool_failures", "{call}", tool_failures, tool]);
  }
  return points.filter(([name, , value]) => value > 0 || NON_MONOTONIC_METRICS.has(name));
}

function getSeriesId([name, , , attributes]: Point): string {
  return hashTextToHex(JSON.stringify([name, attributes]));
}

function addBaseline(point: Point, checkpoint: SyncCheckpoint): Point {
  const [name, unit, value, ...attributes] = point;
  return name === SESSIONS_METRIC
    ? point
    : [name, unit, value + getBaseline(checkpoint, getSeriesId(point)), ...attributes];
}

function toKeyValues(attributes: Attributes): JsonObject[] {
  return Object.entries(attributes).flatMap(([key, text]) =>
    text ? { key, value: { stringValue: text.toWellFormed() } } : []
  );
}

function buildResourceMetrics(snapshot: SessionSnapshot, points: Point[], at: number): JsonObject {
  const session = {
    "gen_ai.conversation.id": snapshot.id,
    "gen_ai.agent.name": snapshot.agent.name,
    "vcs.repository.name": snapshot.repository.split("/").at(-1),
  };
  const toUnixNanos = (ms: number): string => `${Math.floor(ms)}000000`;
  const metrics = [...Map.groupBy(points, ([name]) => name)].map(([name, points]) => {
    const [, unit = ""] = points[0] ?? [];
    const dataPoints = points.map(([, , value, attributes]) => ({
      attributes: toKeyValues({ ...session, ...attributes }),
      startTimeUnixNano: toUnixNanos(snapshot.startedAt),
      timeUnixNano: toUnixNanos(at),
      ...unit === "s" || unit === "{USD}" ? { asDouble: value } : { asInt: String(Math.round(value)) },
    }));
    const isMonotonic = !NON_MONOTONIC_METRICS.has(name);
    const sum = { aggregationTemporality: CUMULATIVE_TEMPORALITY, isMonotonic, dataPoints };
    return { name, unit, ...name === INFO_METRIC ? { gauge: { dataPoints } } : { sum } };
  });
  return {
    resource: { attributes: toKeyValues({ "service.name": "debrief" }) },
    scopeMetrics: [{ scope: { name: "debrief" }, metrics }],
  };
}

function buildExportRequest(resourceMetrics: unknown[]): SyncRequest {
  return { method: "POST", path: METRICS_PATH, headers: {}, body: { resourceMetrics } };
}

export const otlp: Destination = {
  buildRecords(snapshot, checkpoint) {
    const { ledger, startedAt, lastActiveAt } = snapshot;
    const info = {
      "debrief.session.status": getSessionState(snapshot),
      "debrief.version": VERSION,
      "gen_ai.agent.version": ledger?.client,
      "vcs.ref.head.name": ledger?.branch,
    };
    const sums = ledger ? buildSumPoints(summarizeLedger(ledger, snapshot.calculateCost)) : [];
    const points: Point[] = [[INFO_METRIC, "", 1, info], ...sums.map((point) => addBaseline(point, checkpoint))];
    const content = hashText(JSON.stringify(points));
    if (content === checkpoint.content) return [];
    // A backend keeps the latest point, so the timestamp must increase even if the clock does not.
    const marks = { content, at: Math.max(lastActiveAt, (checkpoint.at ?? startedAt) + 1) };
    const body = buildResourceMetrics(snapshot, points, marks.at);
    return [{ id: createRecordId(snapshot, "totals", marks), slot: "totals", path: METRICS_PATH, body, marks }];
  },
  getTotals: (ledger, calculateCost) =>
    Object.fromEntries(
      buildSumPoints(summarizeLedger(ledger, calculateCost)).map((point) => [getSeriesId(point), point[2]]),
    ),
  canBatch: () => true,
  buildRequest: (records) => buildExportRequest(records.map(({ body }) => body)),
  probeRequest: buildExportRequest([]),
  parseReceipt({ partialSuccess }) {
    const { rejectedDataPoints, errorMessage } = toObject(partialSuccess);
    const rejectedCount = Number(rejectedDataPoints);
    return rejectedCount > 0
      ? `the server rejected ${formatCount(rejectedCount, "data point")}: ${errorMessage ?? "no reason"}`
      : true;
  },
};
