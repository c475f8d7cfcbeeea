import { assert, assertEquals } from "@std/assert";
import { checkConformance } from "../../tools/scanner_conformance.ts";
import { parseJsonLines } from "../util/json.ts";
import { MAX_LINE_BYTES, readJsonlEntries } from "./jsonl_reader.ts";
import { createCursor } from "../agent/transcript_source.ts";

const FORMAT = {
  schema: { text: "text", items: ["value"] },
  parseRow: (row, _state, emit) => emit({ kind: "hook_context", readText: () => row.text.read() }),
};

const formatRows = (...texts) => texts.map((text) => `${JSON.stringify({ text })}\n`).join("");

function createTranscript(content) {
  const path = Deno.makeTempFileSync();
  Deno.writeTextFileSync(path, content);
  const cursor = createCursor();
  function readTexts(visit = () => {}) {
    const texts = [];
    readJsonlEntries(path, cursor, FORMAT, (entry) => (texts.push(entry.readText()), visit()));
    return texts;
  }
  return { path, cursor, readTexts, [Symbol.dispose]: () => Deno.removeSync(path) };
}

Deno.test("readJsonlEntries agrees with JSON.parse on valid and invalid lines", async () => {
  const { validCount, invalidCount } = await checkConformance(1, 600);
  assert(validCount > 500 && invalidCount > 500, `${validCount} valid and ${invalidCount} invalid lines`);
});

Deno.test("readJsonlEntries reads a line of 8 MB, and skips one over the limit", () => {
  using file = createTranscript(formatRows("A".repeat(8 << 20), "A".repeat(MAX_LINE_BYTES), "A"));
  assertEquals([file.readTexts().map((text) => text.length), file.cursor.skippedLineCount], [[8 << 20, 1], 1]);
});

Deno.test("readJsonlEntries skips a line whose declared values exceed the memory limit", () => {
  using file = createTranscript(`{"text":"a","items":[${"0,".repeat(5 << 20)}0]}\n${formatRows("b")}`);
  assertEquals([file.readTexts(), file.cursor.skippedLineCount], [["b"], 1]);
});

Deno.test("readJsonlEntries reads a row nested a million levels deep", () => {
  using file = createTranscript(`{"other":${"[".repeat(1e6)}${"]".repeat(1e6)},"text":"a"}\n`);
  assertEquals(file.readTexts(), ["a"]);
});

Deno.test("readJsonlEntries reads each of many short rows once", () => {
  const texts = Array.from({ length: 100_000 }, (_, index) => `${index}`);
  using file = createTranscript(formatRows(...texts.slice(0, 50_000)) + formatRows(...texts.slice(50_000)));
  assertEquals(file.readTexts(), texts);
});

Deno.test("readJsonlEntries reads short strings after the string pool is full", () => {
  const ids = Array.from({ length: 10_000 }, (_, index) => `${index}`.padStart(100, "0"));
  using file = createTranscript(formatRows(...ids));
  const actual = [];
  const format = { schema: { text: "string" }, parseRow: (row) => actual.push(row.text) };
  readJsonlEntries(file.path, file.cursor, format, () => {});
  assertEquals(actual, ids);
});

Deno.test("readJsonlEntries counts two rows on one line as one invalid line", () => {
  using file = createTranscript(`{"text":"a"}{"text":"b"}\n${formatRows("c")}`);
  assertEquals([file.readTexts(), file.cursor.skippedLineCount], [["c"], 1]);
});

Deno.test("readJsonlEntries accepts a BOM, CRLF and blank lines", () => {
  using file = createTranscript('\ufeff{"text":"a"}\r\n\r\n{"text":"b"}');
  assertEquals([file.readTexts(), file.cursor.skippedLineCount], [["a", "b"], 0]);
});

Deno.test("readJsonlEntries resumes after the row at which the visitor stopped", () => {
  using file = createTranscript(formatRows("a", "b", "c"));
  assertEquals([file.readTexts(() => true), file.readTexts(), file.readTexts()], [["a"], ["b", "c"], []]);
});

Deno.test("readJsonlEntries reads a replaced file from its start", () => {
  using file = createTranscript(formatRows("a"));
  file.readTexts();
  Deno.writeTextFileSync(file.path, formatRows("b", "c"));
  assertEquals(file.readTexts(), ["b", "c"]);
});

Deno.test("readJsonlEntries can be called from its own visitor", () => {
  using outer = createTranscript(formatRows("a", "b"));
  using inner = createTranscript(formatRows("x", "y"));
  const innerTexts = [];
  assertEquals(outer.readTexts(() => void innerTexts.push(...inner.readTexts())), ["a", "b"]);
  assertEquals(innerTexts, ["x", "y"]);
});

for (const [name, alphabet, quote] of [["string", '"\\n/\x01x', '"'], ["number", "-01.e+", ""]]) {
  Deno.test(`readJsonlEntries accepts the same short ${name} tokens as JSON.parse`, () => {
    let tokens = [""];
    for (let length = 0; length < 5; length++) {
      tokens = [
        "",
        ...tokens.flatMap((rest) => [...alphabet].map((first) => first + rest)),
      ];
    }
    const lines = tokens.map((token, index) => `{"text":"${index}","other":${quote}${token}${quote}}`);
    using file = createTranscript(`${lines.join("\n")}\n`);
    assertEquals(file.readTexts(), parseJsonLines(lines.join("\n")).map((row) => row.text));
  });
}
