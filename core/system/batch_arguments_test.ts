import { assertEquals } from "@std/assert";
import { fitTextArgument } from "./batch_arguments.ts";

const LONG_TEXT = '"5%" '.repeat(600);

Deno.test("fitTextArgument keeps text that fits the command line of the program", () => {
  assertEquals(fitTextArgument("C:\\npm\\codex.cmd", '"5%"'), '"5%"');
  assertEquals(fitTextArgument("C:\\bin\\claude.exe", LONG_TEXT), LONG_TEXT);
});

Deno.test("fitTextArgument replaces the characters whose escapes exceed the limit of cmd.exe", () => {
  assertEquals(fitTextArgument("C:\\npm\\codex.CMD", LONG_TEXT), "＂5％＂ ".repeat(600));
});
