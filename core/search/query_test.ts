import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { stringifyAsAscii } from "./ascii_json.ts";
import { createSnippet, parseQuery } from "./query.ts";

const matchesQuery = (operand: string, text: string) =>
  parseQuery([operand])?.terms.every(({ pattern, encodedPattern }) =>
    pattern.test(text) && encodedPattern.test(stringifyAsAscii(text))
  );
const getSnippet = (operands: string[], text: string) => {
  const query = parseQuery(operands);
  assert(query);
  return createSnippet(text, query);
};

Deno.test("parseQuery() ignores case in any script", () => {
  const pairs = [["ÜBER", "über"], ["ошибка", "ОШИБКА"], ["ΟΔΟΣ", "οδος"], ["straße", "STRASSE"], [
    "istanbul",
    "İSTANBUL",
  ], ["E\u0301", "é"]];
  for (const [query = "", text = ""] of pairs) assert(matchesQuery(query, text), query);
});

Deno.test("parseQuery() finds a word in text without spaces", () => {
  assert(matchesQuery("認証", "ログインの認証を直して"));
});

Deno.test("parseQuery() requires adjacent words only inside double quotes", () => {
  assertEquals([matchesQuery("lock file", "the file has a lock"), matchesQuery('"lock file"', "the file has a lock")], [
    true,
    false,
  ]);
});

Deno.test("parseQuery() returns undefined without a term", () => {
  for (const operands of [[], [""], [" \t"], ['""'], ['" "']]) assertEquals(parseQuery(operands), undefined);
});

Deno.test("createSnippet() shows each term of a long message", () => {
  const filler = "word ".repeat(60);
  const snippet = getSnippet(["omega", "alpha"], `${filler}alpha ${filler}omega ${filler}`.trim());
  assert(/^…(word )+alpha( word)+ … (word )+omega( word)+…$/.test(snippet), snippet);
});

Deno.test("createSnippet() contains any literal term and stays well-formed", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab 😀語"), maxLength: 300, size: "max" });
  const term = fc.string({ unit: fc.constantFrom(..."xyz.*+?()[]{}|\\^$/-😎"), minLength: 1 });
  await fc.assert(
    fc.property(text, term, text, (before, word, after) => {
      const snippet = getSnippet([word], before + word + after);
      return matchesQuery(word, before + word + after) && snippet.includes(word) && snippet.isWellFormed() &&
        snippet.length <= word.length + 142;
    }),
    { seed: 1 },
  );
});
