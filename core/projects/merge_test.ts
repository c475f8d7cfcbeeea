import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { mergeRules, mergeValues } from "./merge.ts";

Deno.test("mergeValues() keeps the target's item when both have its id", () => {
  assertEquals(
    mergeValues({ rules: [{ id: "a", text: "kept" }], seen: { x: 1 } }, {
      rules: [{ id: "a", text: "old" }, { id: "b" }],
      seen: { x: 2, y: 3 },
    }),
    { rules: [{ id: "a", text: "kept" }, { id: "b" }], seen: { x: 1, y: 3 } },
  );
});

Deno.test("mergeValues() is idempotent", async () => {
  const documents = fc.dictionary(fc.constantFrom("rules", "signals"), fc.jsonValue({ maxDepth: 2 }));
  await fc.assert(
    fc.property(documents, documents, (target, source) => {
      const merged = mergeValues(target, source);
      assertEquals(JSON.stringify(mergeValues(merged, source)), JSON.stringify(merged));
    }),
    { seed: 15 },
  );
});

Deno.test("mergeRules() keeps both versions of a personal rule that was edited in one project", () => {
  const source = [{ id: "r-1", text: "Edited." }, { id: "r-2", text: "Edited.", file: "AGENTS.md" }];
  const merged = mergeRules(
    [{ id: "r-1", text: "Personal." }, { id: "r-2", text: "Shared.", file: "AGENTS.md" }],
    source,
  );
  assertEquals(merged.map(({ text }) => text), ["Personal.", "Shared.", "Edited."]);
  assertEquals(new Set(merged.map(({ id }) => id)).size, 3);
  assertEquals(mergeRules(merged, source), merged);
});

Deno.test("mergeRules() does not enable the checks of a disabled rule", () => {
  const merged = mergeRules([{ id: "r-1", text: "A." }], [{
    id: "r-1",
    text: "A.",
    enabled: false,
    checks: ["check"],
  }]);
  assertEquals(merged.map(({ enabled, checks }) => [enabled, checks]), [[undefined, undefined], [false, ["check"]]]);
});
