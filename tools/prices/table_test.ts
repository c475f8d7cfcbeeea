import { assertAlmostEquals, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import type { Ledger } from "../../core/history/ledger.ts";
import { createCostCalculator } from "../../core/history/prices.ts";
import { createHost } from "../../core/system/host.ts";
import { importGenaiPrices, PINNED_VERSIONS } from "./sources.ts";
import { buildRateTable, serializeRateTable } from "./table.ts";

Deno.test("buildRateTable reproduces the committed table", async () => {
  const committed = Deno.readTextFileSync(new URL("../../core/history/rates/table.json", import.meta.url));
  assertEquals(serializeRateTable(await buildRateTable(PINNED_VERSIONS)), committed);
});

Deno.test("the rate table matches genai-prices for every model, date and context size", async () => {
  const { calcPrice, waitForUpdate } = await importGenaiPrices(PINNED_VERSIONS);
  const priceReply = createCostCalculator(createHost({ HOME: "/nonexistent" }, "/", ""))({} as Ledger);
  const models = (await waitForUpdate()).filter(({ id }) => /^(anthropic|openai|google|deepseek|x-ai)$/.test(id))
    .flatMap(({ models }) => models.map(({ id }) => id))
    .filter((id) => calcPrice({ input_tokens: 1 }, id, {})?.total_price);
  const count = fc.nat(150_000);
  const time = fc.integer({ min: Date.UTC(2025, 0), max: Date.UTC(2027, 6) });
  for (const model of models) {
    const property = fc.property(time, count, count, count, count, count, (at, input, output, short, long, read) => {
      const longWrite = model.startsWith("claude") && !/^claude-(2|v1|3-sonnet)/.test(model) ? long : 0;
      const usage = {
        input_tokens: input + short + longWrite + read,
        output_tokens: output,
        cache_write_tokens: short + longWrite,
        cache_write_1h_tokens: longWrite,
        cache_read_tokens: read,
      };
      const actual = priceReply(["reply", 1, at, model, input, output, short + longWrite, read, longWrite, 0])?.total;
      const expected = calcPrice(usage, model, { timestamp: new Date(at) })?.total_price;
      assertAlmostEquals(actual ?? -1, expected ?? NaN, 1e-9, model);
    });
    await fc.assert(property, { seed: 1, numRuns: 8 });
  }
});
