import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { findProject } from "../core/projects/discovery.ts";
import { openRules } from "../core/rules/rule_store.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { createSandbox, POSIX, type Sandbox, sleep } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";
import { createConnectedSandbox, createSyncedSession } from "./support/sync.ts";

const RULE = "Use pnpm, never npm.";

async function addRule(sandbox: Sandbox, text = RULE, cwd = sandbox.project) {
  const { added } = await sandbox.runJson(["reflect", "propose"], { cwd, stdin: `proposals:\n  - rule: "${text}"\n` });
  await sandbox.runSuccessfully(["reflect", "apply", added[0].id], { cwd });
}

function listRuleTexts(sandbox: Sandbox, directory: string) {
  const host = sandbox.createHost();
  return openRules(host, findProject(host, directory).root, "project").read().rules.map(({ text }) => text);
}

const startSession = (sandbox: Sandbox, cwd: string) =>
  createClaudeSession(sandbox, { cwd }).runHook("SessionStart", { source: "startup" }, [], { cwd });

/** Writes the transcript of a session that no hook has seen. */
function writeTranscript(sandbox: Sandbox, cwd: string, start?: number) {
  const session = createClaudeSession(sandbox, { cwd, start, stepMs: 1 });
  session.appendUserRow("Add a cart");
  session.appendReply();
  return session;
}

const countSessions = async (sandbox: Sandbox, cwd: string) =>
  (await sandbox.runJson(["report"], { cwd })).totals.sessions;

/** Renames the project, creates another repository at its path, and returns the new path. */
function replaceProject(sandbox: Sandbox) {
  const movedDir = join(sandbox.home, "archive", "moved");
  Deno.mkdirSync(join(sandbox.home, "archive"));
  Deno.renameSync(sandbox.project, movedDir);
  Deno.mkdirSync(sandbox.project);
  sandbox.git("init", "--quiet");
  return movedDir;
}

Deno.test("a moved repository keeps its data when another one is used at its old path first", POSIX, async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  await addRule(sandbox);
  const session = createClaudeSession(sandbox);
  await session.sendPrompt("Add a cart");
  await session.sendPrompt("No, that's wrong. Never commit to zebra.");
  await sandbox.waitForWorker();
  writeTranscript(sandbox, join(sandbox.project, "src"));
  const movedDir = replaceProject(sandbox);
  await sleep(20);
  writeTranscript(sandbox, sandbox.project, Date.now());

  assert(!(await startSession(sandbox, sandbox.project)).includes("pnpm"));
  assertEquals(await countSessions(sandbox, sandbox.project), 1);
  await sandbox.runSuccessfully(["purge", "--yes"]);

  assertStringIncludes(await startSession(sandbox, movedDir), RULE);
  assertEquals(await countSessions(sandbox, movedDir), 2);
  assertEquals((await sandbox.runJson(["status", "--session", session.id])).project, movedDir);
  assertStringIncludes(await sandbox.runSuccessfully(["reflect", "digest"], { cwd: movedDir }), "zebra");
  await sandbox.runSuccessfully(["uninstall", "--all"]);
  assertEquals(sandbox.read(join(movedDir, ".claude/settings.local.json")), undefined);
  await sandbox.runSuccessfully(["purge", "--yes"], { cwd: movedDir });
  assertEquals([await countSessions(sandbox, movedDir), listRuleTexts(sandbox, movedDir)], [0, []]);
});

Deno.test("sync consent follows a moved repository and not its old path", POSIX, async () => {
  await using connected = await createConnectedSandbox(createCodemieBackend(), "--codemie-project", "web shop");
  const { sandbox, backend } = connected;
  const before = createSyncedSession(sandbox);
  await before.sendPrompt("Add a cart");
  await sandbox.waitForWorker();
  const movedDir = replaceProject(sandbox);
  // This saves the configuration again, between the replacement and the discovery of the move.
  await sandbox.runSuccessfully(["setup", "--conversations", "no"]);
  await createSyncedSession(sandbox).sendPrompt("Add a secret page");
  const after = createSyncedSession(sandbox, { cwd: movedDir });
  await after.sendPrompt("Add a total");
  await connected.sync("--past");

  assertEquals(new Set(backend.metrics.map(({ session_id }) => session_id)), new Set([before.id, after.id]));
  assertEquals(backend.totals().prompts, 2);
  assertEquals(
    new Set(backend.metrics.map((m) => `${m.project} ${m.codemie_client}`)),
    new Set(["web shop codemie-claude"]),
  );
});

Deno.test("setup names CodeMie's API path when the connection test fails", async () => {
  await using sandbox = createSandbox();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response("", { status: 404 }));
  const url = `http://127.0.0.1:${server.addr.port}`;
  const { code, err } = await sandbox.run(["setup", "--codemie", `${url}/api`]);
  await server.shutdown();
  assertEquals(code, 1);
  assertStringIncludes(err, `${url}/code-assistant-api`);
});

