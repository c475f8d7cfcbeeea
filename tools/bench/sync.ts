// Drains a small and a large outbox into an OTLP server on loopback.
import { join } from "@std/path";
import * as v from "valibot";
import { formatInteger, quoteShellArg } from "../../core/util/text.ts";
import { createConnectedSandbox, writePastSessions } from "../../tests/support/sync.ts";
import { installCondaPackage } from "../provide.ts";
import type { Result } from "./result.ts";

const [SMALL_SESSION_COUNT, LARGE_SESSION_COUNT] = [2_000, 10_000];

const HyperfineResultSchema = v.object({
  results: v.tuple([v.object({ max: v.number(), memory_usage_byte: v.tuple([v.number()]) })]),
});

async function measureDrain(sessions: number): Promise<{ seconds: number; megabytes: number; requests: number }> {
  let [receivedCount, requests] = [0, 0];
  await using team = await createConnectedSandbox({
    name: "otlp",
    handleRequest({ body }) {
      receivedCount += body.resourceMetrics.length;
      requests += Math.sign(body.resourceMetrics.length);
      return {};
    },
  });
  const { sandbox, server } = team;
  server.fault = () => void server.requests.pop();
  writePastSessions(sandbox, sessions);
  await server.down(() => team.sync("--past"));
  // `measureRunners` would block this process, which is the server.
  const args = ["--shell=none", "--runs=1", "--export-json=run.json", `${quoteShellArg(sandbox.binary)} sync`];
  const { code, err } = await sandbox.exec(join(installCondaPackage("hyperfine=1.20"), "hyperfine"), args);
  if (code || receivedCount !== sessions) {
    throw new Error(`Cannot measure sync: expected ${sessions} sessions, got ${receivedCount}; ${err}`);
  }
  const [{ max, memory_usage_byte: [bytes] }] =
    v.parse(HyperfineResultSchema, JSON.parse(sandbox.read("run.json") ?? "")).results;
  return { seconds: max, megabytes: bytes / 1e6, requests };
}

export async function benchSync(): Promise<Result[]> {
  const [small, large] = [await measureDrain(SMALL_SESSION_COUNT), await measureDrain(LARGE_SESSION_COUNT)];
  const name = `Sending ${formatInteger(LARGE_SESSION_COUNT)} queued sessions`;
  const formatComparison = (metric: "seconds" | "megabytes", unit: string): string =>
    `${large[metric].toFixed(1)} ${unit}; ${small[metric].toFixed(1)} ${unit} for ${
      formatInteger(SMALL_SESSION_COUNT)
    }`;
  return [
    {
      name: `${name}: batches`,
      measurement: `${large.requests} requests`,
      goal: { text: "at least 50 sessions a request", met: LARGE_SESSION_COUNT / large.requests >= 50 },
    },
    {
      name: `${name}: time`,
      measurement: formatComparison("seconds", "s"),
      goal: {
        text: "at most 1.5 times as long a session",
        met: large.seconds / LARGE_SESSION_COUNT <= 1.5 * small.seconds / SMALL_SESSION_COUNT,
      },
    },
    {
      name: `${name}: memory`,
      measurement: formatComparison("megabytes", "MB"),
      goal: { text: "at most 1.5 times as much", met: large.megabytes <= 1.5 * small.megabytes },
    },
  ];
}
