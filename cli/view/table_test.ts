import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import getWidth from "string-width";
import { formatTable } from "./table.ts";

const LAYOUTS = [{ minWidth: 6 }, { minWidth: 4, dropOrder: 1 }, { isRightAligned: true }];

Deno.test("formatTable() truncates before it omits a column", async () => {
  const rows = [["a long title", "branch", "$10"]];
  assertEquals(await formatTable(rows, LAYOUTS, Infinity), "a long title  branch  $10");
  assertEquals(await formatTable(rows, LAYOUTS, 17), "a lon…  bra…  $10");
  assertEquals(await formatTable(rows, LAYOUTS, 16), "a long tit…  $10");
});

Deno.test("formatTable() fits any text into the width", async () => {
  const cell = fc.string({ unit: fc.constantFrom("a", " ", "語", "😀", "e\u0301", "\n"), maxLength: 60, size: "max" });
  const rows = fc.array(fc.tuple(cell, cell, fc.constant("$10")), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(
      rows,
      fc.integer({ min: 11, max: 90 }),
      async (rows, width) =>
        (await formatTable(rows, LAYOUTS, width)).split("\n").every((line) => getWidth(line) <= width),
    ),
    { seed: 1, numRuns: 40 },
  );
});
