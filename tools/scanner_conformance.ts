// The scanner's contract, shared by its test and by `./task fuzz`: the JSONL reader and `JSON.parse` accept the same
// lines, and give the same values for every type of field.
import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { isObject, toArray, toCount, toObject } from "../core/util/json.ts";
import { readJsonlEntries } from "../core/transcripts/jsonl_reader.ts";
import { createCursor } from "../core/agent/transcript_source.ts";
import type { FieldSchema, ListView, MapView, ObjectSchema, TextView } from "../core/transcripts/row_view.ts";

const LONG_KEY = "a_key_that_is_longer_than_two_vectors";
const LEAVES = { s: "string", y: "symbol", d: "time", n: "count", v: "value", t: "text", [LONG_KEY]: "value" } as const;
const SCHEMA: ObjectSchema = { ...LEAVES, o: { ...LEAVES, l: [LEAVES] }, l: ["text"], m: { "*": LEAVES } };
const END_LENGTH = 3;

function summarizeText(text: string, ends: string, lineCounts: number[]): unknown {
  return { text, head: ends.slice(0, END_LENGTH), tail: ends.slice(-END_LENGTH), lineCounts };
}

/** Returns what the views of `schema` must give for the parsed `value`. */
function projectValue(schema: FieldSchema, value: unknown): unknown {
  const text = typeof value === "string" ? value : "";
  if (schema === "string" || schema === "symbol") return text;
  if (schema === "time") return Date.parse(text) || 0;
  if (schema === "count") return toCount(value);
  if (schema === "value") return value;
  if (schema === "text") {
    const lines = text ? text.replace(/\n$/, "").split("\n") : [];
    return summarizeText(
      text,
      text,
      ["", "+", "-"].map((sign) => lines.filter((line) => line.startsWith(sign)).length),
    );
  }
  if (Array.isArray(schema)) return [text, toArray(value).map((item) => projectValue(schema[0], item))];
  const { "*": member, ...fields } = schema as ObjectSchema;
  const object = toObject(value);
  if (member) return new Map(Object.entries(object).map(([key, item]) => [key, projectValue(member, item)]));
  return [isObject(value), Object.entries(fields).map(([key, field]) => projectValue(field, object[key]))];
}

/** Reads everything that `view` offers, in the form of `projectValue`. */
function projectView(schema: FieldSchema, view: unknown): unknown {
  if (schema === "text") {
    const text = view as TextView;
    assertEquals(text.isEmpty, text.read() === "");
    const lineCounts = [text.countLines(), text.countLines("+"), text.countLines("-")];
    return summarizeText(text.read(), text.read(END_LENGTH), lineCounts);
  }
  if (typeof schema === "string") return view;
  if (Array.isArray(schema)) {
    const list = view as ListView<unknown>;
    const items: unknown[] = [];
    list.forEach((item) => items.push(projectView(schema[0], item)));
    return [list.text.read(), items];
  }
  const { "*": member, ...fields } = schema as ObjectSchema;
  if (member) {
    const members = new Map<string, unknown>();
    (view as MapView<unknown>).forEach((item, key) => members.set(key, projectView(member, item)));
    return members;
  }
  const object = view as Record<string, unknown>;
  return [object.isPresent, Object.entries(fields).map(([key, field]) => projectView(field, object[key]))];
}

// The generators produce JSON text rather than values, to reach whitespace, escapes and repeated keys.
const whitespace = fc.constantFrom("", "", "", " ", "\t\r ");
const pad = (token: fc.Arbitrary<string>): fc.Arbitrary<string> =>
  fc.tuple(whitespace, token, whitespace).map((parts) => parts.join(""));

const STRING_PARTS = String.raw`\" \\ \n \t \r \b \f \/ \u000a \u002B \u00e9 \ud83d \uDE00 + - n u } , é 😀`.split(" ");
const stringToken = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...STRING_PARTS, "\ufeff", "\x7f") },
    { weight: 1, arbitrary: fc.nat(150).map((length) => "x".repeat(length)) },
  ),
  { maxLength: 24, size: "max" },
).map((parts) => `"${parts.join("")}"`);
const scalarToken = fc.oneof(
  stringToken,
  fc.stringMatching(/^"[a-z+-]{0,20}"$/),
  fc.stringMatching(/^-?(0|[1-9]\d{0,11})(\.\d{1,3})?([eE][+-]?\d{1,3})?$/),
  fc.date({ noInvalidDate: true, min: new Date(0), max: new Date(4e12) }).map((date) => JSON.stringify(date)),
  fc.nat().map(String),
  fc.constantFrom("true", "false", "null"),
);

