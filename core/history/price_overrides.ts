import * as v from "valibot";
import { readUserConfig } from "../config/user_config.ts";
import type { Host } from "../system/host.ts";
import { createNumberSchema } from "../util/schema.ts";

const Rate = createNumberSchema(0, Infinity);

export const PriceOverrides = v.record(
  v.string(),
  v.strictObject({ input: Rate, output: Rate, cache_write: Rate, cache_read: Rate, cache_write_1h: v.optional(Rate) }),
);
export type PriceOverrides = v.InferOutput<typeof PriceOverrides>;

/** Reads the user's prices by model, in US dollars per million tokens, for unlisted models or contract rates. */
export function readPriceOverrides(host: Host): PriceOverrides {
  return readUserConfig(host, "prices", PriceOverrides) ?? {};
}
