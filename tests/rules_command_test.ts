import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { parse } from "@std/yaml";
import { createAgentContext } from "../core/agent/registry.ts";
import { findProject } from "../core/projects/discovery.ts";
import { listEnforcedRules } from "../core/rules/active_rules.ts";
import { claude } from "../hooks/claude/adapter.ts";
import { createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession, parseHookResponse } from "./support/session.ts";

const RULE = "Use pnpm, never npm.";
const CHECK_ARGS = ["--deny-command", "npm install"];
const CHECK = { kind: "deny_command", command: "npm install" };

const addRule = async (sandbox, ...args) => (await sandbox.runJson(["rules", "add", ...args])).id;
const listRules = async (sandbox, options) => (await sandbox.runJson(["rules"], options)).rules;
const getStartupContext = async (sandbox, cwd) => (await createClaudeSession(sandbox, { cwd }).start()).model;

function listEnforcedChecks(sandbox) {
  const host = sandbox.createHost();
  return listEnforcedRules(createAgentContext(host, [claude]), findProject(host)).flatMap(({ checks }) => checks);
}

async function assertFails(sandbox, args, expectedError, options) {
  const { code, err } = await sandbox.run(args, options);
  assertMatch(err, expectedError);
  assertEquals(code > 0, true);
}

Deno.test("rules edit, disable, enable and remove change what agents receive", async () => {
  await using sandbox = createSandbox();
  const id = await addRule(sandbox, "Use yarn.");
  await sandbox.runSuccessfully(["rules", "edit", id.slice(0, 5), RULE, ...CHECK_ARGS]);
  assertNotMatch(await addRule(sandbox, "Use yarn.", "--dry-run"), new RegExp(id));
  await sandbox.runSuccessfully(["rules", "disable", id]);
  const [{ text, enabled, shared, checks }] = await listRules(sandbox);
  assertEquals([text, enabled, shared, checks], [RULE, false, false, [CHECK]]);
  assertEquals([await getStartupContext(sandbox), listEnforcedChecks(sandbox)], ["", []]);
  await sandbox.runSuccessfully(["rules", "enable", id]);
  assertStringIncludes(await getStartupContext(sandbox), RULE);
  assertEquals(listEnforcedChecks(sandbox), [CHECK]);
  await sandbox.runSuccessfully(["rules", "remove", id]);
  assertEquals(await listRules(sandbox), []);
});

Deno.test("rules edit leaves a disabled rule disabled when it replaces the checks", async () => {
  await using sandbox = createSandbox();
  const id = await addRule(sandbox, RULE);
  await sandbox.runSuccessfully(["rules", "disable", id]);
  for (const args of [CHECK_ARGS, ["--clear-checks"]]) {
    assertEquals((await sandbox.runJson(["rules", "edit", id, ...args])).enabled, false);
    assertEquals([(await listRules(sandbox))[0].enabled, listEnforcedChecks(sandbox)], [false, []]);
  }
});

Deno.test("rules edit --clear-checks resumes the delivery of a disabled shared rule", async () => {
  await using sandbox = createSandbox();
  const id = await addRule(sandbox, RULE, ...CHECK_ARGS, "--file", "docs/rules.md");
  await sandbox.runSuccessfully(["rules", "disable", id]);
  await sandbox.runSuccessfully(["rules", "edit", id, "--clear-checks"]);
  assertEquals((await listRules(sandbox))[0].enabled, true);
  assertStringIncludes(await getStartupContext(sandbox), RULE);
});

Deno.test("rules add refuses invalid input and stores nothing", async () => {
  await using sandbox = createSandbox();
  await assertFails(sandbox, ["rules", "add", RULE, "--paths", "../x"], /--paths.*inside the repository/);
  await assertFails(sandbox, ["rules", "add", RULE, "--deny-command", "a | b"], /without operators/);
  await assertFails(sandbox, ["rules", "add", RULE, "--shared", "--all-projects"], /Choose one of/);
  await assertFails(sandbox, ["rules", "add", " "], /expected a sentence/);
  assertEquals(await listRules(sandbox), []);
});

