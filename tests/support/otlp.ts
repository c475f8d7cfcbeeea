import { assert, assertEquals } from "@std/assert";
import type { Body, ReceivedRequest } from "./sync_server.ts";

export interface Point {
  name: string;
  attributes: Record<string, string>;
  at: bigint;
  value: number;
  isMonotonic?: boolean;
}

/** Yields the data points of an OTLP request `body`. */
export function* listDataPoints(body: Body): Generator<Point> {
  for (const { scopeMetrics } of body.resourceMetrics) {
    for (const { name, sum, gauge } of scopeMetrics[0].metrics) {
      if (sum) assertEquals(sum.aggregationTemporality, 2);
      for (const point of (sum ?? gauge).dataPoints) {
        const at = BigInt(point.timeUnixNano);
        assert(BigInt(point.startTimeUnixNano) < at);
        const attributes = Object.fromEntries(point.attributes.map(({ key, value }: Body) => [key, value.stringValue]));
        yield { name, attributes, at, value: Number(point.asInt ?? point.asDouble), isMonotonic: sum?.isMonotonic };
      }
    }
  }
}

/** Sums `points` as a backend query would, in the format of `report --json`. */
export function sumDataPoints(points: Pick<Point, "name" | "value">[]) {
  const sumMetric = (metricName: string) =>
    points.reduce((sum, { name, value }) => sum + (name === metricName ? value : 0), 0);
  const sumTokens = (kind: string) => sumMetric(`gen_ai.client.inference.usage.${kind}_tokens`);
  const [cache_read, cache_write] = [sumTokens("cache_read.input"), sumTokens("cache_write.input")];
  const counterNames = ["tool_calls", "tool_failures", "lines_added", "lines_removed", "corrections"];
  return {
    sessions: sumMetric("debrief.sessions"),
    prompts: sumMetric("debrief.prompts"),
    ...Object.fromEntries(counterNames.map((name) => [name, sumMetric(`debrief.${name}`)])),
    cost_usd: sumMetric("debrief.unpriced_replies") ? null : Math.round(sumMetric("debrief.cost") * 1e8) / 1e8,
    tokens: {
      input: sumTokens("input") - cache_read - cache_write,
      output: sumTokens("output"),
      cache_read,
      cache_write,
    },
  };
}

/** Creates a metrics store that keeps only the latest value of each series. */
export function createOtlpBackend() {
  const series = new Map<string, Point>();
  return {
    name: "otlp" as const,
    series,
    totals: () => sumDataPoints([...series.values()]),
    handleRequest({ method, path, headers, body }: ReceivedRequest) {
      assertEquals([method, path, headers.get("content-type")], ["POST", "/v1/metrics", "application/json"]);
      for (const point of listDataPoints(body)) {
        const key = JSON.stringify([point.name, point.attributes]);
        if (point.at > (series.get(key)?.at ?? 0)) series.set(key, point);
      }
      return { partialSuccess: {} };
    },
  };
}
