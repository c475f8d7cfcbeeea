// Looks up list prices in `table.json`, which `./task prices` generates.
import type { Tokens } from "../../agent/entry.ts";
// V8 parses the text as JSON several times faster than as an object literal.
import tableJson from "./table.json" with { type: "text" };

/** US dollars per million tokens. A cache write with a one-hour lifetime defaults to twice the input rate. */
export type Rates = Tokens & { cache_write_1h?: number };

export interface RatePeriod {
  /** The first UTC day of the rates, such as `2026-03-13`. */
  since?: string;
  /** The half-open range of UTC times of day in which the rates apply, such as `["01:00", "04:00"]`. */
  hours?: string[];
  /**
   * In ascending order: the context size above which the tier applies, then the US dollars per million tokens of input,
   * output, cache writes and cache reads.
   */
  tiers: number[][];
}

/** Each `pattern` is a regular expression for a lower-case model id. The first match applies. */
export interface ProviderRates {
  pattern: string;
  models: { pattern: string; periods: RatePeriod[] }[];
}

const PROVIDERS: ProviderRates[] = JSON.parse(tableJson);
const periodsByModel = new Map<string, ParsedPeriod[]>();

/** Returns the vendor's id for `model`: without a gateway's prefix, a context size such as `[1m]`, or a date. */
export function normalizeModelId(model: string): string {
  const id = model.toLowerCase().trim().replace(/^.*\/|\[\w+\]$/g, "").replace(/[-@]20\d\d-?\d\d-?\d\d$|@default$/, "");
  // OpenRouter puts the version before the family, as Anthropic did until Claude 3.
  return id.replace(/^claude-([4-9](?:[.-]\d)?)-(opus|sonnet|haiku)/, "claude-$2-$1").replace(
    /(?<=^claude-.*\d)\.(?=\d)/,
    "-",
  );
}

/** A `RatePeriod` in the form that is quick to apply to every reply. */
interface ParsedPeriod {
  startsAt: number;
  hours?: string[];
  tiers: { minContextTokens: number; rates: Rates }[];
}

function findPeriods(id: string): ParsedPeriod[] | undefined {
  const isMatch = ({ pattern }: { pattern: string }): boolean => new RegExp(pattern).test(id);
  return PROVIDERS.find(isMatch)?.models.find(isMatch)?.periods.map(({ since = "", hours, tiers }) => ({
    startsAt: Date.parse(since) || 0,
    hours,
    tiers: tiers.map(([minContextTokens = 0, input = 0, output = 0, cache_write = 0, cache_read = 0]) => ({
      minContextTokens,
      rates: { input, output, cache_write, cache_read },
    })),
  }));
}

function isInEffect({ startsAt, hours }: ParsedPeriod, at: number): boolean {
  if (!hours) return at >= startsAt;
  const [start = "", end = ""] = hours;
  const time = new Date(at).toISOString().slice(11, 16);
  return start <= end ? start <= time && time < end : start <= time || time < end;
}

/** Returns the list rates of `model` at the time `at` for a request of `contextTokens`, or undefined if unlisted. */
export function findListRates(model: string, at: number, contextTokens: number): Rates | undefined {
  let periods = periodsByModel.get(model);
  if (!periods) {
    periods = findPeriods(model.toLowerCase()) ?? findPeriods(normalizeModelId(model)) ?? [];
    periodsByModel.set(model, periods);
  }
  const period = periods.findLast((period, index) => !index || isInEffect(period, at));
  return period?.tiers.findLast((tier, index) => !index || contextTokens > tier.minContextTokens)?.rates;
}
