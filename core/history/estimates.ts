// Estimates the cost of a model without a price from the running totals that the agent reports for each model.
import type { Tokens } from "../agent/entry.ts";
import { FAST_SUFFIX, getOriginalFacts, type Ledger, type ReplyFact } from "./ledger.ts";
import { normalizeModelId } from "./rates/lookup.ts";

/** The usual ratios between a model's rates. They divide a cost whose rates are unknown. */
export const RELATIVE_RATES: Tokens = { input: 1, output: 5, cache_write: 1.25, cache_read: 0.1 };

/**
 * A reported total with more than this many times the replies' tokens includes other replies, such as purged or
 * inherited ones, so only its price per token applies.
 */
const MAX_OVERHEAD_RATIO = 2;

function weighTokens({ input, output, cache_write, cache_read }: Tokens): number {
  return input * RELATIVE_RATES.input + output * RELATIVE_RATES.output + cache_write * RELATIVE_RATES.cache_write +
    cache_read * RELATIVE_RATES.cache_read;
}

function weighReply([, , , , input, output, cache_write, cache_read]: ReplyFact): number {
  return weighTokens({ input, output, cache_write, cache_read });
}

/** The agent reports one total for all speeds and context sizes of a model. */
function getModelKey(model: string): string {
  return normalizeModelId(model.replace(FAST_SUFFIX, ""));
}

type PriceGetter = (reply: ReplyFact) => number | undefined;

/** Returns the US dollars for each weighted token of the replies of `modelKey` that `getPrice` cannot price. */
function computeUnitCost(ledger: Ledger, modelKey: string, getPrice: PriceGetter): number | undefined {
  const reported = ledger.reportedUsage?.snapshots?.at(-1);
  if (!reported) return undefined;
  const sumUsage = (models: typeof reported.models = {}): [cost: number, weight: number] =>
    Object.entries(models).filter(([model]) => getModelKey(model) === modelKey)
      .reduce(([cost, weight], [, usage]) => [cost + usage.cost, weight + weighTokens(usage.tokens)], [0, 0]);
  const [totalCost, totalWeight] = sumUsage(reported.models);
  const [inheritedCost, inheritedWeight] = sumUsage(ledger.inheritedUsage);

  let [cost, weight, replyWeight] = [totalCost - inheritedCost, totalWeight - inheritedWeight, 0];
  for (const fact of getOriginalFacts(ledger)) {
    if (fact[0] !== "reply" || fact[2] > reported.at || getModelKey(fact[3]) !== modelKey) continue;
    const price = getPrice(fact);
    if (price === undefined) replyWeight += weighReply(fact);
    else [cost, weight] = [cost - price, weight - weighReply(fact)];
  }
  if (cost <= 0 || weight <= 0) return totalCost && totalWeight ? totalCost / totalWeight : undefined;
  const hasUnknownInheritance = ledger.copies?.length && !ledger.inheritedUsage;
  const isOwnTotal = !hasUnknownInheritance && replyWeight <= weight && weight <= MAX_OVERHEAD_RATIO * replyWeight;
  return cost / (isOwnTotal ? replyWeight : weight);
}

/**
 * Returns a function that estimates the cost of a reply of `ledger` that `getPrice` cannot price. The replies share
 * the last reported cost of their model, and a later reply has the same price per token.
 */
export function createCostEstimator(ledger: Ledger, getPrice: PriceGetter): PriceGetter {
  const unitCosts = new Map<string, number | undefined>();
  return (reply) => {
    const [, , , model] = reply;
    if (!unitCosts.has(model)) unitCosts.set(model, computeUnitCost(ledger, getModelKey(model), getPrice));
    const unitCost = unitCosts.get(model);
    return unitCost && unitCost * weighReply(reply);
  };
}
