// Rules in a store that is merged, corrupt, or was written by another version.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { listFilesRecursively } from "../core/system/fs.ts";
import { countOccurrences, createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const findRuleFile = (sandbox, text) =>
  listFilesRecursively(sandbox.store, "rules.json").find((path) => sandbox.read(path).includes(text));

function createOtherProject(sandbox) {
  const directory = join(sandbox.home, "other");
  sandbox.git("init", "--quiet", directory);
  return directory;
}

Deno.test("projects merge adds a check to the same rule in a version 1 file", POSIX, async () => {
  await using sandbox = createSandbox();
  const cwd = createOtherProject(sandbox);
  const { id } = await sandbox.runJson(["rules", "add", "Use pnpm."]);
  const path = findRuleFile(sandbox, id);
  sandbox.write(path, { version: 1, rules: [{ id, text: "Use pnpm.", applied: 1 }] });
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm.", "--deny-command", "npm install"], { cwd });
  await sandbox.runSuccessfully(["projects", "merge", cwd, sandbox.project]);
  const { version, rules } = JSON.parse(sandbox.read(path));
  assertEquals(version, 2);
  assertEquals(rules.map(({ checks }) => checks), [[{ kind: "deny_command", command: "npm install" }]]);
});

Deno.test("projects merge refuses a rule file of a newer version", POSIX, async () => {
  await using sandbox = createSandbox();
  const cwd = createOtherProject(sandbox);
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm."], { cwd });
  const path = findRuleFile(sandbox, "Use pnpm.");
  sandbox.write(path, { ...JSON.parse(sandbox.read(path)), version: 3 });
  const { code, err } = await sandbox.run(["projects", "merge", cwd, sandbox.project]);
  assertEquals(code, 1);
  assertStringIncludes(err, "upgrade Debrief");
  assertEquals(findRuleFile(sandbox, "Use pnpm."), path);
});

Deno.test("rules and dashboard name a corrupt file and show the rest", POSIX, async () => {
  await using sandbox = createSandbox();
  createClaudeSession(sandbox).appendUserRow("Add a cart");
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm."]);
  const globalPath = sandbox.write(join(sandbox.store, "rules.json"), "{");
  const inboxPath = sandbox.write(join(dirname(findRuleFile(sandbox, "Use pnpm.")), "inbox.json"), "{");
  for (const flags of [[], ["--all-projects"]]) {
    const { out, err } = await sandbox.run(["rules", ...flags]);
    assertStringIncludes(out, "Use pnpm.");
    assertStringIncludes(err, globalPath);
  }
  const { err } = await sandbox.run(["dashboard", "--no-open", "--out", "page.html"]);
  assertStringIncludes(err, inboxPath);
  assert(sandbox.read("page.html"));
});

Deno.test("doctor reports an install whose rules do not reach subagents", POSIX, async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  const settings = JSON.parse(sandbox.read(".claude/settings.local.json"));
  sandbox.write(".claude/settings.local.json", { hooks: { ...settings.hooks, SubagentStart: undefined } });
  assertStringIncludes((await sandbox.run(["doctor"])).out, "personal rules do not reach subagents");
});

Deno.test("resume and the digest quote no purged reply", POSIX, async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  await session.sendPrompt("Add a cart", "The zebra cart is done.");
  await sandbox.runSuccessfully(["purge", "--yes"]);
  session.appendUserRow("No, that's wrong, use pnpm");
  for (const args of [["resume", session.id, "--print"], ["reflect", "digest", "--session", session.id]]) {
    const out = await sandbox.runSuccessfully(args);
    assertStringIncludes(out, "use pnpm");
    assert(!out.includes("zebra"), out);
  }
});

Deno.test("purge deletes the dashboard of a project that has only rules", POSIX, async () => {
  await using sandbox = createSandbox();
  const pagePath = join(sandbox.store, "dashboard.html");
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm."]);
  await sandbox.runSuccessfully(["dashboard", "--no-open"]);
  assertStringIncludes(sandbox.read(pagePath), "Use pnpm.");
  await sandbox.runSuccessfully(["purge", "--yes"]);
  assertEquals(sandbox.read(pagePath), undefined);
});

for (const [corruptScope, scope] of [["all", "project"], ["project", "all"]]) {
  Deno.test(
    `rules commands work in scope ${scope} when the file of scope ${corruptScope} is corrupt`,
    POSIX,
    async () => {
      await using sandbox = createSandbox();
      const { id } = await sandbox.runJson(["rules", "add", "Use tabs.", "--scope", corruptScope]);
      const path = sandbox.write(findRuleFile(sandbox, id), "{");
      const added = await sandbox.runJson(["rules", "add", "Use npm.", "--scope", scope]);
      await sandbox.runSuccessfully(["rules", "edit", added.id, "Use pnpm."]);
      const exported = await sandbox.run(["rules", "export"]);
      assertEquals(JSON.parse(exported.out).rules.map(({ text }) => text), ["Use pnpm."]);
      assertStringIncludes(exported.err, path);
      for (const args of [["add", "Use Deno.", "--scope", corruptScope], ["remove", id]]) {
        const { code, err } = await sandbox.run(["rules", ...args]);
        assertEquals([code, sandbox.read(path)], [1, "{"]);
        assertStringIncludes(err, path);
      }
    },
  );
}

Deno.test("SessionStart hook delivers a rule once if both scopes have it", POSIX, async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm."]);
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm.", "--all-projects"], { cwd: createOtherProject(sandbox) });
  const payload = { hook_event_name: "SessionStart", session_id: "a", source: "startup", cwd: sandbox.project };
  const response = await sandbox.runSuccessfully(["hook"], { stdin: JSON.stringify(payload) });
  assertEquals(countOccurrences(response, "Use pnpm."), 1);
});
