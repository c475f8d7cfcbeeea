import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { countOccurrences, waitUntil } from "../support/sandbox.ts";
import { claude, openClaude } from "./claude.ts";
import { installDebrief, sendPrompts, waitForHooks, withAgents } from "./harness.ts";

const CORRECTION = "No, that's wrong. Don't touch the zebra table.";
const HOOK_ERROR_PATTERN = /hook error|failed with|non-blocking|"outcome":"error"|validation/i;

Deno.test("claude: concurrent sessions have separate prompt counts", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 4 } });
    await installDebrief(sandbox, claude);
    const [a, b] = [openClaude(sandbox), openClaude(sandbox)];
    for (const prompt of ["one", "two", "three"]) {
      await Promise.all([a, b].map((session) => sendPrompts(sandbox, claude, session, prompt)));
    }
    await sendPrompts(sandbox, claude, a, "four", "five");
    assertEquals(model.getTurnRequests().map(({ body }) => countOccurrences(body, "has reached 4")).toSpliced(6, 1), [
      0,
      0,
      0,
      0,
      0,
      0,
      1,
    ]);
    await b.sendPrompt("/debrief-status");
    assertMatch(model.getLastTurnBody(), new RegExp(`Session ID: +${b.id()}.*Prompts: +3; next reminder at 4`));
    await Promise.all([a.close(), b.close()]);
  }));

Deno.test("claude: the prompt count includes a mid-turn message and excludes a task notification", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 4 } });
    await installDebrief(sandbox, claude, "--live-tools");
    const session = openClaude(sandbox, { args: ["--allowedTools", "Bash"] });
    const formatWaitCommand = (path: string) => `until test -e ${path}; do sleep 0.05; done`;
    const readTranscripts = () =>
      listFilesRecursively(join(sandbox.home, ".claude", "projects"), ".jsonl").map(sandbox.read).join();
    model.script.push({ shell: formatWaitCommand("queued") });
    const turn = session.sendPrompt("one");
    await waitUntil("the tool to start", () => sandbox.readLog().includes("[PreToolUse]"));
    await session.queuePrompt("two, while you work");
    await waitUntil("the prompt to be queued", () => readTranscripts().includes("two, while you work"));
    sandbox.write("queued", "");
    await turn;
    assertStringIncludes(model.getLastTurnBody(), "two, while you work");

    model.script.push({
      tool: { name: "Bash", input: { command: formatWaitCommand("idle"), run_in_background: true } },
    });
    await sendPrompts(sandbox, claude, session, "three");
    const sentAt = Date.now();
    sandbox.write("idle", "");
    await waitUntil("the task's notification", () => model.getLastTurnBody().includes("<task-id>"));
    await waitForHooks(sandbox, claude, session, { sentAt, events: ["stop"] });
    assertEquals((await sandbox.runJson(["status"])).prompts, 3);
    await sendPrompts(sandbox, claude, session, "four", "five");
    await session.close();
    assertEquals([
      countOccurrences(model.getLastTurnBody(), "has reached 4 prompts"),
      countOccurrences(sandbox.readLog(), "[PostToolUse]"),
    ], [1, 2]);
  }));

Deno.test("claude: an unattended -p session is tracked without reminders", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
    await installDebrief(sandbox, claude);
    const session = openClaude(sandbox, { env: { CLAUDE_CODE_ENTRYPOINT: "" } });
    await sendPrompts(sandbox, claude, session, "one", CORRECTION, "three");
    await session.compact();
    await session.sendPrompt("four");
    await session.close();
    assertNotMatch(model.getTurnRequests().map(({ body }) => body).join(), /Debrief: session/);
    assertStringIncludes(model.getLastTurnBody(), `“${CORRECTION}”`);
    assertEquals(
      [(await sandbox.runJson(["status"])).prompts, (await sandbox.runJson(["reflect", "digest"])).signals],
      [
        4,
        [],
      ],
    );
  }));

Deno.test("claude: resume redelivers only an undelivered reminder", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 2, repeat: false } });
    await installDebrief(sandbox, claude);
    let session = openClaude(sandbox);
    await sendPrompts(sandbox, claude, session, "one", "two");
    for (const prompt of ["three", "four"]) {
      await session.close();
      session = openClaude(sandbox, { args: ["--resume", session.id()] });
      await sendPrompts(sandbox, claude, session, prompt);
      assertEquals(countOccurrences(model.getLastTurnBody(), "has reached 2 prompts"), 1);
    }
    await session.close();
  }));