Deno.test("rules add --paths writes a native rule file that git does not show", async (t) => {
  await using sandbox = createSandbox();
  const id = await addRule(sandbox, RULE, "--paths", "web/**");
  const nativeFile = `.claude/rules/debrief-${id}.md`;
  const [, frontMatter, body] = sandbox.read(nativeFile).split("---\n");
  assertEquals([parse(frontMatter), body.includes(RULE)], [{ paths: ["web/**"] }, true]);
  assertEquals([sandbox.git("status", "--porcelain"), await getStartupContext(sandbox)], ["", ""]);
  const worktree = sandbox.createWorktree();
  await t.step("SessionStart hook delivers the rule where that file is missing", async () => {
    assertStringIncludes(await getStartupContext(sandbox, worktree), `${RULE} (only for files matching \`web/**\`)`);
  });
  await t.step("rules disable removes the file from another worktree", async () => {
    await sandbox.runSuccessfully(["rules", "disable", id], { cwd: worktree });
    assertEquals(sandbox.read(nativeFile), undefined);
  });
  for (const args of [["uninstall"], ["purge", "--yes"]]) {
    await t.step(`${args[0]} removes the file`, async () => {
      await sandbox.runSuccessfully(["rules", "enable", id]);
      await sandbox.runSuccessfully(args);
      assertEquals([sandbox.read(nativeFile), sandbox.read(join(worktree, nativeFile))], [undefined, undefined]);
    });
  }
});

Deno.test("rules enable approves only the current definition of a teammate's check", async () => {
  await using author = createSandbox();
  const id = await addRule(author, RULE, "--paths", "web/**", ...CHECK_ARGS);
  await author.runSuccessfully(["rules", "share", id]);
  assertEquals([listEnforcedChecks(author), author.read(`.claude/rules/debrief-${id}.md`)], [[CHECK], undefined]);

  await using teammate = createSandbox();
  createClaudeSession(teammate).appendToolCall("Bash", { input: { command: "npm install" } });
  teammate.write("web/CLAUDE.md", author.read("CLAUDE.md"));
  teammate.git("add", ".");
  const [rule] = await listRules(teammate);
  assertEquals([rule.id, rule.text, rule.paths, rule.checks, rule.shared], [id, RULE, ["web/**"], [CHECK], true]);
  assertEquals([rule.enabled, rule.violations], [false, { before: 1, after: 0, blocked: 0 }]);
  await teammate.runSuccessfully(["rules", "edit", id, "Install with pnpm."]);
  assertEquals(listEnforcedChecks(teammate), []);
  await assertFails(teammate, ["rules", "enable", id], /restate the rule/, {
    env: { CLAUDE_CODE_SESSION_ID: "agent" },
  });
  await teammate.runSuccessfully(["rules", "enable", id]);
  assertEquals(listEnforcedChecks(teammate), [CHECK]);

  teammate.write("web/CLAUDE.md", teammate.read("web/CLAUDE.md").replace("npm install", "git"));
  assertEquals(listEnforcedChecks(teammate), []);
  assertStringIncludes(await teammate.runSuccessfully(["rules"]), `debrief rules enable ${id}`);
  teammate.write("web/CLAUDE.md", "");
  assertEquals(await listRules(teammate), []);
});

Deno.test("rules share does not overwrite the check of a teammate's rule with the same text", async () => {
  await using teammate = createSandbox();
  await addRule(teammate, RULE, "--shared", ...CHECK_ARGS);
  await using sandbox = createSandbox();
  const id = await addRule(sandbox, RULE);
  sandbox.write("CLAUDE.md", teammate.read("CLAUDE.md"));
  await assertFails(sandbox, ["rules", "share", id], /CLAUDE.md has another version/);
  await sandbox.runSuccessfully(["rules", "remove", id]);
  assertEquals((await listRules(sandbox))[0].checks, [CHECK]);
});

Deno.test("rules remove removes the hooks of a shared rule that was deleted by hand", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init"]);
  const id = await addRule(sandbox, RULE, "--shared", ...CHECK_ARGS);
  sandbox.write("CLAUDE.md", "# Notes\n");
  assertMatch(await sandbox.runSuccessfully(["rules", "remove", id]), /removed the check hooks/);
  assertEquals(sandbox.read("CLAUDE.md"), "# Notes\n");
});

