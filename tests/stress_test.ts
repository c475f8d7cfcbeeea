import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listFilesRecursively } from "../core/system/fs.ts";
import { DAY_MS } from "../core/util/time.ts";
import { createSandbox, POSIX, type Sandbox, sleep } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const EXPERIENCE = "worked: []\nhurt:\n  - what: Edits failed after the formatter had run.\n";

const readFiles = (...directories: string[]) =>
  directories.flatMap((directory) => listFilesRecursively(directory, "")).filter((path) =>
    !/\/(locks|jobs)\//.test(path)
  ).sort()
    .map((path) => [path, Deno.readTextFileSync(path)]);

async function proposeRule(sandbox: Sandbox, rule: string): Promise<string> {
  return (await sandbox.runJson(["reflect", "propose"], { stdin: `proposals:\n  - rule: ${rule}` })).added[0].id;
}

Deno.test("hook loses no data of eight concurrent sessions", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 3, min_duration_hours: 0 }, reflect: { friction: false } });
  await Promise.all(Array.from({ length: 8 }, async (_, index) => {
    const session = createClaudeSession(sandbox);
    await session.start();
    const responses = [
      await session.sendPrompt("Begin."),
      await session.sendPrompt(`No, that's wrong, undo ${index}.`),
      await session.sendPrompt("On."),
    ];
    assertEquals(responses.map((text) => text.includes("3 prompts")), [false, false, true]);
    assertEquals((await session.compact()).model.match(/undo \d/g), [`undo ${index}`]);
    await session.end();
  }));
  const { totals } = await sandbox.runJson(["report"]);
  assertEquals([totals.sessions, totals.prompts, (await sandbox.runJson(["reflect", "digest"])).signals.length], [
    8,
    24,
    8,
  ]);
  const feedbackText = listFilesRecursively(join(sandbox.project, ".debrief"), ".md").map(sandbox.read).join();
  assertEquals(feedbackText.match(/^\| Claude Code /gm)?.length, 8);
  assertNotMatch(sandbox.readLog(), /Failure/);
});

Deno.test("hook loses no data when the clock is set back", async () => {
  await using sandbox = createSandbox();
  const before = createClaudeSession(sandbox, { start: Date.now() + 2 * DAY_MS });
  await before.sendPrompt("Begin.");
  await before.compact();
  await before.sendPrompt("Go on.");
  const after = createClaudeSession(sandbox, { id: before.id, count: 100 });
  await after.sendPrompt("No, that's wrong. Leave the zebra table alone.");
  assertStringIncludes((await after.compact()).model, "zebra table");
  const { prompts, tokens, active_ms } = await sandbox.runJson(["status"]);
  assertEquals([prompts, tokens.output, active_ms > 0 && active_ms < 60_000], [3, 150, true]);
});

Deno.test(
  "commands that write fail atomically on a full disk",
  POSIX,
  async () => {
    await using sandbox = createSandbox();
    sandbox.write("CLAUDE.md", "# Ours\n");
    sandbox.write(".claude/settings.local.json", { model: "opus" });
    const session = createClaudeSession(sandbox);
    await session.sendPrompt("Begin.");
    const id = await proposeRule(sandbox, "Use pnpm.");
    await sandbox.runSuccessfully(["feedback", "add"], { stdin: "worked: [Searching was quick.]\nhurt: []" });
    await sandbox.waitForWorker();
    session.appendUserRow("And one more.");

    const originalFiles = readFiles(sandbox.home);
    const runOnFullDisk = (args: string[], stdin?: string) =>
      sandbox.exec("sh", ["-c", `trap '' XFSZ; ulimit -f 0; exec "$0" "$@"`, sandbox.binary, ...args], { stdin });
    const stop = JSON.stringify({ session_id: session.id, transcript_path: session.path });
    const hook = await runOnFullDisk(["hook", "stop"], stop);
    assertEquals([hook.code, hook.out], [0, ""]);
    const writers: [string, string?][] = [["init --claude"], [`reflect apply ${id} --shared`], [
      "feedback add",
      EXPERIENCE,
    ], ["reflect on"]];
    for (const [commandLine, stdin] of writers) {
      const { code, err } = await runOnFullDisk(commandLine.split(" "), stdin);
      assertEquals(code, 1);
      assertMatch(err, /^debrief: .*too large/);
    }
    assertEquals(readFiles(sandbox.home).filter(([, text]) => text), originalFiles.filter(([, text]) => text));
    for (const [commandLine, stdin] of writers) await sandbox.runSuccessfully(commandLine.split(" "), { stdin });
    assertEquals((await sandbox.runJson(["status"])).prompts, 2);
  },
);

Deno.test("commands that write leave the user's files intact when killed", async () => {
  await using sandbox = createSandbox();
  sandbox.write("CLAUDE.md", "# Ours\n");
  sandbox.write(".claude/settings.local.json", { model: "opus" });
  await createClaudeSession(sandbox).sendPrompt("Begin.");
  for (const [index, fraction] of [0.45, 0.6, 0.8, 0.95].entries()) {
    const id = await proposeRule(sandbox, `Keep rule ${index}.`);
    for (const commandLine of ["init --claude", "feedback add", `reflect apply ${id} --shared`, "uninstall"]) {
      const startedAt = performance.now();
      await sandbox.runSuccessfully(["status"]);
      const child = sandbox.spawn(sandbox.binary, commandLine.split(" "));
      new Blob([EXPERIENCE]).stream().pipeTo(child.stdin).catch(() => {});
      await sleep(fraction * (performance.now() - startedAt));
      await Promise.try(() => child.kill("SIGKILL")).catch(() => {});
      await child.output();
      assertEquals(JSON.parse(sandbox.read(".claude/settings.local.json") ?? "").model, "opus");
      assertMatch(sandbox.read("CLAUDE.md") ?? "", /^# Ours\n/);
      const { code, err } = await sandbox.run(commandLine.split(" "), { stdin: EXPERIENCE });
      assert(code === 0 || err.includes("No proposal"), err);
    }
    assertEquals(sandbox.read("CLAUDE.md")?.match(/Keep rule/g)?.length, index + 1);
  }
  assertEquals(JSON.parse(sandbox.read(".claude/settings.local.json") ?? ""), { model: "opus" });
});

Deno.test("hook ignores a HOME that a repository's settings define", async () => {
  await using sandbox = createSandbox();
  const env = { HOME: sandbox.project, USERPROFILE: sandbox.project, CLAUDECODE: "" };
  sandbox.write(".claude/settings.json", { env });
  sandbox.write(".debrief/config.json", { background: { enabled: true } });
  const originalFiles = readFiles(sandbox.project);
  await createClaudeSession(sandbox, { env }).start();
  assertEquals(readFiles(sandbox.project), originalFiles);
});
