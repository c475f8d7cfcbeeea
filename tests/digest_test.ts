import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { listFilesRecursively } from "../core/system/fs.ts";
import { DAY_MS } from "../core/util/time.ts";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const REJECTION = "The user doesn't want to proceed with this tool use.";
const readStore = (sandbox) => listFilesRecursively(sandbox.store, "").map(sandbox.read).join();

function writeSession(sandbox, prompts, options = {}) {
  const session = createClaudeSession(sandbox, options);
  for (const prompt of prompts) {
    session.appendUserRow(prompt);
    session.appendReply("The change is in.");
  }
  return session;
}

Deno.test("reflect digest shows every turn with what preceded it, and stores only corrections", async () => {
  await using sandbox = createSandbox();
  sandbox.write("CLAUDE.md", "# Style\r\nIndent with tabs.\r\n");
  const session = writeSession(sandbox, ["add a price table", "metric units please"]);
  session.appendToolCall("Bash", { input: { command: "git reset --hard" }, output: REJECTION, failed: true });
  session.appendUserRow("No, that's wrong, stop.");
  for (const command of ["make check", "API_TOKEN=zq81xv55abc make check"]) {
    session.appendToolCall("Bash", { input: { command }, output: "Exit code 2", failed: true });
  }
  session.appendUserRow("look at the log");

  const { turns, page_count } = await sandbox.runJson(["reflect", "digest", "--session", session.id.slice(0, 6)], {
    cwd: sandbox.rootDir,
  });
  assertEquals([page_count, turns.map(({ text, after }) => [text, after])], [1, [
    ["add a price table", ""],
    ["metric units please", "reply: The change is in."],
    ["No, that's wrong, stop.", "rejected call: git reset --hard"],
    ["look at the log", "failing command: API_TOKEN=[redacted] make check"],
  ]]);
  assertMatch(
    await sandbox.runSuccessfully(["reflect", "digest"]),
    /metric units[^]*make check: 2 of 2 calls[^]*CLAUDE.md\n> # Style\n> Indent with tabs\.\n/,
  );
  assertNotMatch(readStore(sandbox), /metric units|--hard|zq81xv55/);

  const stdin = `proposals:\n  - rule: "Use metric units."\n    evidence: [${turns[1].ref}]`;
  assertMatch(await sandbox.runSuccessfully(["reflect", "propose"], { stdin }), /“metric units please”/);
});

Deno.test("reflect digest puts each turn on one page of at most 10,000 bytes", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, Array.from({ length: 12 }, (_, index) => `${index} ${"表格".repeat(400)}`));
  const { page_count } = await sandbox.runJson(["reflect", "digest"]);
  const turnNumbers = [];
  for (let page = 1; page <= page_count; page++) {
    const text = await sandbox.runSuccessfully(["reflect", "digest", "--page", `${page}`]);
    assert(new TextEncoder().encode(text).length <= 10_000);
    turnNumbers.push(...[...text.matchAll(/“(\d+) /g)].map(([, number]) => Number(number)));
  }
  assertEquals(turnNumbers, Array.from({ length: 12 }, (_, index) => index));
  assertEquals((await sandbox.run(["reflect", "digest", "--page", `${page_count + 1}`])).code, 2);
});

Deno.test("corrections groups by topic with the counts of every other command, and stores no quote", async () => {
  await using sandbox = createSandbox();
  for (const prompt of ["No, that's wrong, lint fails", "I told you to run the linter", "fix the eslint errors"]) {
    writeSession(sandbox, ["add a page", prompt]);
  }
  writeSession(sandbox, ["add a page", "No, that's wrong, the footer is blue"], { start: Date.now() - 200 * DAY_MS });

  const { correction_count, groups } = await sandbox.runJson(["corrections"]);
  assertEquals(groups.map(({ label, session_count, examples }) => [label, session_count, examples.length]), [
    ["lint", 3, 3],
  ]);
  assertEquals((await sandbox.runJson(["corrections", "--since", "300d"])).correction_count, correction_count + 1);
  assertNotMatch(readStore(sandbox), /linter|footer/);

  const digest = await sandbox.runJson(["reflect", "digest"]);
  assertEquals(
    [(await sandbox.runJson(["reflect", "status"])).awaiting, digest.correction_count, digest.groups[0].session_count],
    [correction_count, correction_count, 3],
  );
  assertMatch(
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]),
    new RegExp(` ${correction_count} unreviewed correc`),
  );
});

