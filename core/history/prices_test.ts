import { assert, assertAlmostEquals, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { sumTokens } from "../agent/entry.ts";
import { createHost } from "../system/host.ts";
import type { Ledger, ReplyDetails, ReplyFact } from "./ledger.ts";
import { createCostCalculator } from "./prices.ts";

const REPLY_AT = Date.parse("2026-10-01T12:00:00Z");
const calculateCost = createCostCalculator(createHost({ HOME: "/nonexistent" }, "/", ""));
const createLedger = (fields: Partial<Ledger> = {}) => ({ facts: [], ...fields }) as Ledger;

/** Creates a reply with 10,000 input and 1,000 output tokens. */
function createReply(model: string, details?: ReplyDetails, { id = 1, at = REPLY_AT, cost = 0 } = {}): ReplyFact {
  return ["reply", id, at, model, 10_000, 1000, 0, 0, 0, cost, details];
}

function getTotal(reply: ReplyFact, ledger = createLedger()) {
  const total = calculateCost(ledger)(reply)?.total;
  return total && Number(total.toFixed(9));
}

/** Creates the usage that an agent reports for `replyCount` replies from `createReply`. */
function createUsage(model: string, replyCount: number, cost: number) {
  const tokens = { input: 10_000 * replyCount, output: 1000 * replyCount, cache_write: 0, cache_read: 0 };
  return { at: REPLY_AT, tokens, snapshots: [{ at: REPLY_AT, models: { [model]: { tokens, cost } } }] };
}

Deno.test("createCostCalculator resolves the ids of gateways and cloud providers", () => {
  const expected = {
    "claude-opus-5-6": 0.06,
    "claude-opus-5-6[1m]": 0.06,
    "claude-opus-5-6@20261201": 0.06,
    "claude-opus-5-6-20261201": 0.06,
    "openrouter/anthropic/claude-opus-5.6": 0.06,
    "anthropic/claude-opus-4.6": 0.075,
    "anthropic/claude-4.5-sonnet-20250929": 0.045,
    "claude-sonnet-4-5@20250929": 0.045,
    "us.anthropic.claude-sonnet-4-5-20250929-v1:0": 0.0495,
    "bedrock/global.anthropic.claude-opus-5-6": 0.06,
    "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6": 0.066,
    "openai/gpt-6.2-sol": 0.03,
    "claude-opus-5-7": undefined,
    "": undefined,
  };
  assertEquals(Object.fromEntries(Object.keys(expected).map((id) => [id, getTotal(createReply(id))])), expected);
});

Deno.test("createCostCalculator applies the tier, the region and web search fees", () => {
  const cases: [string, ReplyDetails, number | undefined][] = [
    ["claude-opus-5-6-fast", {}, 0.12],
    ["anthropic/claude-opus-4.8-fast", {}, 0.15],
    ["claude-sonnet-5-6-fast", {}, 0.03],
    ["claude-opus-5-6", { region: "us", webSearchCount: 2 }, 0.086],
    ["gpt-5.5", { tier: "priority" }, 0.2],
    ["gpt-6.2-sol", { tier: "priority" }, 0.06],
    ["gpt-6.2-sol", { tier: "flex" }, 0.015],
    ["gpt-6.2-sol", { tier: "turbo" }, undefined],
  ];
  for (const [model, details, expected] of cases) assertEquals(getTotal(createReply(model, details)), expected, model);
});

Deno.test("createCostCalculator prefers the recorded cost to the list price", () => {
  assertEquals(["gpt-5.5", "unlisted"].map((model) => getTotal(createReply(model, {}, { cost: 0.25 }))), [0.25, 0.25]);
});

Deno.test("createCostCalculator divides the reported cost among the replies of an unlisted model", () => {
  const facts = [1, 2].map((id) => createReply("claude-next", {}, { id }));
  const ledger = createLedger({ facts, reportedUsage: createUsage("claude-next[1m]", 3, 0.5) });
  const laterReply = createReply("claude-next", {}, { at: REPLY_AT + 1 });
  assertEquals([...facts, laterReply].map((reply) => getTotal(reply, ledger)), [0.25, 0.25, 0.25]);
  assert(calculateCost(ledger)(laterReply)?.isEstimate);
  assertEquals(getTotal(createReply("another"), ledger), undefined);
});

Deno.test("createCostCalculator uses the price per token if the reported cost covers purged replies", () => {
  const reply = createReply("claude-next");
  assertEquals(
    getTotal(reply, createLedger({ facts: [reply], reportedUsage: createUsage("claude-next", 10, 5) })),
    0.5,
  );
});

Deno.test("createCostCalculator returns parts that add up to the cost from every source", async () => {
  const count = fc.integer({ min: 1, max: 400_000 });
  const models = fc.constantFrom("claude-sonnet-4-5", "claude-opus-5-6-fast", "gpt-5.5", "claude-next");
  const usage = fc.tuple(count, count, count, count, count, fc.constantFrom(0, 0.37));
  const ledger = createLedger({ reportedUsage: createUsage("claude-next", 1, 0.5) });
  await fc.assert(
    fc.property(models, usage, fc.nat(3), (model, usage, webSearchCount) => {
      const cost = calculateCost(ledger)(["reply", 1, REPLY_AT, model, ...usage, { webSearchCount }]);
      assert(cost && cost.total > 0);
      assertAlmostEquals(sumTokens(cost), cost.total, 1e-9);
    }),
    { seed: 1 },
  );
});
