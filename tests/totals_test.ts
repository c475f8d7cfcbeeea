import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import * as fc from "fast-check";
import { refreshHistory } from "../core/history/refresh.ts";
import { buildReport } from "../core/history/report.ts";
import { removePath } from "../core/system/fs.ts";
import { isObject } from "../core/util/json.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";

const formatTimestamp = (second: number) => new Date(Date.parse("2026-10-01T12:00:00Z") + second * 1000).toISOString();
const serializeRows = (rows: object[]) => rows.map((row) => JSON.stringify(row) + "\n").join("");

async function getTotals(sandbox: Sandbox) {
  return buildReport((await refreshHistory({ ...sandbox.createHost(), agents: AGENTS })).sessions, "day").totals;
}

/** Serializes `value` as JSON, with the key order and whitespace that `variant` selects. */
function serializeVariant(value: unknown, variant: number): string {
  const whitespace = [" ", "", "\t "][variant % 3];
  if (Array.isArray(value)) {
    return `[${whitespace}${value.map((item) => serializeVariant(item, variant)).join(`,${whitespace}`)}]`;
  }
  if (!isObject(value)) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, item]) =>
    `"${key}"${whitespace}:${whitespace}${serializeVariant(item, variant + 1)}`
  );
  return `{${whitespace}${[...fields.splice(variant % fields.length), ...fields.reverse()].join(`${whitespace},`)}}`;
}