function generateObject(keys: string[], generateMember: (key: string) => fc.Arbitrary<string>): fc.Arbitrary<string> {
  const members = keys.map((key) => {
    const escapedKey = `\\u${key.charCodeAt(0).toString(16).padStart(4, "0")}${key.slice(1)}`;
    const keyToken = fc.constantFrom(key, key, key, escapedKey, `${key}\\n`, `${key.slice(0, -1)}é`);
    return fc.tuple(pad(keyToken.map((text) => `"${text}"`)), pad(generateMember(key))).map((pair) => pair.join(":"));
  });
  return fc.tuple(fc.array(fc.oneof(...members), { maxLength: 5 }), whitespace).map(([all, end]) => `{${all}${end}}`);
}

function generateArray(item: fc.Arbitrary<string>): fc.Arbitrary<string> {
  return fc.tuple(fc.array(pad(item), { maxLength: 3 }), whitespace).map(([items, end]) => `[${items}${end}]`);
}

function generateAny(depth: number): fc.Arbitrary<string> {
  if (!depth) return scalarToken;
  const nested = generateAny(depth - 1);
  return fc.oneof(scalarToken, scalarToken, generateArray(nested), generateObject(["s", "x"], () => nested));
}

const anyValue = generateAny(3);

/** Generates a value that usually has the shape of `schema`. */
function generateValue(schema: FieldSchema | undefined): fc.Arbitrary<string> {
  if (typeof schema !== "object") return anyValue;
  const fields = schema as ObjectSchema;
  const shaped = Array.isArray(schema)
    ? generateArray(generateValue(schema[0]))
    : generateObject([...Object.keys(fields), "x"], (key) => generateValue(fields[key] ?? fields["*"]));
  return fc.oneof({ weight: 5, arbitrary: shaped }, { weight: 1, arbitrary: anyValue });
}

const encoder = new TextEncoder();
const MUTATION_BYTES = [...encoder.encode('"\\{}[],:.+-eEu01 \tx'), 0x00, 0x1f, 0x80, 0xe2, 0xff];

/** A line with up to two splices, which delete, insert or replace bytes, or truncate it. */
const lineBytes = fc.tuple(
  pad(generateValue(SCHEMA)),
  fc.array(
    fc.tuple(
      fc.noBias(fc.nat()),
      fc.constantFrom(0, 0, 1, 1, 2, Infinity),
      fc.array(fc.constantFrom(...MUTATION_BYTES), { maxLength: 1 }),
    ),
    { maxLength: 2 },
  ),
).map(([text, splices]) => {
  const bytes = [...encoder.encode(text)];
  for (const [index, deleteCount, inserted] of splices) {
    bytes.splice(index % (bytes.length + 1), deleteCount, ...inserted);
  }
  return Uint8Array.from(bytes);
});

function parseLine(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Checks `runCount` random files, each appended in random pieces, and returns how many lines were valid and invalid. */
export async function checkConformance(
  seed: number,
  runCount: number,
): Promise<{ validCount: number; invalidCount: number }> {
  const counts = { validCount: 0, invalidCount: 0 };
  const path = Deno.makeTempFileSync();
  const property = fc.property(fc.array(lineBytes, { maxLength: 8 }), fc.array(fc.nat(), { maxLength: 3 }), checkFile);

  function checkFile(lines: Uint8Array[], cuts: number[]): void {
    const texts = lines.map((line) => new TextDecoder().decode(line));
    const values = texts.filter((text) => /[^ \t\r]/.test(text)).map(parseLine);
    const expectedRows = values.filter(isObject).map((value) => projectValue(SCHEMA, value));
    const invalidCount = values.length - expectedRows.length;
    counts.validCount += expectedRows.length;
    counts.invalidCount += invalidCount;

    const rows: unknown[] = [];
    const format = { schema: SCHEMA, parseRow: (row: unknown) => void rows.push(projectView(SCHEMA, row)) };
    const cursor = createCursor();
    const append = (bytes: Uint8Array): void => {
      Deno.writeFileSync(path, bytes, { append: true });
      readJsonlEntries(path, cursor, format, () => {});
    };
    Deno.truncateSync(path);
    let pending: number[] = [];
    for (const [index, line] of lines.entries()) {
      // An invalid line can have a valid prefix, which the reader rightly accepts as the last line of a file.
      const cut = isObject(parseLine(texts[index] ?? "")) ? cuts[index] : undefined;
      const cutIndex = (cut ?? 0) % (line.length + 1);
      if (cut !== undefined) append(Uint8Array.from([...pending.splice(0), ...line.subarray(0, cutIndex)]));
      pending = [...pending, ...line.subarray(cutIndex), 0x0a];
    }
    append(Uint8Array.from(pending));
    assertEquals({ rows, invalidCount: cursor.skippedLineCount }, { rows: expectedRows, invalidCount });
  }

  try {
    await fc.assert(property, { seed, numRuns: runCount });
  } finally {
    Deno.removeSync(path);
  }
  return counts;
}
