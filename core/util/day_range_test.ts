import { assertEquals } from "@std/assert";
import { parseDayRange } from "./day_range.ts";

const THURSDAY = new Date(2027, 0, 7, 12).getTime();

Deno.test("parseDayRange() returns the first and last day of each form", () => {
  const expected = {
    "2027-01-04": "2027-01-04,2027-01-04",
    "20270104": "2027-01-04,2027-01-04",
    today: "2027-01-07,2027-01-07",
    yesterday: "2027-01-06,2027-01-06",
    "7d": "2027-01-01,2027-01-01",
    "2024-02": "2024-02-01,2024-02-29",
    "this-week": "2027-01-04,2027-01-10",
    "last-week": "2026-12-28,2027-01-03",
    "this-month": "2027-01-01,2027-01-31",
    "last-month": "2026-12-01,2026-12-31",
  };
  for (const [text, range] of Object.entries(expected)) {
    assertEquals(parseDayRange(text, THURSDAY)?.join(), range, text);
  }
});

Deno.test("parseDayRange() rejects a day or month that does not exist", () => {
  for (const text of ["2026-13", "2026-00", "2027-02-30", "0d", "last-year", "constructor", ""]) {
    assertEquals(parseDayRange(text, THURSDAY), undefined, text);
  }
});
