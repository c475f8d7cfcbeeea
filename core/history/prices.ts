import type { Tokens } from "../agent/entry.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { createCostEstimator, RELATIVE_RATES } from "./estimates.ts";
import { FAST_SUFFIX, type Ledger, type ReplyFact } from "./ledger.ts";
import { readPriceOverrides } from "./price_overrides.ts";
import { findListRates, type Rates } from "./rates/lookup.ts";
import { getRegionMultiplier, getTierMultiplier, WEB_SEARCH_USD } from "./rates/multipliers.ts";

/** US dollars by token type. The four parts add up to `total`; `input` includes the fees for web searches. */
export interface ReplyCost extends Tokens {
  total: number;
  /** Whether the cost is a share of the agent's total for the session. */
  isEstimate: boolean;
}

/** Returns the cost of `reply`, or undefined if it is unknown. */
export type ReplyPricer = (reply: ReplyFact) => ReplyCost | undefined;

/** Returns the function that prices the replies of `ledger`. */
export type CostCalculator = (ledger: Ledger) => ReplyPricer;

function applyRates(reply: ReplyFact, rates: Rates, multiplier = 1, feesUsd = 0): ReplyCost {
  const { 4: input, 5: output, 6: cacheWrite, 7: cacheRead, 8: longCacheTokens } = reply;
  const longWrite = Math.min(cacheWrite, longCacheTokens);
  const longWriteRate = rates.cache_write_1h ?? 2 * rates.input;
  const scale = multiplier / 1e6;
  const cost = {
    input: input * rates.input * scale + feesUsd,
    output: output * rates.output * scale,
    cache_write: ((cacheWrite - longWrite) * rates.cache_write + longWrite * longWriteRate) * scale,
    cache_read: cacheRead * rates.cache_read * scale,
    total: 0,
    isEstimate: false,
  };
  cost.total = cost.input + cost.output + cost.cache_write + cost.cache_read;
  return cost;
}

/** Divides `total` among the token types of `reply`, in the proportions of `rates`. */
function splitCost(reply: ReplyFact, total: number, rates = RELATIVE_RATES): ReplyCost {
  const weight = applyRates(reply, rates).total;
  if (!weight && rates !== RELATIVE_RATES) return splitCost(reply, total);
  const cost = applyRates(reply, rates, total / weight);
  cost.total = total;
  return cost;
}

/** Prices a reply by the user's rates, else its recorded cost, else the list rates on its day, else an estimate. */
export function createCostCalculator(host: Host): CostCalculator {
  const overrides = new Map(Object.entries(tryOrLog(host, () => readPriceOverrides(host)) ?? {}));

  const priceByRates: ReplyPricer = (reply) => {
    const { 2: at, 3: name, 4: input, 6: cacheWrite, 7: cacheRead, 9: recordedCost, 10: details } = reply;
    const isFastMode = name.endsWith(FAST_SUFFIX) && /claude|^gpt/.test(name);
    const model = isFastMode ? name.slice(0, -FAST_SUFFIX.length) : name;
    const tierMultiplier = getTierMultiplier(model, isFastMode ? "fast" : details?.tier);
    const priceAt = (rates: Rates, multiplier: number): ReplyCost =>
      applyRates(
        reply,
        rates,
        multiplier * getRegionMultiplier(details?.region),
        (details?.webSearchCount ?? 0) * WEB_SEARCH_USD,
      );

    // The user's rates for `MODEL-fast` already include the tier.
    const userRates = overrides.get(name);
    if (userRates) return priceAt(userRates, isFastMode ? 1 : tierMultiplier ?? 1);
    const standardUserRates = overrides.get(model);
    if (standardUserRates && tierMultiplier) return priceAt(standardUserRates, tierMultiplier);
    const listRates = findListRates(model, at, input + cacheWrite + cacheRead);
    if (recordedCost) return splitCost(reply, recordedCost, listRates);
    return listRates && tierMultiplier ? priceAt(listRates, tierMultiplier) : undefined;
  };

  return (ledger) => {
    const estimateCost = createCostEstimator(ledger, (reply) => priceByRates(reply)?.total);
    return (reply) => {
      const cost = priceByRates(reply);
      if (cost) return cost;
      const estimate = estimateCost(reply);
      return estimate === undefined ? undefined : { ...splitCost(reply, estimate), isEstimate: true };
    };
  };
}
