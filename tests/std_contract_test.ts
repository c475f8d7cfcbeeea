// The behavior of `@std` that Debrief depends on. It must pass with the real packages and with `tools/offline/`.
import {
  assertAlmostEquals,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
  assertThrows,
} from "@std/assert";
import { parseArgs } from "@std/cli/parse-args";
import * as path from "@std/path";
import { parse, stringify } from "@std/yaml";
import { POSIX } from "./support/sandbox.ts";

const parseFlags = (args: string[], string = ["agent", "header", "_"]) =>
  parseArgs(args, {
    boolean: ["json"],
    string,
    collect: ["header"],
    unknown(arg) {
      if (/^-./.test(arg)) throw new RangeError(arg);
    },
  });

const FLAG_CASES: [behavior: string, args: string[], expected: object][] = [
  ["defaults a boolean to false and a collected flag to []", [], {}],
  ["keeps the last value of a repeated flag", ["--agent", "a", "--agent=b"], { agent: "b" }],
  ["keeps every value of a collected flag", ["--header", "a", "--header=b=c"], { header: ["a", "b=c"] }],
  ["does not take - as a value", ["--header", "-"], { header: [""], _: ["-"] }],
  ["does not take an empty argument as a value", ["--header", ""], { header: [""], _: [""] }],
  ["does not take a flag as a value", ["--agent", "--json"], { agent: "", json: true }],
  ["takes a leading hyphen after =", ["--agent=-1", "--header", "@-"], { agent: "-1", header: ["@-"] }],
  ["keeps numeric text", ["010", "--agent", "1e3"], { agent: "1e3", _: ["010"] }],
  ["leaves an operand after a boolean", ["--json", "x"], { json: true, _: ["x"] }],
  ["takes false after a boolean", ["--json", "false"], {}],
  ["reads --json=false", ["--json", "--json=false"], {}],
  ["reads everything after -- as operands", ["--", "--json", "--"], { _: ["--json", "--"] }],
];

for (const [behavior, args, expected] of FLAG_CASES) {
  Deno.test(`parseArgs ${behavior}`, () =>
    assertEquals(parseFlags(args), { _: [], json: false, header: [], ...expected }));
}

Deno.test("parseArgs converts numeric operands unless _ is a string", () => {
  assertEquals(parseFlags(["010", "x"], ["header"])._, [10, "x"]);
});

Deno.test("parseArgs passes negated and undeclared flags to unknown", () => {
  for (const flag of ["--no-json", "--no-header", "--header.x", "--constructor", "-j", "-1", "---x"]) {
    assertThrows(() => parseFlags(["--agent", flag]), RangeError, flag);
  }
});

Deno.test("yaml parse resolves the scalars of the core schema", () => {
  const expected = { "010": 8, "0x1f": 31, "1_000": 1000, "1e3": 1000, "True": true, "~": null };
  for (const [text, value] of Object.entries(expected)) assertEquals(parse(text, { schema: "core" }), value, text);
  for (const text of ["08", "0o10", "1:30", "yes", "2027-01-04"]) assertEquals(parse(text, { schema: "core" }), text);
});

Deno.test("yaml parse returns null for an empty document", () => {
  for (const text of ["", "\n", "# comment", "---\n"]) assertEquals(parse(text, { schema: "core" }), null);
});

Deno.test("yaml parse accepts tab indentation and an unindented closing bracket", () => {
  assertEquals(parse("- a\n\t- b\n"), ["a", "b"]);
  assertEquals(parse('key: [\n  "a"\n]\n'), { key: ["a"] });
});

Deno.test("yaml parse throws a SyntaxError for invalid input", () => {
  assertThrows(() => parse("a: 1\nb: c: d"), SyntaxError, "at line 2, column 5");
  for (const text of ["a: [", "a: 1\na: 2", "a: 1\n---\nb: 2", "a: \x1b"]) assertThrows(() => parse(text), SyntaxError);
});

Deno.test("yaml stringify quotes text that parse would change", () => {
  const data = { texts: ["010", "true", "", "a: b", "issue #12", "two\nlines"], count: 8 };
  assertEquals(parse(stringify(data), { schema: "core" }), data);
});

Deno.test("path functions handle roots, dots and trailing separators", POSIX, () => {
  assertEquals([path.join("a", "", "../b/"), path.join(""), path.normalize("a//./b")], ["b/", ".", "a/b"]);
  assertEquals([path.resolve("/a", "b/"), path.resolve("/a", "/b", "..")], ["/a/b", "/"]);
  assertEquals([path.relative("/a", "/a"), path.relative("/a/b", "/a/bc")], ["", "../bc"]);
  assertEquals(["/", "a", "/a/b/"].map((name) => path.dirname(name)), ["/", ".", "/a"]);
  assertEquals([path.basename("/a/b/"), path.basename("a.jsonl", ".jsonl")], ["b", "a"]);
  assertEquals([".env", "a.tar.gz"].map((name) => path.extname(name)), ["", ".gz"]);
  assertEquals([path.isAbsolute("a"), path.parse("/a").root, path.SEPARATOR, path.DELIMITER], [false, "/", "/", ":"]);
});

Deno.test("each assertion throws on a mismatch", () => {
  const mismatches = [
    () => assertEquals<unknown>(1, "1"),
    () => assertEquals<unknown>({ a: undefined }, {}),
    () => assertAlmostEquals(1, 1.1),
    () => assertMatch("a", /b/),
    () => assertNotMatch("a", /a/),
    () => assertStringIncludes("a", "b"),
    () => assertThrows(() => {}),
    () => assertThrows(() => JSON.parse(""), RangeError),
  ];
  for (const mismatch of mismatches) assertThrows(mismatch);
});
