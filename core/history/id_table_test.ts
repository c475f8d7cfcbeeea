import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { IdTable } from "./id_table.ts";

Deno.test("IdTable keeps the first index of each id, also when their low bits collide", async () => {
  const ids = fc.array(fc.tuple(fc.nat(40), fc.nat(3)).map(([high, low]) => high * 2 ** 47 + low), { size: "large" });
  const property = fc.property(ids, fc.nat(20), (ids, expectedSize) => {
    const table = new IdTable(expectedSize);
    const previousIndexes = ids.map((id, index) => table.add(id, index));
    assertEquals(previousIndexes, ids.map((id, index) => ids.slice(0, index).indexOf(id)));
    assertEquals([...ids, 4].map((id) => table.get(id)), [...ids, 4].map((id) => ids.indexOf(id)));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
