// The packages that the rate table is generated from. They are installed under .tools/, and are not in the binary.
import { join } from "@std/path";
import { pathToFileURL } from "node:url";
import { installNpmPackage } from "../provide.ts";

/** The pinned versions. genai-prices has dated prices, and pi-ai lists new models sooner. */
export const PINNED_VERSIONS = { "@pydantic/genai-prices": "0.1.13", "@earendil-works/pi-ai": "1.12.0" };
export type SourceVersions = typeof PINNED_VERSIONS;

export type Match =
  | { or: Match[] }
  | { and: Match[] }
  | { equals: string }
  | { starts_with: string }
  | { ends_with: string }
  | { contains: string }
  | { regex: string };

export type Price = number | { base: number; tiers: { start: number; price: number }[] };
export type Prices = Record<string, Price | undefined>;

export interface ConditionalPrices {
  constraint?: { start_date?: string; start_time?: string; end_time?: string };
  prices: Prices;
}

export interface Provider {
  id: string;
  model_match?: Match;
  models: { id: string; match: Match; prices: Prices | ConditionalPrices[] }[];
}

interface GenaiPrices {
  waitForUpdate(): Promise<Provider[]>;
  calcPrice(usage: object, model: string, options: object): { total_price: number } | null;
}

export interface PiRates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface PiModel {
  id: string;
  cost: PiRates & { tiers?: (PiRates & { inputTokensAbove: number })[] };
}

function getDistPath(name: keyof SourceVersions, versions: SourceVersions, path: string): string {
  return join(installNpmPackage(`${name}@${versions[name]}`), name, "dist", path);
}

export function importGenaiPrices(versions: SourceVersions): Promise<GenaiPrices> {
  return import(pathToFileURL(getDistPath("@pydantic/genai-prices", versions, "index.js")).href);
}

/** Lists pi-ai's chat models of `provider`. Its image and classifier entries reuse their ids with other prices. */
export function listPiChatModels(versions: SourceVersions, provider: string): PiModel[] {
  const path = getDistPath("@earendil-works/pi-ai", versions, `providers/data/${provider}.json`);
  const modelsByApi: Record<string, Record<string, PiModel>> = JSON.parse(Deno.readTextFileSync(path));
  return Object.values(modelsByApi).flatMap(Object.entries).flatMap(([key, model]) =>
    key.startsWith("chat:") ? model : []
  );
}
