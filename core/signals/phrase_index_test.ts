import { assert, assertEquals } from "@std/assert";
import { CHINESE } from "./languages/chinese.ts";
import { ENGLISH } from "./languages/english.ts";
import { createPhraseIndex, type Phrase } from "./phrase_index.ts";
import { internToken, tokenizeText } from "./tokenizer.ts";

Deno.test("createPhraseIndex returns the same phrases before and after it groups the whole table", () => {
  const table = [...ENGLISH, ...CHINESE];
  const tokens = new Set([
    ...tokenizeText(table.map(([, sources]) => sources).join(" ")),
    ...["^", "|", "zeppelin"].map(internToken),
  ]);
  const findGrouped = createPhraseIndex(table);
  for (const token of tokens) findGrouped(token);
  const serialize = (phrases: readonly Phrase<string>[]) => ({
    categories: phrases.map(({ category }) => category),
    phrases: phrases.map((phrase) => JSON.stringify(phrase)).sort(),
  });
  assert(findGrouped(internToken("no")).length > 1);
  for (const token of tokens) {
    assertEquals(serialize(createPhraseIndex(table)(token)), serialize(findGrouped(token)), token.text);
  }
});
