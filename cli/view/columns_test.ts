import { assertEquals } from "@std/assert";
import { formatColumns } from "./columns.ts";

Deno.test("formatColumns aligns wide, combining and emoji characters by terminal width", async () => {
  const rows = ["日本語", "cafe\u0301", "😀", "project"].map((name) => [name, "1"]);
  assertEquals(await formatColumns(rows), "日本語   1\ncafe\u0301     1\n😀       1\nproject  1");
});

Deno.test("formatColumns right-aligns a wide character in the last column", async () => {
  assertEquals(await formatColumns([["a", "日"], ["b", "100"]], (column) => column === 1), "a   日\nb  100");
});

Deno.test("formatColumns does not pad a left-aligned last column", async () => {
  assertEquals(await formatColumns([["  a", "日本語"], ["b", "c"]]), "  a  日本語\nb    c");
});
