// What the providers bill beyond their list rates. tests/clients/cost_test.ts compares these with Claude Code's cost.
import { normalizeModelId } from "./lookup.ts";

export const WEB_SEARCH_USD = 0.01;

/** The first row that matches a tier and a model applies. Claude models without a fast mode bill the standard rate. */
const TIER_MULTIPLIERS: [tier: RegExp, model: RegExp, multiplier: number][] = [
  [/^fast$/, /claude-opus-4-[67]$/, 6],
  [/^fast$/, /claude-opus-(4-8|5|5-[56])$/, 2],
  [/^fast$/, /claude-(sonnet-(4-[56]|5|5-[56])|haiku-[45]-5|opus-4-5)$/, 1],
  [/^(priority|fast)$/, /^gpt-5\.5$/, 2.5],
  [/^(priority|fast)$/, /^(gpt-|o\d)/, 2],
  [/^flex$/, /^(gpt-|o\d)/, 0.5],
];

/** Returns the factor that `tier` applies to the rates of `model`, or undefined if it is unknown. */
export function getTierMultiplier(model: string, tier?: string): number | undefined {
  if (!tier) return 1;
  const id = normalizeModelId(model);
  return TIER_MULTIPLIERS.find(([tierPattern, modelPattern]) => tierPattern.test(tier) && modelPattern.test(id))?.[2];
}

export function getRegionMultiplier(region?: string): number {
  return region === "us" ? 1.1 : 1;
}