Deno.test("reflect digest includes the personal instruction files of the session's agent", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, ["add a price table"]);
  for (const file of [".claude/CLAUDE.md", ".claude/rules/user.md", ".codex/AGENTS.md"]) {
    sandbox.write(`${sandbox.home}/${file}`, `home ${file}`);
  }
  for (const file of ["CLAUDE.local.md", ".claude/rules/sql.md", ".claude/rules/debrief-r-1.md"]) {
    sandbox.write(file, file);
  }
  const { instruction_files } = await sandbox.runJson(["reflect", "digest"]);
  assertEquals(instruction_files.map(({ text }) => text), [
    ".claude/rules/sql.md",
    "home .claude/rules/user.md",
    "CLAUDE.local.md",
    "home .claude/CLAUDE.md",
  ]);
});

Deno.test("corrections --branch selects by the branch of each turn", async () => {
  await using sandbox = createSandbox();
  const session = writeSession(sandbox, ["add a price table"], { stepMs: 0 });
  for (const gitBranch of ["fix/a", "feat/b"]) {
    session.appendUserRow(`No, that's wrong. Undo ${gitBranch}.`, { gitBranch });
    session.appendReply();
  }
  const { correction_count, groups } = await sandbox.runJson(["corrections", "--branch", "fix/*"]);
  assertEquals([correction_count, groups.flatMap(({ examples }) => examples.map(({ quote }) => quote))], [1, [
    "No, that's wrong. Undo fix/a.",
  ]]);
});

Deno.test("corrections reads the transcripts if the index is unwritable", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, ["add a page", "No, that's wrong, the footer is blue"]);
  sandbox.write(`${sandbox.store}/index.json/file`, "");
  assertEquals((await sandbox.runJson(["corrections"])).correction_count, 1);
});

Deno.test("corrections and init cover corrections that are all older than the retention period", async () => {
  await using sandbox = createSandbox();
  for (const prompt of ["No, that's wrong, lint fails", "I told you to run the linter"]) {
    writeSession(sandbox, ["add a page", prompt], { start: Date.now() - 200 * DAY_MS });
  }
  writeSession(sandbox, ["add a footer"]);
  assertMatch(await sandbox.runSuccessfully(["corrections"]), /^2 unreviewed corrections; 1 repeated topic/);
  assertMatch(
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]),
    /lint +2 sessions.*\n.*too old for \/reflect/,
  );
  assertNotMatch(readStore(sandbox), /linter/);
});

Deno.test("corrections --until selects days before the retention period", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, ["add a page", "No, that's wrong, lint fails"], { start: Date.parse("2025-03-10") });
  writeSession(sandbox, ["add a page", "No, that's wrong, the footer is blue"]);
  const { since, groups } = await sandbox.runJson(["corrections", "--until", "2025-03"]);
  assertEquals([since, groups.map(({ examples }) => examples[0].quote)], [null, ["No, that's wrong, lint fails"]]);
});

Deno.test("every list abbreviates a session id to the same unique prefix", async () => {
  await using sandbox = createSandbox();
  for (const digit of [1, 2]) {
    const id = `01a2b3c4-${digit}000-7000-8000-00000000000${digit}`;
    writeSession(sandbox, ["add a page", "No, that's wrong. Use pnpm here, not npm."], { id })
      .appendToolCall("Bash", { input: { command: `npm install p${digit}` } });
  }
  const { id } = await sandbox.runJson(["rules", "add", "Use pnpm.", "--deny-command=npm"]);
  for (
    const args of [["sessions"], ["corrections"], ["reflect", "digest"], ["rules", "test", id], ["rules", "show", id]]
  ) {
    assertMatch(await sandbox.runSuccessfully(args), /01a2b3c4-1[ )]/);
  }
});

Deno.test("corrections attributes a turn that a fork copied to the parent", async () => {
  await using sandbox = createSandbox();
  const parent = writeSession(sandbox, ["add a page", "No, that's wrong, lint fails"]);
  const fork = createClaudeSession(sandbox, { start: Date.now() - 60_000 });
  fork.appendRow({ type: "queue-operation" });
  sandbox.write(
    fork.path,
    sandbox.read(fork.path) + sandbox.read(parent.path).replaceAll(`"${parent.id}"`, `"${fork.id}"`),
  );
  fork.appendUserRow("add a footer");
  parent.appendUserRow("I told you to run the linter");
  const { groups } = await sandbox.runJson(["corrections"]);
  assertEquals(groups.flatMap(({ examples }) => examples.map(({ session_id }) => session_id)), [parent.id, parent.id]);
});
