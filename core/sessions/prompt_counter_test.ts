import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { countPrompts, createPromptCounter, recordHookPrompt, recordTranscriptPrompt } from "./prompt_counter.ts";

Deno.test("countPrompts counts a prompt once for any order of its row and reports", async () => {
  const turns = fc.record({
    text: fc.constantFrom("yes", "go on"),
    order: fc.shuffledSubarray(["row", "hook", "hook"], { minLength: 3 }),
  });
  await fc.assert(
    fc.property(fc.array(turns, { maxLength: 20 }), (turns) => {
      const prompts = createPromptCounter();
      for (const [index, { text, order }] of turns.entries()) {
        for (const step of order) {
          if (step === "row") recordTranscriptPrompt(prompts, index, { text, turn: `t${index}` });
          else recordHookPrompt(prompts, { text, turn: `t${index}` });
          assertEquals(countPrompts(prompts), index + 1);
        }
      }
    }),
    { seed: 1 },
  );
});

Deno.test("countPrompts counts a mid-turn message once", () => {
  const prompts = createPromptCounter();
  recordHookPrompt(prompts, { text: "start", turn: "t" });
  recordTranscriptPrompt(prompts, 1, { text: "start", turn: "t" });
  recordHookPrompt(prompts, { text: "also this", turn: "t" });
  assertEquals(countPrompts(prompts), 2);
  recordTranscriptPrompt(prompts, 2, { text: "also this" });
  assertEquals(countPrompts(prompts), 2);
});

Deno.test("recordTranscriptPrompt drops the report of a blocked prompt", () => {
  const prompts = createPromptCounter();
  for (const text of ["blocked", "allowed"]) recordHookPrompt(prompts, { text, turn: text });
  recordTranscriptPrompt(prompts, 1, { text: "allowed", turn: "allowed" });
  assertEquals(countPrompts(prompts), 1);
});
