import { assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { sanitizeLine } from "../util/text.ts";
import { insertRule, parseRules, removeRule } from "./rule_block.ts";

const ruleText = fc.array(
  fc.constantFrom("a", " ", "\n", "`", "\\", "<!--", "-->", "<!-- /debrief:rules -->", "# ", "$&", "é", "@a", "```"),
  { maxLength: 12 },
)
  .map((parts) => parts.join(""));

const fileText = fc.tuple(
  fc.array(fc.constantFrom("text", "", "- item", "<!-- note -->")),
  fc.constantFrom("\n", "\r\n"),
).map(([lines, newline]) => lines.join(newline));
const ruleList = fc.array(ruleText, { minLength: 1, maxLength: 4 }).map((texts) =>
  texts.map((text, index) => ({ id: `r-0000000${index}`, text: `x${text}`, paths: [], checks: [] }))
);
const insertion = fc.tuple(fileText, ruleList).map(([before, rules]) => ({
  before,
  rules,
  after: rules.reduce((text, rule) => insertRule(text, "test", rule), before),
}));
const OPTIONS = { seed: 1, numRuns: 300 };

Deno.test("insertRule writes each rule as one line that opens no extra comment", async () => {
  await fc.assert(
    fc.property(insertion, ({ before, rules, after }) => {
      const block = after.slice(before.length).trim().split("\n");
      assertEquals(block.map((line) => line.split("<!--").length - 1), [1, 0, 0, ...rules.map(() => 1), 1]);
    }),
    OPTIONS,
  );
});

Deno.test("removeRule restores the original text when the last rule is removed", async () => {
  await fc.assert(
    fc.property(insertion, ({ before, rules, after }) => {
      assertEquals(rules.reduce((text, { id }) => removeRule(text, "test", id), after), before);
    }),
    OPTIONS,
  );
});

Deno.test("insertRule throws if the end marker is missing", () => {
  assertThrows(
    () => insertRule("<!-- debrief:rules -->\n", "AGENTS.md", { id: "r-00000000", text: "x", paths: [], checks: [] }),
    Error,
    "AGENTS.md",
  );
});

const RULE = {
  id: "r-0000000a",
  text: "Run the linter, and never skip `git` hooks.",
  paths: ["src/**", "*.{ts,tsx}"],
  checks: [{ kind: "deny_command", command: "git commit -m 'a  `b` --> @c'" }],
  applied: 1_800_000_000_000,
};

Deno.test("parseRules returns the text that insertRule wrote", async () => {
  await fc.assert(
    fc.property(insertion, ({ rules, after }) => {
      assertEquals(parseRules(after).map(({ text }) => text), rules.map(({ text }) => sanitizeLine(text)));
    }),
    OPTIONS,
  );
});

Deno.test("parseRules and removeRule find a rule that is wrapped at any spaces", async () => {
  const lines = insertRule("# Guide\n", "test", RULE).split("\n");
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(" ", " ", "\n  ", "\r\n"), { minLength: 30 }), (separators) => {
      const wrapLine = (line) => line.replace(/(?<!^-) /g, (_, offset) => separators[offset % separators.length]);
      const text = lines.map((line) => line.startsWith("- ") ? wrapLine(line) : line).join("\n");
      assertEquals([parseRules(text), removeRule(text, "test", RULE.id)], [[RULE], "# Guide\n"]);
    }),
    OPTIONS,
  );
});

Deno.test("insertRule and parseRules ignore a block in fenced code", () => {
  for (const fence of ["```", "~~~", "````"]) {
    const example = `${fence}md\n${insertRule("", "test", { ...RULE, id: "r-0000000b" })}${fence}\n`;
    const text = insertRule(example, "test", RULE);
    assertEquals([text.startsWith(example), parseRules(text)], [true, [RULE]]);
  }
  assertThrows(() => insertRule("```\ncode\n", "test", RULE), Error, "fence is not closed");
});

Deno.test("parseRules lists a hand-written item only inside the block", () => {
  const text = `- Outside.\n${insertRule("", "test", RULE).replace("<!-- /", "* Be\n  brief.\n<!-- /")}`;
  assertEquals(parseRules(text).map(({ text }) => text), [RULE.text, "Be brief."]);
});

Deno.test("parseRules reports invalid checks without throwing", () => {
  const [rule] = parseRules('- Be brief. <!-- r-0000000a {"checks":[{"kind":"other"}]} -->');
  assertEquals([rule.text, rule.checks, rule.error.includes("checks.0")], ["Be brief.", [], true]);
});
