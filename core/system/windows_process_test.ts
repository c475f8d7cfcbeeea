import { assertEquals } from "@std/assert";
import { formatEnvironmentBlock } from "./windows_process.ts";

Deno.test("formatEnvironmentBlock sorts the defined variables without regard to case", () => {
  const env = { windir: "C:\\Windows", ZONE: "", CLAUDECODE: undefined, Path: "C:\\a=b" };
  assertEquals(formatEnvironmentBlock(env), "Path=C:\\a=b\0windir=C:\\Windows\0ZONE=\0");
});
