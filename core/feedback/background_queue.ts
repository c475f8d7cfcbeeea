// The settings and the queue of background reflection.
import * as v from "valibot";
import { readUserConfig } from "../config/user_config.ts";
import { type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import type { Host } from "../system/host.ts";
import { BooleanSchema, createNumberSchema, createPatternSchema } from "../util/schema.ts";
import { getErrorMessage } from "../util/text.ts";

const MAX_QUEUE_LENGTH = 10;

export const BackgroundConfig = v.strictObject({
  enabled: v.optional(BooleanSchema, false),
  per_day: v.optional(createNumberSchema(0, 100, { isInteger: true }), 3),
  timeout_seconds: v.optional(createNumberSchema(1, 600, { isInteger: true }), 120),
  use_api_key: v.optional(BooleanSchema, false),
  /** Model names, keyed by agent name. */
  models: v.optional(
    v.record(
      v.string(),
      createPatternSchema(/^\w\S{0,199}$/, "a model name"),
      'expected an object that maps agents to models, such as {"claude": "haiku"}',
    ),
    {},
  ),
}, "expected an object");
export type BackgroundConfig = v.InferOutput<typeof BackgroundConfig>;

export function readBackgroundConfig(host: Host): BackgroundConfig | undefined {
  return readUserConfig(host, "background", BackgroundConfig);
}

const BackgroundQueue = v.object({
  sessions: v.optional(v.array(v.object({ key: v.string(), date: v.string() })), () => []),
  /** The reason that the last model call failed, or that the next one is deferred. */
  problem: v.optional(v.string()),
});

export function openBackgroundQueue(host: Host): JsonDocument<v.InferOutput<typeof BackgroundQueue>> {
  return openDocument(host, getStorePath(host, "backgroundQueue"), { schema: BackgroundQueue });
}

/** Enqueues the session `key` if background reflection is enabled. A full queue drops its oldest entry. */
export function enqueueReflection(host: Host, key: string, date: string): void {
  if (!readBackgroundConfig(host)?.enabled) return;
  openBackgroundQueue(host).update((queue) => {
    queue.sessions = [...queue.sessions.filter((other) => other.key !== key), { key, date }].slice(-MAX_QUEUE_LENGTH);
  });
}

/** Returns the reason that background reflection is failing, or undefined if it works or is disabled. */
export function getBackgroundProblem(host: Host): string | undefined {
  try {
    return readBackgroundConfig(host)?.enabled ? openBackgroundQueue(host).read().problem : undefined;
  } catch (error) {
    return getErrorMessage(error);
  }
}

/** Returns the background settings under dotted keys, with their defaults. */
export function listBackgroundSettings(host: Host): Record<string, unknown> {
  const { models = {}, ...rest } = readBackgroundConfig(host) ?? v.parse(BackgroundConfig, {});
  const prefixKeys = (prefix: string, values: object): [string, unknown][] =>
    Object.entries(values).map(([key, value]) => [`${prefix}.${key}`, value]);
  return Object.fromEntries([...prefixKeys("background", rest), ...prefixKeys("background.models", models)]);
}
