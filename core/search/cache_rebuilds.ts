import type { Fact, ReplyFact } from "../history/ledger.ts";
import type { ReplyPricer } from "../history/prices.ts";
import { HOUR_MS, MINUTE_MS } from "../util/time.ts";

/** A smaller cache write costs too little to explain a session's cost. */
const MIN_REBUILD_TOKENS = 10_000;
const CACHE_LIFETIME_MS = 5 * MINUTE_MS;

/** A request that paid again for context that the previous request of its conversation had sent. */
export interface CacheRebuild {
  at: string;
  /** The tokens written to the cache or, for a provider that bills no writes, sent uncached. */
  tokens: number;
  /** Null if the model has no price. */
  cost_usd: number | null;
  /** The likely cause. Where several apply, it is the first of this list. */
  cause: "compaction" | "model_switch" | "idle" | "partial_match" | "new_prompt" | "unknown";
  /** The time since the previous request. */
  idle_ms: number;
  model: string;
  is_subagent: boolean;
}

interface Conversation {
  previous?: ReplyFact;
  wasCompacted?: boolean;
  hasNewPrompt?: boolean;
  /** The lifetime of the last cache write. */
  lifetimeMs: number;
}

/** Finds the cache rebuilds in `facts`, which are in chronological order. Each subagent has a cache of its own. */
export function findCacheRebuilds(facts: Fact[], priceReply: ReplyPricer): CacheRebuild[] {
  const conversations = new Map<string | undefined, Conversation>();
  // Without a single cache read or write, the provider has no cache to lose.
  const usesCache = facts.some((fact) => fact[0] === "reply" && fact[6] + fact[7] > 0);
  return !usesCache ? [] : facts.flatMap((fact): CacheRebuild | [] => {
    const thread = fact[0] === "reply" ? fact[10]?.thread : undefined;
    const conversation = conversations.get(thread) ?? { lifetimeMs: CACHE_LIFETIME_MS };
    if (fact[0] === "compaction") conversation.wasCompacted = true;
    if (fact[0] === "prompt") conversation.hasNewPrompt = true;
    if (fact[0] !== "reply") return [];

    const [, , at, model, input, , cacheWrite, cacheRead, longCacheTokens] = fact;
    const writeLifetimeMs = longCacheTokens ? HOUR_MS : CACHE_LIFETIME_MS;
    conversations.set(thread, { previous: fact, lifetimeMs: cacheWrite ? writeLifetimeMs : conversation.lifetimeMs });
    // Auxiliary requests without a subagent id, such as summaries, are not one conversation.
    if (!conversation.previous || thread?.startsWith(" ")) return [];
    const [, , previousAt, previousModel, previousInput, , previousWrite, previousRead] = conversation.previous;
    const previousContext = previousInput + previousWrite + previousRead;
    const tokens = cacheWrite || input;
    // A large tool result is a large write too, but its request still reads the previous context from the cache.
    const isMiss = previousContext - cacheRead >= Math.min(MIN_REBUILD_TOKENS, previousContext / 2);
    if (tokens < MIN_REBUILD_TOKENS || !isMiss) return [];

    const causes = [
      conversation.wasCompacted && "compaction",
      model !== previousModel && "model_switch",
      at - previousAt > conversation.lifetimeMs && "idle",
      cacheRead > 0 && "partial_match",
      conversation.hasNewPrompt && "new_prompt",
    ] as const;
    return {
      at: new Date(at).toISOString(),
      tokens,
      cost_usd: priceReply(fact)?.[cacheWrite ? "cache_write" : "input"] ?? null,
      cause: causes.find(Boolean) || "unknown",
      idle_ms: at - previousAt,
      model,
      is_subagent: thread !== undefined,
    };
  });
}
