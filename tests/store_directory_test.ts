import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

Deno.test("worker leaves foreign files in the store directory unchanged", async () => {
  await using sandbox = createSandbox();
  const foreignPaths = [
    "jobs/offer.md",
    "jobs/2026/offer.md",
    "open/my-ideas",
    "open/tax-forms/2026.txt",
    "sessions/notes.json",
    "ledgers/2026.json",
    "backups/events.jsonl.gz",
    "backups/site/web-events.jsonl.gz",
  ].map((name) => sandbox.write(join(sandbox.store, name), "Mine"));
  for (const path of foreignPaths) Deno.utimeSync(path, 0, 0);
  const session = createClaudeSession(sandbox);
  await session.start();
  await session.sendPrompt("Tidy up");
  await session.end();
  assert(sandbox.read(join(sandbox.store, "allowances.json"))?.includes("expiry"), "the daily expiry did not run");
  assertEquals(foreignPaths.filter((path) => sandbox.read(path) !== "Mine"), []);
});
