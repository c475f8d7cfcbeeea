import { assert, assertAlmostEquals, assertEquals } from "@std/assert";
import { join } from "@std/path";
import type { Sandbox } from "../support/sandbox.ts";
import { claude, openClaude } from "./claude.ts";
import { codex } from "./codex.ts";
import { withAgents } from "./harness.ts";

const CACHE_WRITES = {
  cache_creation_input_tokens: 5000,
  cache_creation: { ephemeral_5m_input_tokens: 2000, ephemeral_1h_input_tokens: 3000 },
};
const WEB_SEARCHES = { server_tool_use: { web_search_requests: 3, web_fetch_requests: 0 } };
const ITERATION = {
  input_tokens: 40_000,
  output_tokens: 900,
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: 0,
};
const FAST_MODELS = ["opus-4-6", "opus-4-7", "opus-4-8", "opus-5", "opus-5-5", "opus-5-6", "sonnet-5-6", "haiku-5-5"];

const USAGE_CASES: [model: string, usage: object][] = [
  ["opus-5-6", {}],
  ["opus-5-6", CACHE_WRITES],
  ["fable-5-2", CACHE_WRITES],
  ["sonnet-5-6", WEB_SEARCHES],
  ["sonnet-4-6", { inference_geo: "us" }],
  ["opus-5-6", { ...CACHE_WRITES, ...WEB_SEARCHES, speed: "fast", inference_geo: "us" }],
  ["sonnet-4-6", { iterations: [{ ...ITERATION, type: "advisor_message", model: "claude-opus-4-6" }] }],
  ["haiku-5-5", { cache_read_input_tokens: 120_000 }],
  ...FAST_MODELS.map((model): [string, object] => [model, { ...CACHE_WRITES, speed: "fast" }]),
];

async function assertListPrice(sandbox: Sandbox) {
  const { totals, unpriced_models } = await sandbox.runJson(["report"]);
  assertEquals([unpriced_models, totals.cost_is_estimate], [[], false], "Update the rate table: ./task prices");
  assert(totals.cost_usd > 0);
}

Deno.test("claude: the cost of each kind of usage equals the client's own", (test) =>
  withAgents([claude], async (sandbox, model) => {
    for (const [name, usage] of USAGE_CASES) {
      await test.step(`${name} ${Object.keys(usage)}`, async () => {
        model.script.push({ extraUsage: usage });
        const session = openClaude(sandbox, { args: ["--model", `claude-${name}`] });
        await session.sendPrompt("hello");
        await session.close();
        const expected = session.messages.findLast(({ type }) => type === "result").total_cost_usd;
        const { rows } = await sandbox.runJson(["report", "--by", "session"]);
        const row = rows.find(({ key }: { key: string }) => key === session.id());
        assertAlmostEquals(row.cost_usd, expected, 1e-7);
        assertEquals([row.cost_is_estimate, row.output_is_lower_bound], [false, false]);
      });
    }
  }));

Deno.test("claude: the default model has a list price", () =>
  withAgents([claude], async (sandbox) => {
    const session = await claude.open(sandbox);
    await session.sendPrompt("hello");
    await session.close();
    await assertListPrice(sandbox);
  }));

Deno.test("codex: the default model has a list price", () =>
  withAgents([codex], async (sandbox) => {
    const configPath = join(sandbox.home, ".codex", "config.toml");
    sandbox.write(configPath, sandbox.read(configPath)?.replace(/^model = .*\n/, ""));
    const session = await codex.open(sandbox);
    await session.sendPrompt("hello");
    await session.close();
    await assertListPrice(sandbox);
  }));