Deno.test("listEnforcedRules follows a shared rule into another instruction file", async () => {
  await using sandbox = createSandbox();
  await addRule(sandbox, RULE, "--shared", ...CHECK_ARGS);
  sandbox.write("AGENTS.md", sandbox.read("CLAUDE.md"));
  sandbox.write("CLAUDE.md", "@AGENTS.md\n");
  assertEquals(listEnforcedChecks(sandbox), [CHECK]);
});

Deno.test("rules counts a violation of a hand-written rule as after the check that was added to it", async () => {
  await using sandbox = createSandbox();
  sandbox.write("CLAUDE.md", `<!-- debrief:rules -->\n- ${RULE}\n<!-- /debrief:rules -->\n`);
  await addRule(sandbox, RULE, ...CHECK_ARGS);
  createClaudeSession(sandbox, { start: Date.now() }).appendToolCall("Bash", { input: { command: "npm install" } });
  assertEquals((await listRules(sandbox))[0].violations, { before: 0, after: 1, blocked: 0 });
});

Deno.test("rules add --shared writes to the file that the most agents read", POSIX, async (t) => {
  await using sandbox = createSandbox();
  sandbox.write("CLAUDE.md", "@AGENTS.md\n");
  sandbox.write("AGENTS.md", `# Guide\n\n- Never use npm: we use\n  \`pnpm\`.\n${"- Keep it small.\n".repeat(2000)}`);
  const { file, warnings } = await sandbox.runJson(["rules", "add", RULE, "--shared"]);
  assertEquals(file, "AGENTS.md");
  assertMatch(warnings.join("\n"), /^.*hand-written line, AGENTS\.md:3:.*\n.*project_doc_max_bytes$/);
  await t.step("rules add --file is relative to the current directory", async () => {
    sandbox.write("web/index.ts", "");
    await sandbox.runSuccessfully(["rules", "add", "Be brief.", "--file", "CLAUDE.md"], {
      cwd: join(sandbox.project, "web"),
    });
    assertStringIncludes(sandbox.read("web/CLAUDE.md"), "Be brief.");
  });
  await t.step("rules lists a rule once if a symlink names its file", async () => {
    Deno.symlinkSync("AGENTS.md", join(sandbox.project, "AGENTS.override.md"));
    assertEquals((await listRules(sandbox)).map(({ file }) => file), ["AGENTS.md", "web/CLAUDE.md"]);
  });
});

Deno.test("SessionStart hook delivers a shared rule to an agent that does not read its file", async () => {
  await using sandbox = createSandbox();
  sandbox.write("CLAUDE.md", "# Notes\n");
  await addRule(sandbox, RULE, "--file", "AGENTS.md");
  assertStringIncludes(await getStartupContext(sandbox), RULE);
  sandbox.write("AGENTS.md", sandbox.read("AGENTS.md").replace("pnpm", "bun"));
  assertEquals(await getStartupContext(sandbox), "");
});

Deno.test("rules import restores what rules export printed", async (t) => {
  await using source = createSandbox();
  await addRule(source, RULE, ...CHECK_ARGS, "--require", "task lint", "--before", "git commit", "--paths", "web/**");
  await source.runSuccessfully(["rules", "disable", await addRule(source, "Be brief.", "--all-projects")]);
  const exported = await source.runSuccessfully(["rules", "export"]);
  await using target = createSandbox();
  await t.step("rules import stores nothing if one check is invalid", async () => {
    target.write("bad.yaml", "rules:\n- text: Be brief.\n- text: No pipes.\n  checks: [{deny_command: a | b}]\n");
    await assertFails(target, ["rules", "import", "bad.yaml"], /bad\.yaml: rules\.1\.checks\.0: .*without operators/);
    assertEquals(await listRules(target), []);
  });
  target.write("rules.json", `\uFEFF// Team rules\r\n${exported.replaceAll("\n", "\r\n")}`);
  await target.runSuccessfully(["rules", "import", "rules.json"]);
  assertEquals((await target.runJson(["rules", "import", "rules.json"])).skipped, [RULE, "Be brief."]);
  assertEquals(await target.runSuccessfully(["rules", "export"]), exported);
});