Deno.test("refreshHistory matches JSON.parse for any read split, file order, key order and whitespace", async () => {
  await using sandbox = createSandbox();
  const decoy = `"type":"assistant","usage":{"output_tokens":999}} ${"\\".repeat(99)}`;
  // `index` determines a row's kind and time, so two files with the same index contain copies of one row.
  const createRow = (index: number, output: number) => ({
    uuid: `u${index}`,
    timestamp: formatTimestamp(index),
    cwd: sandbox.project,
    ...index % 3
      ? {
        type: "assistant",
        message: {
          id: `m${index}`,
          content: [{ type: "tool_use", id: `t${index}`, name: "Bash", input: { decoy } }],
          usage: { input_tokens: index, output_tokens: output },
        },
      }
      : {
        type: "user",
        message: { content: index % 2 ? decoy : [{ type: "tool_result", tool_use_id: "t1", content: decoy }] },
      },
  });
  const files = fc.array(fc.array(fc.nat(20), { minLength: 1, maxLength: 10 }), { minLength: 1, maxLength: 3 });
  const writes = fc.array(fc.tuple(fc.nat(2), fc.nat(2000)), { maxLength: 6 });

  await fc.assert(
    fc.asyncProperty(files, writes, fc.nat(50), async (files, writes, variant) => {
      for (const directory of [sandbox.store, sandbox.createHost().claudeConfigDir]) removePath(directory);
      const texts = files.map((numbers) =>
        numbers.flatMap((index) => [createRow(index, 1), createRow(index, 7)]).map((row) =>
          serializeVariant(row, variant) + "\n"
        ).join("")
      );
      const writtenLengths = texts.map(() => 0);
      const writePrefix = (file: number, extra: number) =>
        sandbox.write(
          join(sandbox.createHost().claudeConfigDir, "projects", "p", `${file}.jsonl`),
          texts[file]?.slice(0, writtenLengths[file] = (writtenLengths[file] ?? 0) + extra),
        );
      for (const [file, extra] of writes) {
        writePrefix(file % texts.length, extra);
        await getTotals(sandbox);
      }
      texts.forEach((_, file) => writePrefix(file, Infinity));

      const rows = texts.join("").trim().split("\n").map((line) => JSON.parse(line));
      const replies = [
        ...new Map(rows.filter((row) => row.type === "assistant").map(({ message }) => [message.id, message.usage]))
          .values(),
      ];
      const prompts = new Set(rows.filter((row) => typeof row.message.content === "string").map((row) => row.uuid));
      const sumField = (field: string) => replies.reduce((total, usage) => total + usage[field], 0);
      const totals = await getTotals(sandbox);
      assertEquals(
        [totals.tokens.input, totals.tokens.output, totals.tool_calls, totals.prompts],
        [sumField("input_tokens"), sumField("output_tokens"), replies.length, prompts.size],
      );
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("refreshHistory counts each Pi entry once across branches, summaries and clones", async () => {
  await using sandbox = createSandbox();
  const usage = { input: 100, output: 10, cacheRead: 5, cacheWrite: 1, cost: { total: 0.5 } };
  const createMessageRow = (index: number, message: object) => ({
    type: "message",
    id: `e${index}`,
    timestamp: formatTimestamp(index),
    message,
  });
  const edit = { type: "toolCall", id: "c1", name: "edit", arguments: { path: "a.txt" } };
  const shared = [
    createMessageRow(1, { role: "user", content: [{ type: "text", text: "change it" }] }),
    createMessageRow(2, { role: "assistant", model: "m", content: [edit], usage }),
    createMessageRow(3, { role: "toolResult", toolCallId: "c1", details: { diff: "-1 a\n+1 b\n+2 c" } }),
    { type: "compaction", id: "e4", timestamp: formatTimestamp(4), usage },
    createMessageRow(5, { role: "user", content: '<skill name="reflect">…</skill>' }),
  ];
  const directory = join(sandbox.home, ".pi", "agent", "sessions", "p");
  const header = { type: "session", cwd: sandbox.project };
  const aborted = createMessageRow(7, { role: "assistant", stopReason: "aborted", content: [] });
  sandbox.write(
    join(directory, "a.jsonl"),
    serializeRows([
      { ...header, id: "a", timestamp: formatTimestamp(0) },
      ...shared,
      { type: "branch_summary", timestamp: formatTimestamp(6), usage },
      aborted,
    ]),
  );
  sandbox.write(
    join(directory, "b.jsonl"),
    serializeRows([
      { ...header, id: "b", timestamp: formatTimestamp(8), parentSession: "a" },
      ...shared,
      createMessageRow(9, { role: "assistant", usage }),
    ]),
  );
  const { sessions, prompts, tool_calls, tokens, cost_usd, lines_added, interruptions } = await getTotals(sandbox);
  assertEquals([sessions, prompts, tool_calls, cost_usd, lines_added, interruptions], [2, 1, 1, 2, 2, 1]);
  assertEquals(tokens, { input: 400, output: 40, cache_write: 4, cache_read: 20 });
});

Deno.test("refreshHistory counts each Codex usage record once across subagents, forks and legacy rollouts", async () => {
  await using sandbox = createSandbox();
  const usage = { input_tokens: 100, cached_input_tokens: 40, output_tokens: 10 };
  const createEvent = (payload: object) => ["event_msg", payload] as const;
  const createTokenCount = (total_tokens: number) =>
    createEvent({ type: "token_count", info: { total_token_usage: { total_tokens }, last_token_usage: usage } });
  const createItem = (item: object) => createEvent({ type: "item_completed", item });
  const record = ["token_usage_record", { response_id: "r1", model: "gpt-5.5", usage }] as const;
  const createMetadata = (extra: object) => ["session_meta", { cwd: sandbox.project, ...extra }] as const;
  const writeRollout = (name: string, ...rows: (readonly [string, object])[]) =>
    sandbox.write(
      join(sandbox.home, ".codex", "sessions", "2026", `rollout-${name}.jsonl`),
      serializeRows(rows.map(([type, payload], index) => ({ timestamp: formatTimestamp(index), type, payload }))),
    );
  const prompt = createItem({ type: "UserMessage", content: [{ text: "go" }] });
  const parent = createMetadata({ id: "a", history_mode: "paginated" });
  writeRollout(
    "a",
    parent,
    prompt,
    record,
    createTokenCount(110),
    createTokenCount(110),
    createItem({ type: "CommandExecution", exit_code: 3 }),
    [
      "compacted",
      { usage },
    ],
  );
  writeRollout("b", createMetadata({ id: "b", session_id: "a", thread_source: "subagent" }), parent, prompt, record);
  writeRollout(
    "c",
    createMetadata({ id: "c", history_mode: "paginated", forked_from_id: "a" }),
    createTokenCount(110),
    prompt,
    record,
    createTokenCount(220),
  );
  writeRollout(
    "d",
    createMetadata({ id: "d" }),
    createEvent({ type: "user_message", message: "go" }),
    ["response_item", { type: "custom_tool_call", call_id: "p", name: "apply_patch" }],
    createEvent({ type: "patch_apply_end", call_id: "p", changes: { "/p/a": { type: "add", content: "1\n2\n" } } }),
    createTokenCount(110),
    createTokenCount(110),
    createTokenCount(220),
  );
  const { sessions, prompts, tool_calls, tool_failures, lines_added, tokens } = await getTotals(sandbox);
  assertEquals([sessions, prompts, tool_calls, tool_failures, lines_added], [3, 3, 2, 1, 2]);
  assertEquals(tokens, { input: 300, output: 50, cache_write: 0, cache_read: 200 });
  assertEquals((await sandbox.runJson(["report", "--by", "agent"])).rows.map(({ key }: { key: string }) => key), [
    "codex",
  ]);
});
