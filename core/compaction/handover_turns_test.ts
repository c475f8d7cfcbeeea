import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { formatTurnLines } from "./handover.ts";
import { appendHandoverTurns } from "./handover_turns.ts";

Deno.test("appendHandoverTurns() keeps the first and the last turn in order, and counts every other", async () => {
  const turn = fc.record({
    wordCount: fc.integer({ min: 3, max: 500 }),
    score: fc.double({ min: 0, max: 1, noNaN: true }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(turn, { minLength: 1 }), { minLength: 1 }), async (reads) => {
      let stored = { turns: [], omittedCount: 0 };
      let count = 0;
      for (const read of reads) {
        const inputs = read.map(({ wordCount, score }) => ({
          id: `${count}`,
          at: count++,
          text: "word ".repeat(wordCount),
          score,
        }));
        stored = await appendHandoverTurns(stored, inputs);
      }
      const times = stored.turns.map(({ at }) => at);
      assertEquals([times[0], times.at(-1), times.length + stored.omittedCount], [0, count - 1, count]);
      assertEquals(times, times.toSorted((a, b) => a - b));
      assert(formatTurnLines(stored).join("\n").length <= 3450);
    }),
    { seed: 1, numRuns: 20 },
  );
});

Deno.test("appendHandoverTurns() prefers the task, a constraint and the newest requests to old corrections", async () => {
  const texts = [
    "/mode",
    "Build the theme picker",
    "tabs only",
    ...Array(90).fill("x ".repeat(25)),
    "cut a release",
    "ok",
  ];
  const inputs = texts.map((text, at) => ({ id: `${at}`, at, text, score: text[0] === "x" ? 0.6 : 0 }));
  const { turns } = await appendHandoverTurns({ turns: [], omittedCount: 0 }, inputs);
  assertEquals(
    turns.map(({ text }) => text).filter((text) => text[0] !== "x"),
    ["Build the theme picker", "tabs only", "cut a release", "ok"],
  );
});

Deno.test("appendHandoverTurns() keeps a short task and constraints in each built-in language", async () => {
  const expected = ["构建价格表页面", "注释请用中文", "コメントは日本語だけ", "solo tabuladores", "bitte Tabs"];
  const texts = [...expected, ...Array(90).fill("x ".repeat(25))];
  const inputs = texts.map((text, at) => ({ id: `${at}`, at, text, score: text[0] === "x" ? 0.6 : 0 }));
  const { turns } = await appendHandoverTurns({ turns: [], omittedCount: 0 }, inputs);
  assertEquals(turns.map(({ text }) => text).filter((text) => text[0] !== "x"), expected);
});
