import { assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { formatFeedbackInstructions } from "../../hooks/skills/feedback.ts";
import { formatReflectInstructions } from "../../hooks/skills/reflect.ts";
import { parseSubmission } from "./submission.ts";
import { parseYaml } from "./yaml.ts";

const assertAccepted = (text: string) => assertEquals(parseSubmission(text, "input"), parseYaml(text, "input"));

Deno.test("parseSubmission names the field that an unquoted # truncates", () => {
  const cases = {
    "proposals:\n  - rule: Never close issue #12": 'proposals.0.rule: YAML reads "#12" on line 2',
    "\uFEFFproposals:\r\n  - rule: Use # for comments\r\n": 'proposals.0.rule: YAML reads "# for comments" on line 2',
    'proposals:\n  - rule: Close #12: it\'s "done"': "proposals.0.rule",
    "proposals:\n  - rule: Never close issue\n      #12 without asking": "proposals.0.rule",
    "worked:\n  - Fine.\n  - Tests found bug\t#3": "worked.1",
    "worked: [Tests found bug #3\n]": "worked.0",
    "hurt:\n  - what: Slow.\n    workaround: #12 has one": "hurt.0.workaround",
    "suggestions: Support C #directives": "suggestions",
  };
  for (const [text, message] of Object.entries(cases)) {
    assertThrows(() => parseSubmission(text, "input"), SyntaxError, `Cannot use input: ${message}`);
  }
});

Deno.test("parseSubmission accepts a # that truncates no free text", () => {
  [
    "proposals:\n  - rule: Prefer C# to F#.\n    scope: all #everywhere",
    'proposals:\n  - rule: "Never close issue #12" # asked twice',
    "proposals:\n  - rule: >-\n      Never close issue #12\n      #13 or #14",
    "proposals: # one\n  - rule: Use pnpm.\n    #replaces: r-1\n      # note\n    evidence:\n      - s-1 # first",
    "repeats:\n  - rule: r-1 # pnpm\ndismiss:\n  - s-2 # praise",
    "#heading\nworked: # none\nhurt: [] #none",
  ].forEach(assertAccepted);
});

Deno.test("parseSubmission accepts the examples in the skills", () => {
  for (const skill of [formatReflectInstructions("debrief"), formatFeedbackInstructions("debrief", "/reflect")]) {
    assertAccepted(/<<'EOF'\n([^]*# [^]*)\nEOF/.exec(skill)?.[1] ?? "no example: [");
  }
});

Deno.test("parseSubmission returns a whole rule or throws", async () => {
  const words = fc.array(fc.constantFrom("issue", "#12", "#", "C#", "it's", "a#b"), { maxLength: 6 });
  await fc.assert(
    fc.property(words, (suffix) => {
      const rule = ["Use", ...suffix].join(" ");
      const parseRule = (text: string) => parseSubmission(`proposals:\n  - rule: ${text}`, "input");
      assertEquals(parseRule(`"${rule}"`), { proposals: [{ rule }] });
      if (rule.includes(" #")) assertThrows(() => parseRule(rule), SyntaxError, "put the text in quotes");
      else assertEquals(parseRule(rule), { proposals: [{ rule }] });
    }),
    { seed: 1 },
  );
});