Deno.test("a copy is a new project that gets one notice, and projects merge joins it", POSIX, async () => {
  await using sandbox = createSandbox();
  await addRule(sandbox);
  const copyDir = join(sandbox.home, "copy");
  await sandbox.exec("cp", ["-r", sandbox.project, copyDir]);
  const firstOutput = await startSession(sandbox, copyDir);
  assertStringIncludes(firstOutput, `debrief projects merge ${copyDir} ${sandbox.project}`);
  assert(!firstOutput.includes(RULE));
  assert(!(await startSession(sandbox, copyDir)).includes("projects merge"));

  await addRule(sandbox, "Write tests first.", copyDir);
  writeTranscript(sandbox, copyDir);
  assertEquals(await countSessions(sandbox, sandbox.project), 0);
  await sandbox.waitForWorker();
  // Restoring the registry and the source documents gives the state of a merge that was killed before its commit.
  await sandbox.exec("cp", ["-r", sandbox.store, join(sandbox.rootDir, "store")]);
  await sandbox.runSuccessfully(["projects", "merge", copyDir, "."]);
  await sandbox.exec("cp", [join(sandbox.rootDir, "store/projects.json"), sandbox.store]);
  await sandbox.exec("cp", ["-rn", join(sandbox.rootDir, "store/projects"), sandbox.store]);
  assertEquals(listRuleTexts(sandbox, copyDir), ["Write tests first."]);
  await sandbox.runSuccessfully(["projects", "merge", copyDir, "."]);

  assertEquals(listRuleTexts(sandbox, copyDir), [RULE, "Write tests first."]);
  const { projects } = await sandbox.runJson(["projects"]);
  assertEquals(projects.length, 1);
  assertEquals([projects[0].session_count, projects[0].rule_count, projects[0].merged_roots], [1, 2, [copyDir]]);
  assertEquals((await sandbox.runJson(["projects", "merge", copyDir, "."])).merged, false);
  assertEquals((await sandbox.run(["projects", "merge", copyDir])).code, 2);
  assertEquals((await sandbox.run(["projects", "merge", "absent", "."])).code, 1);
});

Deno.test("projects marks a moved directory without git as missing until it is merged", POSIX, async () => {
  await using sandbox = createSandbox();
  const [oldDir, newDir] = [join(sandbox.home, "notes"), join(sandbox.home, "journal")];
  Deno.mkdirSync(oldDir);
  await addRule(sandbox, RULE, oldDir);
  await sandbox.runSuccessfully(["init", "--claude", "--yes"], { cwd: oldDir });
  writeTranscript(sandbox, oldDir);
  Deno.renameSync(oldDir, newDir);
  assertStringIncludes(await startSession(sandbox, newDir), `debrief projects merge ${oldDir} ${newDir}`);
  assertStringIncludes(await sandbox.runSuccessfully(["projects", "list"]), `${oldDir} (missing)`);
  await sandbox.runSuccessfully(["projects", "merge", oldDir, newDir]);
  assertEquals([await countSessions(sandbox, newDir), listRuleTexts(sandbox, newDir)], [1, [RULE]]);
  await sandbox.runSuccessfully(["uninstall", "--all"]);
  assertEquals(sandbox.read(join(newDir, ".claude/settings.local.json")), undefined);
  Deno.mkdirSync(oldDir);
  assertEquals(listRuleTexts(sandbox, oldDir), []);
});

Deno.test("report follows a rename and a deleted worktree without writing into the repository", POSIX, async () => {
  await using sandbox = createSandbox();
  const worktreeDir = sandbox.createWorktree();
  writeTranscript(sandbox, sandbox.project);
  writeTranscript(sandbox, worktreeDir);
  Deno.removeSync(worktreeDir, { recursive: true });
  const listFiles = async (directory: string) => (await sandbox.exec("find", ["."], { cwd: directory })).out;
  const files = await listFiles(sandbox.project);
  assertEquals(await countSessions(sandbox, sandbox.project), 2);
  const movedDir = replaceProject(sandbox);
  assertEquals([await countSessions(sandbox, movedDir), await countSessions(sandbox, sandbox.project)], [2, 0]);
  assertEquals(await listFiles(movedDir), files);
});