Deno.test("rules accept turns a remember: prompt into a rule with its evidence", async (t) => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  const prompt = `remember: ${RULE}`;
  const { user } = parseHookResponse(await session.runHook("UserPromptSubmit", { prompt }));
  session.appendUserRow(prompt);
  await session.runHook("Stop");
  assertEquals([(await sandbox.runJson(["reflect", "status"])).awaiting, await getStartupContext(sandbox)], [1, ""]);
  await sandbox.runSuccessfully(/`debrief (rules accept.*)`/.exec(user)[1].split(" "));
  const { rules: [{ id, text }], proposals } = await sandbox.runJson(["rules"]);
  assertEquals([text, proposals], [RULE, []]);
  assertEquals((await sandbox.runJson(["rules", "show", id])).evidence.map(({ text }) => text), [prompt]);

  await t.step("rules shows a later correction as a possible repeat of a rule that is not measured", async () => {
    assertMatch(await sandbox.runSuccessfully(["rules"]), /not measured \(no check\)\n/);
    const later = createClaudeSession(sandbox, { start: Date.now() });
    for (const prompt of ["add a pnpm script", RULE, "No, that's wrong, revert it.", "I told you not to use npm."]) {
      later.appendUserRow(prompt);
      later.appendReply();
    }
    assertMatch(await sandbox.runSuccessfully(["rules"]), /not measured \(no check\); 2 possible repeats/);
  });
});

Deno.test("reflect propose shows the backtest of a proposed check", async (t) => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  for (const command of ["npm install x", "npm test"]) session.appendToolCall("Bash", { input: { command } });
  const stdin = `proposals:\n- rule: "${RULE}"\n  checks:\n  - deny_command: npm install\n`;
  const output = await sandbox.runSuccessfully(["reflect", "propose"], { stdin });
  assertMatch(output, /Would have blocked 1 call in 1 session.*\n.*npm install x\n/);
  assertEquals(listEnforcedChecks(sandbox), []);

  await t.step("rules accept requires an agent to restate the text and the checks", async () => {
    const args = ["rules", "accept", /^p-\w+/.exec(output)[0]];
    const options = { env: { CLAUDE_CODE_SESSION_ID: session.id } };
    for (const flags of [[], ["--text", RULE], ["--text", "Be brief.", ...CHECK_ARGS]]) {
      await assertFails(sandbox, [...args, ...flags], /restate the rule/, options);
    }
    await sandbox.runSuccessfully([...args, `--text=${RULE}`, ...CHECK_ARGS], options);
    assertEquals(listEnforcedChecks(sandbox), [CHECK]);
  });
});

Deno.test("doctor names only the paths in instruction files that do not exist", async () => {
  await using sandbox = createSandbox();
  sandbox.write("packages/web/src/main.ts", "");
  sandbox.write(".gitignore", "dist/\n");
  sandbox.write(
    "AGENTS.md",
    [
      "Run `bash scripts/test.sh --all`, and read [the guide](docs/guide.md#top) and `packages/api`.",
      "See `packages/web/`, `src/main.ts:12`, `dist/app.js`, [a site](https://example.com/a.md) and `.gitignore`.",
      "Rebase on `origin/main`, import `@std/path` or `github.com/a/b.git`, and match `src/**/*.ts` or `path/to/x.ts`.",
      "Never create `docs/notes.md`.",
      "```\ncat `a/b.txt`\n```",
    ].join("\n"),
  );
  sandbox.git("add", ".");
  const { findings } = JSON.parse((await sandbox.run(["doctor", "--json"])).out);
  assertEquals(
    findings.flatMap(({ what }) => /^AGENTS\.md:(\d+) names (.*),/.exec(what)?.slice(1).join(" ") ?? []),
    ["1 docs/guide.md", "1 scripts/test.sh", "1 packages/api"],
  );
});
