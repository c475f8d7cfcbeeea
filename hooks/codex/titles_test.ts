import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { readSessionTitles } from "./titles.ts";

Deno.test("readSessionTitles returns the latest title of each session", () => {
  const directory = Deno.makeTempDirSync();
  const host = { env: { CODEX_HOME: directory } };
  assertEquals(readSessionTitles(host), new Map());
  const rows = [["a", "Old"], ["b", "Other"], ["a", "New"], ["b", " "]];
  const lines = rows.map(([id, title]) => `${JSON.stringify({ id, thread_name: title })}\n`);
  Deno.writeTextFileSync(join(directory, "session_index.jsonl"), lines.join(""));
  assertEquals(readSessionTitles(host), new Map([["a", "New"], ["b", "Other"]]));
  Deno.removeSync(directory, { recursive: true });
});