Deno.test("a bare repository's worktrees share rules and keep their own installs", POSIX, async () => {
  await using sandbox = createSandbox();
  const [bareDir = "", firstDir = "", secondDir = ""] = ["shop.git", "first", "second"].map((name) =>
    join(sandbox.home, name)
  );
  sandbox.git("commit", "--quiet", "--allow-empty", "--message=start");
  sandbox.git("clone", "--quiet", "--bare", ".", bareDir);
  for (const directory of [firstDir, secondDir]) sandbox.git("-C", bareDir, "worktree", "add", "--quiet", directory);
  await addRule(sandbox, RULE, firstDir);
  await sandbox.runSuccessfully(["init", "--claude", "--yes"], { cwd: secondDir });
  assertStringIncludes(sandbox.read(join(secondDir, ".claude/settings.local.json")) ?? "", "SessionStart");
  sandbox.git("-C", bareDir, "worktree", "remove", "--force", firstDir);
  assertStringIncludes(await startSession(sandbox, secondDir), RULE);
  sandbox.git("init", "--quiet", firstDir);
  assertEquals(listRuleTexts(sandbox, firstDir), []);
});

Deno.test(
  "findProject() follows a marker to another file system, and no file that an archive holds",
  POSIX,
  async () => {
    await using sandbox = createSandbox();
    await addRule(sandbox);
    const [gitDir, marker] = [join(sandbox.project, ".git"), sandbox.read(".git/debrief-id")];
    assert(marker);
    const getPath = (...names: string[]) => join(sandbox.home, ...names);
    sandbox.git("init", "--quiet", getPath("committed"));
    sandbox.write(getPath("committed", "debrief-id"), marker);
    sandbox.write(getPath("pointer", ".git"), `gitdir: ${gitDir}`);
    sandbox.write(getPath("worktree", ".git"), "gitdir: meta");
    sandbox.write(getPath("worktree", "meta", "gitdir"), "../.git");
    sandbox.write(getPath("worktree", "meta", "commondir"), gitDir);
    Deno.mkdirSync(getPath("symlink"));
    Deno.symlinkSync(gitDir, getPath("symlink", ".git"));
    for (const name of ["committed", "pointer", "worktree", "symlink"]) {
      assert(!(await startSession(sandbox, getPath(name))).includes(RULE), name);
    }
    assertEquals(sandbox.read(".git/debrief-id"), marker);

    await sandbox.exec("cp", ["-r", sandbox.project, getPath("disk2")]);
    await sandbox.waitForWorker();
    Deno.removeSync(sandbox.project, { recursive: true });
    assertEquals(listRuleTexts(sandbox, getPath("disk2")), [RULE]);
  },
);

Deno.test("findProject() registers the projects of a store that has no registry", POSIX, async () => {
  await using sandbox = createSandbox();
  await addRule(sandbox);
  for (const path of [join(sandbox.store, "projects.json"), join(sandbox.project, ".git/debrief-id")]) {
    Deno.removeSync(path);
  }
  await sandbox.runSuccessfully(["config"], { cwd: sandbox.rootDir });
  const movedDir = replaceProject(sandbox);
  assertEquals([listRuleTexts(sandbox, sandbox.project), listRuleTexts(sandbox, movedDir)], [[], [RULE]]);
});

Deno.test("resume and show use the moved directory when another repository is at its old path", POSIX, async () => {
  await using sandbox = createSandbox();
  await addRule(sandbox);
  const { id } = writeTranscript(sandbox, sandbox.project);
  const cwd = replaceProject(sandbox);
  assertEquals((await sandbox.runJson(["resume", id], { cwd })).directory, cwd);
  assertEquals((await sandbox.runJson(["show", id], { cwd })).resume_command, `claude --resume ${id}`);
});

Deno.test("uninstall --all keeps the receipt of a missing repository until it is found", POSIX, async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(["init", "--claude", "--pi", "--yes"]);
  await sandbox.runSuccessfully(["templates", "install"]);
  await sandbox.runSuccessfully(["rules", "add", RULE, "--deny-command", "npm install"]);
  const cwd = replaceProject(sandbox);
  assertStringIncludes(await sandbox.runSuccessfully(["uninstall", "--all"]), "if it has moved");
  await sandbox.runSuccessfully(["uninstall", "--all"], { cwd });
  assertEquals([...Deno.readDirSync(cwd)].map(({ name }) => name), [".git"]);
});

Deno.test("findProject() keeps a worktree in its project when either is moved without git", POSIX, async () => {
  await using sandbox = createSandbox();
  await addRule(sandbox);
  sandbox.git("commit", "--quiet", "--allow-empty", "-m", "Start");
  const [oldDir, newDir] = [join(sandbox.home, "old"), join(sandbox.home, "new")];
  for (const directory of [oldDir, "nested"]) sandbox.git("worktree", "add", "--quiet", directory);
  Deno.renameSync(oldDir, newDir);
  assertEquals(listRuleTexts(sandbox, newDir), [RULE]);

  await sleep(1100);
  const archiveDir = join(sandbox.home, "unpacked");
  sandbox.write(join(archiveDir, ".git"), sandbox.read(join(newDir, ".git")));
  assertEquals(listRuleTexts(sandbox, archiveDir), []);
  assertEquals(listRuleTexts(sandbox, join(replaceProject(sandbox), "nested")), [RULE]);
});
