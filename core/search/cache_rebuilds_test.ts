import { assertEquals } from "@std/assert";
import type { Fact } from "../history/ledger.ts";
import { findCacheRebuilds } from "./cache_rebuilds.ts";

function createReply(minute: number, write: number, read: number, fields = {}): Fact {
  const { model, input, longWrite, thread } = { model: "a", input: 5, longWrite: 0, thread: undefined, ...fields };
  return ["reply", minute + 1, minute * 60_000, model, input, 9, write, read, longWrite, 0, { thread }];
}

const CASES: Record<string, [Fact[], string[]]> = {
  "ignores the first request and a large tool result": [
    [createReply(0, 50_000, 0), createReply(1, 40_000, 50_000)],
    [],
  ],
  "reports an idle gap": [[createReply(0, 50_000, 0), createReply(6, 51_000, 0)], ["idle 51000"]],
  "applies the one-hour lifetime": [
    [createReply(0, 50_000, 0, { longWrite: 50_000 }), createReply(30, 51_000, 0)],
    ["unknown 51000"],
  ],
  "reports a model switch": [
    [createReply(0, 50_000, 0), createReply(9, 51_000, 0, { model: "b" })],
    ["model_switch 51000"],
  ],
  "attributes only the next request to a compaction": [
    [createReply(0, 90_000, 0), ["compaction", 99, 60_000], createReply(2, 20_000, 9000), createReply(3, 30_000, 0)],
    ["compaction 20000", "unknown 30000"],
  ],
  "reports a request that read only the start of its context": [
    [createReply(0, 90_000, 0), createReply(1, 70_000, 22_000)],
    ["partial_match 70000"],
  ],
  "attributes only the first request of a turn to its prompt": [
    [createReply(0, 50_000, 0), ["prompt", 99, 30_000], createReply(1, 51_000, 0), createReply(2, 52_000, 0)],
    ["new_prompt 51000", "unknown 52000"],
  ],
  "keeps a subagent's cache separate": [
    [createReply(0, 50_000, 0), createReply(1, 30_000, 0, { thread: "a1 " }), createReply(2, 100, 50_000)],
    [],
  ],
  "counts uncached input where writes are not billed": [
    [createReply(0, 0, 40_000), createReply(20, 0, 0, { input: 41_000 })],
    ["idle 41000"],
  ],
  "reports nothing for a provider without a cache": [
    [createReply(0, 0, 0, { input: 40_000 }), createReply(20, 0, 0, { input: 41_000 })],
    [],
  ],
};

for (const [behavior, [facts, expected]] of Object.entries(CASES)) {
  Deno.test(`findCacheRebuilds() ${behavior}`, () => {
    assertEquals(findCacheRebuilds(facts, () => undefined).map(({ cause, tokens }) => `${cause} ${tokens}`), expected);
  });
}
