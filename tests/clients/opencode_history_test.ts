// These tests query synthetic databases through the real `opencode` executable, and start no agent.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { quoteShellArg } from "../../core/util/text.ts";
import { DAY_MS } from "../../core/util/time.ts";
import { createOpencodeDatabase } from "../support/opencode_database.ts";
import { countOccurrences, createSandbox, type Sandbox } from "../support/sandbox.ts";
import { installOpencode } from "./opencode.ts";

const START = Date.now() - DAY_MS;

/** Creates an empty database, which stays open like a running agent's, and an `opencode` that counts its starts. */
function prepareDatabase(sandbox: Sandbox) {
  const logPath = join(sandbox.rootDir, "starts.log");
  const script = `#!/bin/sh\necho >>${quoteShellArg(logPath)}\nexec ${quoteShellArg(installOpencode())} "$@"\n`;
  const program = sandbox.write(join(sandbox.rootDir, "bin", "opencode"), script);
  Deno.chmodSync(program, 0o755);
  sandbox.env.PATH = `${join(sandbox.rootDir, "bin")}:${sandbox.env.PATH}`;
  const path = join(sandbox.home, ".local", "share", "opencode", "opencode.db");
  const countStarts = () => countOccurrences(sandbox.read(logPath) ?? "", "\n");
  return { ...createOpencodeDatabase(path, sandbox.project), path, program, countStarts };
}

async function readTotals(sandbox: Sandbox) {
  const { sessions, prompts, tokens, cost_usd } = (await sandbox.runJson(["report"])).totals;
  return [sessions, prompts, tokens.output, cost_usd];
}

Deno.test("report reads OpenCode's open database in batches, and again only after a change", async () => {
  await using sandbox = createSandbox();
  using database = prepareDatabase(sandbox);
  database.exec("BEGIN");
  const ids = Array.from({ length: 250 }, (_, index) => database.addSession(START + index * 10));
  ids.forEach((id, index) => database.addTurn(id, START + index * 10, `Task ${index}`, "x".repeat(2000)));
  const childId = database.addSession(START + 3, { parentId: ids[0] });
  database.addTurn(database.addSession(START + 4, { parentId: childId }), START + 5, "Nested subagent");
  const forkId = database.addSession(START + 9000);
  database.addTurn(forkId, START, "Task 0");
  database.addTurn(forkId, START + 9001, "In the fork");
  database.exec("COMMIT");
  const readFiles = () => [database.path, `${database.path}-wal`].map((path) => Deno.readFileSync(path).toHex());
  const originalFiles = readFiles();

  assertEquals(await readTotals(sandbox), [251, 251, 252 * 12, 63]);
  const startCount = database.countStarts();
  assert(startCount <= 10, `Expected at most 10 queries, got ${startCount}`);
  assertEquals(await readTotals(sandbox), [251, 251, 252 * 12, 63]);
  assertEquals(database.countStarts(), startCount);
  assert(readFiles().join() === originalFiles.join(), "Expected the database files to be unchanged");

  // A revert deletes messages that were billed, and a damaged row affects no other.
  database.exec(`DELETE FROM message WHERE session_id = '${ids[1]}'`);
  database.addTurn(ids[1], START + 9500, "After the revert");
  database.exec(`INSERT INTO part SELECT 'prt_' || id, id, session_id, '{oops' FROM message`);
  assertEquals(await readTotals(sandbox), [251, 252, 253 * 12, 63.25]);
  assert(database.countStarts() <= startCount + 3);
});

Deno.test("report names a missing opencode program once, and keeps the stored totals", async () => {
  await using sandbox = createSandbox();
  using database = prepareDatabase(sandbox);
  for (const text of ["One", "Two"]) database.addTurn(database.addSession(START), START, text);
  await readTotals(sandbox);
  Deno.renameSync(database.program, `${database.program}.moved`);
  database.addTurn(database.addSession(START), START, "Three");

  const { out, err } = await sandbox.run(["report", "--json"]);
  assertEquals(JSON.parse(out).totals.prompts, 2);
  assertEquals(countOccurrences(err, "the `opencode` program is not on PATH"), 1);
  Deno.renameSync(`${database.program}.moved`, database.program);
  assertEquals(await readTotals(sandbox), [3, 3, 36, 0.75]);
});

Deno.test("purge excludes OpenCode's earlier messages, and report stores none of their text", async () => {
  await using sandbox = createSandbox();
  using database = prepareDatabase(sandbox);
  const id = database.addSession(START, { title: "The zebra title" });
  database.addTurn(id, START, "Feed the zebra", "zebra output");
  assertMatch(await sandbox.runSuccessfully(["sessions"]), /The zebra title/);
  assertNotMatch(listFilesRecursively(sandbox.store, "").map(sandbox.read).join(), /zebra/);

  await sandbox.runSuccessfully(["purge", "--yes"]);
  database.addTurn(id, Date.now(), "After the purge");
  assertEquals(await readTotals(sandbox), [1, 1, 12, 0.25]);
});
