import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { findFailingCheck } from "./topic_terms.ts";
import { groupCorrections } from "./topics.ts";

/** Groups `quotes`, each from its own session, and returns the label and the session count of each group. */
function summarizeGroups(quotes: string[]) {
  const groups = groupCorrections(quotes.map((quote, index) => ({ sessionId: `s${index}`, quote })));
  return groups.map(({ label, sessionCount }) => [label, sessionCount]);
}

Deno.test("groupCorrections() orders topics by session count", () => {
  const groups = summarizeGroups([
    "No, use pnpm, not npm",
    "eslint complains again",
    "you edited the generated files by hand",
    "the linter is red after your change",
    "I told you, pnpm here",
    "never touch generated files",
    "you forgot to run lint before the commit",
    "Nein, nimm pnpm",
    "linting errors are back",
  ]);
  assertEquals(groups, [["lint", 4], ["package manager (pnpm)", 3], ["generated", 2]]);
});

Deno.test("groupCorrections() separates failing tests from other corrections about tests", () => {
  const groups = summarizeGroups([
    "two tests fail now",
    "your change broke the test",
    "that test is flaky",
    "you skipped the tests",
    "the test proves nothing",
  ]);
  assertEquals(groups, [["failing tests", 3], ["tests", 2]]);
});

Deno.test("groupCorrections() does not group by cue words", () => {
  const quotes = ["that's wrong, the sidebar is blue", "that's wrong, keep the footer"];
  assertEquals(summarizeGroups(quotes), quotes.map((quote) => [quote, 1]));
});

Deno.test("groupCorrections() segments Chinese text into words", () => {
  assertEquals(summarizeGroups(["不对，按钮太小了", "你把按钮删掉了"]), [["按钮", 2]]);
});

Deno.test("groupCorrections() uses the context of a quote without a topic", () => {
  const [group] = groupCorrections([
    { sessionId: "a", quote: "what are you doing??", context: "git reset --hard origin/main" },
    { sessionId: "b", quote: "stop!", context: "git reset --hard" },
  ]);
  assertEquals(group.sessionCount, 2);
  assert(group.label.includes("reset"), group.label);
});

Deno.test("groupCorrections() takes the package manager from the context only for an install", () => {
  const contexts = ["npm install", "yarn add", "npm test", "npm run deploy"];
  const groups = groupCorrections(
    contexts.map((context, index) => ({ sessionId: context, quote: `stop ${index}`, context })),
  );
  assertEquals(groups.map(({ sessionCount }) => sessionCount), [2, 1, 1]);
});

Deno.test("groupCorrections() groups by a phrase that describes the agent's behavior", () => {
  assertEquals(summarizeGroups(["the modal is still broken", "that didn't help"]), [["fixes that did not work", 2]]);
});

Deno.test("groupCorrections() counts the session of a turn that has only a topic", () => {
  const groups = groupCorrections([{ sessionId: "a", quote: "", topic: "lint" }, { sessionId: "b", quote: "eslint!" }]);
  assertEquals(groups.map(({ label, sessionCount }) => [label, sessionCount]), [["lint", 2]]);
});

Deno.test("groupCorrections() groups uncertain turns by a frequent word only if it is their subject", () => {
  const getLargestCount = (prefix: string) => {
    const quotes = Array.from({ length: 12 }, (_, index) => `${prefix}branch ${index}`);
    return groupCorrections(quotes.map((quote) => ({ sessionId: quote, quote, isUncertain: true })))[0].sessionCount;
  };
  assertEquals([getLargestCount(""), getLargestCount("and then it is in the ".repeat(5))], [12, 1]);
});

Deno.test("findFailingCheck() requires a check and a failure in the first sentence", () => {
  const texts = ["please fix the eslint warnings", "two tests broke", "run the linter", "Lint is fine. Fix the title."];
  assertEquals(texts.map(findFailingCheck), ["lint", "failing tests", undefined, undefined]);
});

Deno.test("groupCorrections() lists one correction from each session first", () => {
  const [group] = groupCorrections(["a", "a", "b"].map((sessionId) => ({ sessionId, quote: "lint fails" })));
  assertEquals([group.sessionCount, group.corrections.map(({ sessionId }) => sessionId)], [2, ["a", "b", "a"]]);
});

Deno.test("groupCorrections() puts each correction in exactly one group", async () => {
  const quote = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("lint fails", "constructor", "use tabs"));
  await fc.assert(
    fc.property(fc.array(fc.record({ sessionId: fc.constantFrom("a", "b", "c"), quote })), (corrections) => {
      const groups = groupCorrections(corrections);
      const grouped = groups.flatMap((group) => group.corrections);
      assertEquals(grouped.length, corrections.length);
      assert(corrections.every((correction) => grouped.includes(correction)));
      const sessionCounts = groups.map((group) => new Set(group.corrections.map(({ sessionId }) => sessionId)).size);
      assertEquals(groups.map(({ sessionCount }) => sessionCount), sessionCounts.toSorted((a, b) => b - a));
    }),
    { seed: 1 },
  );
});
