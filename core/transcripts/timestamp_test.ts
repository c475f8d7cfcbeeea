import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { parseUtcTimestamp } from "./timestamp.ts";

Deno.test("parseUtcTimestamp equals Date.parse for the format of toISOString, and is NaN for any other", async () => {
  const timestamps = fc.oneof(
    fc.date({ noInvalidDate: true, min: new Date(0), max: new Date(1e13) }).map((date) => date.toISOString()),
    fc.stringMatching(/^202[67]-[01][0-3]-[0-3][01]T[0-2]\d:[0-6]\d:[0-6]\d(\.\d{3})?(Z|\+02:00)$/),
    fc.string(),
    fc.tuple(fc.integer({ min: 0, max: 23 }), fc.integer({ min: 0, max: 127 })).map(([index, code]) =>
      [..."2026-12-31T19:59:59.999Z"].with(index, String.fromCharCode(code)).join("")
    ),
  );
  const property = fc.property(timestamps, (text) => {
    const isUtcFormat = /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/.test(text);
    const bytes = new TextEncoder().encode(`"${text.padEnd(24)}"`);
    assertEquals(parseUtcTimestamp(new DataView(bytes.buffer), 1), isUtcFormat ? Date.parse(text) : NaN);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
