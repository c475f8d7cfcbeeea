import { assertEquals } from "@std/assert";
import { parseRememberedRule } from "./remember.ts";

Deno.test("parseRememberedRule returns the paragraph after the label", () => {
  const prompts = [
    "remember: use tabs",
    "Error: x. Remember: use tabs",
    "New rule:\nuse\ntabs\n\nNow fix it",
    "记住：use tabs",
  ];
  assertEquals(prompts.map(parseRememberedRule), prompts.map(() => "use tabs"));
});

Deno.test("parseRememberedRule ignores other labels and text of an invalid length", () => {
  const prompts = [
    "note: use tabs",
    "I don't remember: was it tabs?",
    "remember:",
    "remember: use…",
    `remember: ${"a ".repeat(200)}`,
  ];
  assertEquals(prompts.filter(parseRememberedRule), []);
});