Deno.test("claude: automatic compaction preserves a correction", () =>
  withAgents([claude], async (sandbox, model) => {
    await installDebrief(sandbox, claude);
    const session = openClaude(sandbox, { args: ["--include-hook-events"] });
    model.script.push({}, {}, { context: 310_000 }, { context: 990_000 });
    await sendPrompts(sandbox, claude, session, "one", CORRECTION, "three", "four");
    assertMatch(model.getLastTurnBody(), /has used 84% of its context/);
    await session.sendPrompt("five");
    await session.close();
    assertMatch(
      model.requests.find(({ kind }) => kind === "summary")?.body ?? "",
      /Keep the constraints and corrections below in the summary.*zebra/,
    );
    assertMatch(model.getLastTurnBody(), /Some work was done.*Debrief handover.*zebra table.*offer \/reflect/);
    assertNotMatch(session.output() + sandbox.readLog(), HOOK_ERROR_PATTERN);
  }));

Deno.test("claude: report counts the tokens of a fork and a subagent once", () =>
  withAgents([claude], async (sandbox, model) => {
    await installDebrief(sandbox, claude);
    const session = openClaude(sandbox);
    model.script.push({
      tool: { name: "Agent", input: { description: "Look", prompt: "Look around", run_in_background: false } },
    });
    await sendPrompts(sandbox, claude, session, "one", "two");
    await session.close();
    const served = { ...model.served.turn };
    const fork = openClaude(sandbox, { args: ["--resume", session.id(), "--fork-session"] });
    await sendPrompts(sandbox, claude, fork, "three");
    await fork.close();
    const [original, forked] = [
      await sandbox.runJson(["status", "--session", session.id()]),
      await sandbox.runJson(["status", "--session", fork.id()]),
    ];
    assertEquals([original.tokens, original.prompts, forked.prompts], [served, 2, 1]);
    assertEquals(listFilesRecursively(join(sandbox.home, ".claude", "projects"), ".jsonl").length, 3);
    assertEquals((await sandbox.runJson(["report"])).totals.tokens, model.served.turn);
  }));

Deno.test("claude: after init --shared, a clone without Debrief sees no error", () =>
  withAgents([claude], async (sandbox, model) => {
    await installDebrief(sandbox, claude, "--shared");
    sandbox.git("add", ".");
    sandbox.git("commit", "--quiet", "--message=share");
    sandbox.git("clone", "--quiet", ".", join(sandbox.home, "clone"));
    const session = openClaude(sandbox, { cwd: join(sandbox.home, "clone"), args: ["--include-hook-events"] });
    await session.sendPrompt("hello");
    await session.close();
    assertMatch(session.output(), /"hook_event":"SessionStart".*"exit_code":0/);
    assertNotMatch(session.output(), HOOK_ERROR_PATTERN);
    assertEquals([model.getTurnRequests().length, sandbox.readLog()], [1, ""]);
  }));

Deno.test("claude: the skills run without approval from a path with a space and an accent", () =>
  withAgents([claude], async (sandbox, model) => {
    const directory = join(sandbox.rootDir, "my prógrams");
    Deno.mkdirSync(directory);
    Deno.symlinkSync(sandbox.binary, join(directory, "debrief"));
    await sandbox.runSuccessfully(["init", "--claude", "--yes"], { env: { PATH: directory } });
    const session = openClaude(sandbox);
    model.script.push({ tool: { name: "Skill", input: { skill: "reflect" } } }, {
      shell: `'${directory}/debrief' reflect digest`,
    });
    await session.sendPrompt("Remember: feed the zebra first.");
    await session.close();
    assertMatch(model.getLastTurnBody(), /has 1 unreviewed correction.*Turns of this session.*feed the zebra/);
  }));

Deno.test("claude: a linked worktree has the hooks and the skills of the main checkout", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 1, repeat: false } });
    const worktreeDir = sandbox.createWorktree();
    await installDebrief(sandbox, claude);
    const session = openClaude(sandbox, { cwd: worktreeDir });
    await sendPrompts(sandbox, claude, session, "one", "two");
    await session.sendPrompt("/debrief-status");
    await session.close();
    assertMatch(model.getLastTurnBody(), /has reached 1 prompt.*Prompts: +2/);
  }));

Deno.test("claude: reflect apply --shared appends to AGENTS.md instead of shadowing it with CLAUDE.md", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.write("AGENTS.md", "Feed the okapi.\n");
    const { added } = await sandbox.runJson(["reflect", "propose"], {
      stdin: "proposals:\n  - rule: Groom the zebra.",
    });
    await sandbox.runSuccessfully(["reflect", "apply", added[0].id, "--shared"]);
    const session = openClaude(sandbox);
    await session.sendPrompt("hello");
    await session.close();
    assertMatch(model.getLastTurnBody(), /Feed the okapi.*Groom the zebra/);
    assertEquals(sandbox.read("CLAUDE.md"), undefined);
  }));
