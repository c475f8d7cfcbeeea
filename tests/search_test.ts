import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { createQueue } from "../core/history/transcript_queue.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const SECRET = "ghp_" + "a1B2c3D4e5F6".repeat(3);

const runSearch = async (sandbox: Sandbox, ...args: string[]) =>
  (await sandbox.runJson(["search", ...args])).matches.map(({ session_id, role, snippet }) =>
    `${session_id} ${role}: ${snippet}`
  );
const readSearchText = (sandbox: Sandbox) =>
  listFilesRecursively(join(sandbox.store, "search"), "").map(sandbox.read).join("");

function createSession(sandbox: Sandbox, id: string, prompt: string, reply: string, start?: number) {
  const session = createClaudeSession(sandbox, { id, start });
  session.appendUserRow(prompt);
  session.appendReply(reply);
  return session;
}

Deno.test("search matches words, phrases and changed files in redacted text", async () => {
  await using sandbox = createSandbox();
  const first = createSession(sandbox, "a", `The LOCK\nfile has ${SECRET}`, "Überprüft: 認証を修正", Date.UTC(2026, 0));
  first.appendEdit(sandbox.write("src/lock.ts", ""));
  first.appendToolCall("Read", { output: "lock file" });
  const second = createSession(sandbox, "b", "this file needs a lock", "Done.");
  second.appendEdit(sandbox.write("web/src/lock.ts", ""));

  const [phraseMatch, wordMatch] = ["a user: The LOCK file has [redacted]", "b user: this file needs a lock"];
  assertEquals(await runSearch(sandbox, "lock", "file"), [wordMatch, phraseMatch]);
  assertEquals(await runSearch(sandbox, "lock file"), [phraseMatch]);
  assertEquals(await runSearch(sandbox, "lock needs"), [wordMatch]);
  assertEquals(await runSearch(sandbox, "lock", "--until=2026-01"), [phraseMatch]);
  assertEquals(await runSearch(sandbox, "lock", "--limit=1"), [wordMatch]);
  for (const limit of [1, 2]) {
    assertEquals((await sandbox.runJson(["search", "lock", `--limit=${limit}`])).has_more, limit < 2);
  }
  assertEquals(await runSearch(sandbox, "üBERPRÜFT", "認証"), ["a assistant: Überprüft: 認証を修正"]);
  assertEquals(await runSearch(sandbox, "main"), []);
  assertEquals(await runSearch(sandbox, "--file", "src/lock.ts"), [`a file: ${join("src", "lock.ts")}`]);
  assertEquals(await runSearch(sandbox, "lock", "--file", "web"), [wordMatch]);
  assert(!readSearchText(sandbox).includes(SECRET));
  assertMatch(await sandbox.runSuccessfully(["search", "needs"]), /user: this file needs.*\n.*claude --resume b\n/);
  const { code, err } = await sandbox.run(["search", " "]);
  assertEquals([code, err.includes("the query is empty")], [2, true]);
});

Deno.test("search follows a transcript that grows, is forked or is rewritten", async () => {
  await using sandbox = createSandbox();
  const parent = createSession(sandbox, "parent", "topic one", "topic reply");
  assertEquals((await runSearch(sandbox, "topic")).length, 2);
  const fork = createClaudeSession(sandbox, { id: "fork", start: Date.now() });
  sandbox.write(fork.path, sandbox.read(parent.path)?.replaceAll('"sessionId":"parent"', '"sessionId":"fork"'));
  fork.appendUserRow("topic fork");
  parent.appendUserRow("topic two");
  assertEquals(await runSearch(sandbox, "topic"), [
    "fork user: topic fork",
    "parent user: topic one",
    "parent assistant: topic reply",
    "parent user: topic two",
  ]);
  assertEquals((await sandbox.runJson(["show", "fork"])).title, "topic fork");
  sandbox.write(parent.path, sandbox.read(parent.path)?.replace("topic one", "removed"));
  assertEquals(await runSearch(sandbox, "one"), []);
});

Deno.test("search text is deleted with its transcript, unless the user keeps it", async () => {
  await using sandbox = createSandbox();
  const [kept, deleted] = ["kept", "deleted"].map((id) => createSession(sandbox, id, `topic ${id}`, "Done."));
  await runSearch(sandbox, "topic");
  Deno.removeSync(deleted.path);
  await createClaudeSession(sandbox).start();
  await sandbox.waitForWorker();
  assertNotMatch(readSearchText(sandbox), /topic deleted/);

  sandbox.write(join(sandbox.store, "config.json"), { search: { keep_text: true } });
  Deno.removeSync(kept.path);
  assertEquals(await runSearch(sandbox, "topic"), ["kept user: topic kept"]);
  Deno.removeSync(join(sandbox.store, "config.json"));
  assertMatch(await sandbox.runSuccessfully(["search", "topic"]), /No matches[^]*Not searched: 2 sessions/);
  assertEquals(readSearchText(sandbox), "");
});

Deno.test("purge erases search text, and a resumed session does not restore it", async () => {
  await using sandbox = createSandbox();
  const session = createSession(sandbox, "a", "topic old prompt", "topic old reply");
  await runSearch(sandbox, "topic");
  await sandbox.runSuccessfully(["purge", "--yes"]);
  assertEquals(readSearchText(sandbox), "");
  assertEquals(await runSearch(sandbox, "topic"), []);
  session.appendUserRow("topic new");
  assertEquals(await runSearch(sandbox, "topic"), ["a user: topic new"]);
  assertNotMatch(readSearchText(sandbox) + await sandbox.runSuccessfully(["show", "a"]), /topic old/);
});

Deno.test("search finds and redacts every session of a backlog that several processes share", async () => {
  await using sandbox = createSandbox();
  const ids = ["f", "e", "d", "c", "b", "a"];
  for (const [index, id] of ids.entries()) {
    createSession(sandbox, id, `lock ${SECRET}`, "Done.", Date.UTC(2026, 0, 10 - index))
      .appendToolCall("Read", { output: "x".repeat(43 << 20) });
  }
  assertEquals(await runSearch(sandbox, "lock"), ids.map((id) => `${id} user: lock [redacted]`));
  assert(!readSearchText(sandbox).includes(SECRET));
});

Deno.test("worker --extract writes the search text of the queued sessions only", async () => {
  await using sandbox = createSandbox();
  const { path } = createSession(sandbox, "a", `queued ${SECRET}`, "Done.");
  createSession(sandbox, "b", "omitted", "Done.");
  await sandbox.runSuccessfully(["report"]);
  createQueue(sandbox.createHost(), { slices: [[{ agent: "claude", path }]] });
  await sandbox.runSuccessfully(["worker", "--extract", `${Deno.pid}`]);
  assertMatch(readSearchText(sandbox), /"queued \[redacted\]"/);
  assertNotMatch(readSearchText(sandbox), /omitted/);
});
