import { assertEquals } from "@std/assert";
import { getPreviousPeriod } from "./comparison.ts";

Deno.test("getPreviousPeriod returns as many days, or as many whole months", () => {
  for (
    const [since = "", until = "", ...expected] of [
      ["2027-01-07", "2027-01-07", "2027-01-06", "2027-01-06"],
      ["2027-01-01", "2027-01-07", "2026-12-25", "2026-12-31"],
      ["2027-03-01", "2027-03-31", "2027-02-01", "2027-02-28"],
      ["2027-01-01", "2027-02-28", "2026-11-01", "2026-12-31"],
    ]
  ) assertEquals(Object.values(getPreviousPeriod({ since, until })), expected);
});
