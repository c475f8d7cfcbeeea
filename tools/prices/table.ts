import type { ProviderRates, RatePeriod } from "../../core/history/rates/lookup.ts";
import {
  type ConditionalPrices,
  importGenaiPrices,
  listPiChatModels,
  type Match,
  type PiModel,
  type PiRates,
  type Price,
  type Provider,
  type SourceVersions,
} from "./sources.ts";

type ModelRates = ProviderRates["models"][number];

/** Claude on Bedrock has its own prices. It precedes Anthropic, whose pattern also matches its ids. */
const BEDROCK_PATTERN = "(^|[./])anthropic\\.";
const PI_PROVIDERS = ["anthropic", "amazon-bedrock", "openai", "openai-codex", "google", "xai", "deepseek"];

function escapePattern(text: string): string {
  return text.toLowerCase().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function toPattern(match: Match): string {
  if ("or" in match) return match.or.map(toPattern).join("|");
  if ("and" in match) return `^${match.and.map((part) => `(?=.*(?:${toPattern(part)}))`).join("")}`;
  if ("equals" in match) return `^${escapePattern(match.equals)}$`;
  if ("starts_with" in match) return `^${escapePattern(match.starts_with)}`;
  if ("ends_with" in match) return `${escapePattern(match.ends_with)}$`;
  return "contains" in match ? escapePattern(match.contains) : match.regex;
}

function convertPeriod({ constraint = {}, prices }: ConditionalPrices): RatePeriod {
  const { start_date: since, start_time, end_time } = constraint;
  const { input_mtok: input = 0, output_mtok: output = 0 } = prices;
  const columns: Price[] = [input, output, prices.cache_write_mtok ?? input, prices.cache_read_mtok ?? input];
  const starts = columns.flatMap((price) => typeof price === "number" ? [] : price.tiers.map(({ start }) => start));
  const getRate = (price: Price, tierStart: number): number =>
    typeof price === "number" ? price : price.tiers.findLast(({ start }) => start <= tierStart)?.price ?? price.base;
  const tiers = [...new Set([0, ...starts])].sort((a, b) => a - b)
    .map((start) => [start, ...columns.map((price) => getRate(price, start))]);
  return { since, hours: start_time && end_time ? [start_time.slice(0, 5), end_time.slice(0, 5)] : undefined, tiers };
}

/** Converts the `models` that are billed by input tokens. */
function convertModels(models: Provider["models"]): ModelRates[] {
  return models.flatMap(({ match, prices }) => {
    const periods = Array.isArray(prices) ? prices : [{ prices }];
    if (periods.some(({ prices }) => prices.input_mtok === undefined)) return [];
    return { pattern: toPattern(match), periods: periods.map(convertPeriod) };
  });
}

function convertPiModel({ id, cost }: PiModel): ModelRates {
  // pi-ai has 0 where a provider has no separate rate.
  const toTier = (start: number, { input, output, cacheWrite, cacheRead }: PiRates): number[] => [
    start,
    input,
    output,
    cacheWrite || input,
    cacheRead || input,
  ];
  const tiers = [toTier(0, cost), ...(cost.tiers ?? []).map((tier) => toTier(tier.inputTokensAbove, tier))];
  const suffix = new RegExp(BEDROCK_PATTERN).test(id) ? "(-v\\d+(:\\d+)?)?" : "";
  return { pattern: `^${escapePattern(id)}${suffix}$`, periods: [{ tiers }] };
}

/** Builds the rate table: the providers of genai-prices that a model id identifies, then what only pi-ai lists. */
export async function buildRateTable(versions: SourceVersions): Promise<ProviderRates[]> {
  const providers = await (await importGenaiPrices(versions)).waitForUpdate();
  const bedrockModels = providers.find(({ id }) => id === "aws")?.models.filter(({ id }) => id.includes("anthropic."));
  const table: ProviderRates[] = [
    { pattern: BEDROCK_PATTERN, models: convertModels(bedrockModels ?? []) },
    ...providers.flatMap(({ model_match, models }) =>
      model_match ? { pattern: toPattern(model_match), models: convertModels(models) } : []
    ),
  ];
  for (const model of PI_PROVIDERS.flatMap((provider) => listPiChatModels(versions, provider))) {
    const isMatch = ({ pattern }: { pattern: string }): boolean => new RegExp(pattern).test(model.id.toLowerCase());
    const provider = table.find(isMatch);
    if (model.cost.input && provider && !provider.models.some(isMatch)) provider.models.push(convertPiModel(model));
  }
  return table;
}

/** Serializes `table` with one model on each line, so that a diff shows which prices changed. */
export function serializeRateTable(table: ProviderRates[]): string {
  const providers = table.map(({ pattern, models }) =>
    `{"pattern":${JSON.stringify(pattern)},"models":[\n${models.map((model) => JSON.stringify(model)).join(",\n")}\n]}`
  );
  return `[\n${providers.join(",\n")}\n]\n`;
}
