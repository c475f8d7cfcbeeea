import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { createCursor } from "../../core/agent/transcript_source.ts";
import { copilot } from "./adapter.ts";

const formatTime = (second) => new Date(Date.UTC(2027, 0, 1, 0, 0, second)).toISOString();
const createStartRow = (second) => ["session.start", { sessionId: "s", startTime: formatTime(second) }, second];
const createUsageRow = (usage, second) => ["session.usage_record", { usage }, second];
const createShutdownRow = (outputTokens) => ["session.shutdown", { modelMetrics: { m: { usage: { outputTokens } } } }];

/** Appends each of `rows` to a transcript, reads it with a stored cursor, and returns the entries of `kind`. */
function readEntries(kind, rows) {
  const path = Deno.makeTempFileSync();
  const entries = [];
  let cursor = createCursor();
  for (const [index, [type, data, second = 50]] of rows.entries()) {
    const row = { type, data, id: `row${index}`, timestamp: formatTime(second) };
    Deno.writeTextFileSync(path, `${JSON.stringify(row)}\n`, { append: true });
    copilot.transcripts.readEntries(path, cursor, (entry) => void (entry.kind === kind && entries.push(entry)));
    cursor = JSON.parse(JSON.stringify(cursor));
  }
  Deno.removeSync(path);
  return entries;
}

const listOutputCounts = (rows) => readEntries("reply", rows).map(({ tokens }) => tokens.output);

Deno.test("readEntries splits cached tokens from the input, and ignores the billing multiplier", () => {
  const usage = { inputTokens: 100, cacheReadTokens: 60, cacheWriteTokens: 30, outputTokens: 5, cost: 3 };
  const [{ tokens, cost }] = readEntries("reply", [createUsageRow(usage)]);
  assertEquals([tokens, cost], [{ input: 10, output: 5, cache_write: 30, cache_read: 60 }, undefined]);
});

Deno.test("readEntries omits the rows that a fork copied", () => {
  const rows = [createStartRow(10), createUsageRow({ outputTokens: 1 }, 9), createUsageRow({ outputTokens: 2 }, 11)];
  assertEquals(listOutputCounts([...rows, createShutdownRow(3)]), [2]);
});

Deno.test("readEntries counts the cumulative totals of a version without usage records once", async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 1000 }), { minLength: 1, maxLength: 4 }), (counts) => {
      let total = 0;
      assertEquals(listOutputCounts(counts.map((count) => createShutdownRow(total += count))), counts);
    }),
    { seed: 1, numRuns: 20 },
  );
});

Deno.test("readEntries reports only typed messages as prompts", () => {
  const messages = [
    { content: "typed" },
    { content: "/reflect on" },
    { content: "skill text", source: "skill-pdf" },
    { content: "continue", isAutopilotContinuation: true },
  ];
  assertEquals(readEntries("prompt", messages.map((data) => ["user.message", data])).map(({ text }) => text), [
    "typed",
  ]);
});

Deno.test("readEntries distinguishes a failed command, a denial and a rejection", () => {
  const startRow = ["tool.execution_start", { toolCallId: "c", toolName: "bash" }];
  const createResultRow = (data) => ["tool.execution_complete", { toolCallId: "c", ...data }];
  const results = readEntries("result", [
    startRow,
    createResultRow({ success: true, shellExecution: { exitCode: 3 } }),
    startRow,
    createResultRow({ success: false, error: { code: "denied" } }),
    startRow,
    ["permission.completed", {
      toolCallId: "c",
      result: { kind: "denied-interactively-by-user", feedback: "Use pnpm" },
    }],
    createResultRow({ success: false, error: { code: "denied" } }),
  ]);
  assertEquals(
    results.map(({ outcome, reason }) => [outcome, reason?.text]),
    [["exit_code", undefined], ["denied", undefined], ["rejected", "Use pnpm"]],
  );
});
