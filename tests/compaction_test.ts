import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { applyRetention } from "../core/jobs/retention.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { DAY_MS } from "../core/util/time.ts";
import { countOccurrences, createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, parseHookResponse, type SessionOptions } from "./support/session.ts";

const CORRECTION = "No, don't use npm here. Use pnpm.";
const RULE = "Remember: never commit to main.";
const SECOND_CORRECTION = "That's wrong, revert it.";

const getClaudeStatePath = (sandbox: Sandbox) => join(sandbox.home, ".claude", "session", "reflect-state.yaml");
const readCompactionLog = (sandbox: Sandbox) =>
  sandbox.read(join(sandbox.home, ".claude", "logs", "reflect_precompact.log")) ?? "";

function createCorrectedSession(sandbox: Sandbox, options?: SessionOptions, ...prompts: string[]) {
  const session = createClaudeSession(sandbox, options);
  session.appendUserRow("install the tools");
  session.appendEdit(join(sandbox.project, "package.json"));
  for (const text of [CORRECTION, ...prompts]) {
    session.appendReply();
    session.appendUserRow(text);
  }
  return session;
}

Deno.test("compaction hands over the user's quotes and the changed files", async () => {
  await using sandbox = createSandbox();
  const session = createCorrectedSession(sandbox, {}, RULE);
  const { summarizer, model } = await session.compact([], { custom_instructions: "keep the API notes" });
  assertMatch(summarizer, /^The user's own instructions for this summary come first/);
  for (const part of [CORRECTION, RULE, "Files changed: package.json"]) {
    assertStringIncludes(summarizer, part);
    assertStringIncludes(model, part);
  }
  assertMatch(model, /later messages override[^]*offer \/reflect/);
  assertStringIncludes(await sandbox.runSuccessfully(["handover"]), CORRECTION);
  assertMatch(
    readCompactionLog(sandbox),
    new RegExp(`^\\[\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\] session=${session.id} trigger=manual mode=auto\\n$`),
  );
});

Deno.test("compaction hands over a constraint without a cue a second time", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  await session.sendPrompt("write the landing page");
  await session.sendPrompt("metric units please");
  await session.compact();
  for (let index = 0; index < 80; index++) {
    session.appendUserRow(`Now write section ${index} of the page, about the pricing tiers.`);
    session.appendReply();
  }
  const { model } = await session.compact();
  assertMatch(model, /“write the landing page”\n- “metric units please”\n[^]*section 78[^]*section 79/);
  const listedCount = countOccurrences(model, "\n- “");
  assertStringIncludes(model, `(${82 - listedCount} lower-ranked messages omitted)`);
});

Deno.test("compaction offers no reflection if there is nothing to review", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  await session.sendPrompt("write the landing page");
  assertMatch((await session.compact()).model, /“write the landing page”$/);
});

Deno.test("SessionEnd hook deletes the turns of the next handover until the session is resumed", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  await session.sendPrompt("write the landing page");
  await session.end();
  assertStringIncludes(await sandbox.runSuccessfully(["handover"]), "landing page");
  assertNotMatch(listFilesRecursively(sandbox.store, "").map(sandbox.read).join(), /landing page/);
  await session.start("resume");
  await session.sendPrompt("add a footer");
  assertMatch((await session.compact()).model, /“write the landing page”\n- “add a footer”/);
});

Deno.test("applyRetention deletes the handover of a session without corrections", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  await session.sendPrompt("write the landing page");
  await session.compact();
  await applyRetention(sandbox.createHost(() => Date.now() + 92 * DAY_MS));
  assertNotMatch(listFilesRecursively(sandbox.store, "").map(sandbox.read).join(), /landing page/);
});

Deno.test("PreCompact hook keeps the quotes if no compaction follows", async () => {
  await using sandbox = createSandbox();
  const session = createCorrectedSession(sandbox);
  await session.runHook("PreCompact", { trigger: "manual" });
  assertStringIncludes((await session.compact()).model, CORRECTION);
});

Deno.test("compaction truncates the handover to about 4,000 characters", async () => {
  await using sandbox = createSandbox();
  const prompts = Array.from(
    { length: 60 },
    (_, index) => `No, that's wrong, undo number ${index}\n# and ${"keep going ".repeat(9)}`,
  );
  const { model } = await createCorrectedSession(sandbox, {}, ...prompts).compact();
  assert(model.length < 4100, `${model.length} characters`);
  assertMatch(model, /install the tools[^]*number 58[^]*number 59[^]*messages omitted/);
  assertNotMatch(model, /^#/m);
});

Deno.test("compaction of a subagent leaves the parent's handover pending", async () => {
  await using sandbox = createSandbox();
  const session = createCorrectedSession(sandbox);
  assertEquals(await session.runHook("PreCompact", { trigger: "auto", agent_id: "a1" }), "");
  assertEquals(await session.runHook("SessionStart", { source: "compact", agent_id: "a1" }), "");
  assertStringIncludes((await session.compact()).model, CORRECTION);
});

Deno.test("compaction responds once to duplicate events from two installs", async () => {
  await using sandbox = createSandbox();
  const session = createCorrectedSession(sandbox);
  const instructions = await Promise.all([1, 2].map(() => session.runHook("PreCompact", { trigger: "auto" })));
  assertEquals(instructions.filter(Boolean).length, 1);
  const responses = await Promise.all([session.start("compact"), session.start("compact")]);
  assertEquals(responses.map(({ model }) => model.includes(CORRECTION) || model).sort(), ["", true]);
});

Deno.test("PreCompact hook with --log-only only logs", async () => {
  await using sandbox = createSandbox();
  assertEquals(await createCorrectedSession(sandbox).compact(["--log-only"]), { summarizer: "", model: "" });
  assertMatch(readCompactionLog(sandbox), /mode=log-only\n$/);
});

Deno.test("hook precompact reminds without a session id", async () => {
  await using sandbox = createSandbox();
  const { code, out, err } = await sandbox.run(["hook", "precompact", "--remind", "--verbose"], {
    stdin: '{"trigger":"manual"}',
  });
  assertEquals([code, out.includes("/reflect"), err.includes("precompact")], [0, true, true]);
  assertMatch(readCompactionLog(sandbox), / session=unknown trigger=manual mode=remind\n$/);
});

Deno.test("hook precompact takes the session id from the environment if stdin is empty", async () => {
  await using sandbox = createSandbox();
  const session = createCorrectedSession(sandbox);
  await session.start();
  assertStringIncludes(
    await sandbox.runSuccessfully(["hook", "precompact"], { env: { CLAUDE_CODE_SESSION_ID: session.id } }),
    CORRECTION,
  );
});

Deno.test("PreCompact hook writes no reflection unless auto-reflect, --auto and attendance all hold", async () => {
  await using sandbox = createSandbox();
  const directory = join(sandbox.project, ".claude", "reflections");
  await createCorrectedSession(sandbox).compact(["--auto"]);
  await sandbox.runSuccessfully(["reflect", "on"]);
  await createCorrectedSession(sandbox).compact(["--remind"]);
  await createCorrectedSession(sandbox, { env: { CLAUDE_CODE_SESSION_ATTENDED: "0" } }).compact(["--auto"]);
  assertEquals(listFilesRecursively(directory, ""), []);
});

Deno.test("applyRetention deletes only the unedited reflections that compaction wrote", async () => {
  await using sandbox = createSandbox();
  const directory = join(sandbox.project, ".claude", "reflections");
  await sandbox.runSuccessfully(["reflect", "on"]);
  const fileNames = [];
  for (const prompt of ["Remember: no <!-- or [links](x) please", SECOND_CORRECTION]) {
    const { model } = await createCorrectedSession(sandbox, {}, prompt).compact(["--auto"]);
    fileNames.push(/reflection-[\w-]+\.md/.exec(model)?.[0] ?? "none");
  }
  const [editedName = "", expiredName = ""] = fileNames;
  assertMatch(
    sandbox.read(join(directory, editedName)) ?? "",
    /## Rules\n\n.*no \\<!-- or \\\[links[^]*## Corrections\n\n.*don't use npm/,
  );
  assertEquals([
    countOccurrences(sandbox.read(join(directory, "index.md")) ?? "", "](reflection-"),
    sandbox.git("status", "--porcelain"),
  ], [2, ""]);

  sandbox.write(join(directory, editedName), `My note\n${sandbox.read(join(directory, editedName))}`);
  await applyRetention(sandbox.createHost(() => Date.now() + 92 * DAY_MS));
  assertEquals([
    sandbox.read(join(directory, expiredName)),
    sandbox.read(join(directory, editedName))?.startsWith("My note"),
  ], [
    undefined,
    true,
  ]);
  assertNotMatch(sandbox.read(join(directory, "index.md")) ?? "", new RegExp(expiredName));
  assertNotMatch(listFilesRecursively(sandbox.store, "").map(sandbox.read).join(), /pnpm/);
});

Deno.test(
  "PreCompact hook writes no reflection through a symlink out of the project",
  POSIX,
  async () => {
    await using sandbox = createSandbox();
    await sandbox.runSuccessfully(["reflect", "on"]);
    for (const directory of [join(sandbox.rootDir, "outside"), join(sandbox.project, ".claude")]) {
      Deno.mkdirSync(directory);
    }
    Deno.symlinkSync(join(sandbox.rootDir, "outside"), join(sandbox.project, ".claude", "reflections"));
    assertStringIncludes((await createCorrectedSession(sandbox).compact()).model, CORRECTION);
    assertEquals(listFilesRecursively(join(sandbox.rootDir, "outside"), ""), []);
  },
);

Deno.test("PreCompact hook with --backup keeps one compressed, owner-only copy", async () => {
  await using sandbox = createSandbox();
  const session = createCorrectedSession(sandbox);
  for (let index = 0; index < 2; index++) await session.runHook("PreCompact", { trigger: "auto" }, ["--backup"]);
  await sandbox.waitForWorker();
  const [path = "", ...others] = listFilesRecursively(join(sandbox.store, "backups"), "");
  const text = await new Response(Deno.openSync(path).readable.pipeThrough(new DecompressionStream("gzip"))).text();
  assertEquals([text, others], [sandbox.read(session.path), []]);
  if (Deno.build.os !== "windows") {
    assertEquals([path, sandbox.store].map((path) => Number(Deno.statSync(path).mode) & 0o77), [0, 0]);
  }
});

Deno.test("reflect status finds the state file in the documented order", async () => {
  await using sandbox = createSandbox();
  const getStateFile = async () => (await sandbox.runJson(["reflect", "status"])).state_file;
  assertEquals(await getStateFile(), join(sandbox.home, ".reflect", "reflect-state.yaml"));
  const path = sandbox.write(getClaudeStatePath(sandbox), "auto_reflect: false\n");
  assertEquals(await getStateFile(), path);
  sandbox.env.REFLECT_STATE_DIR = sandbox.rootDir;
  assertEquals(await getStateFile(), join(sandbox.rootDir, "reflect-state.yaml"));
});

Deno.test("reflect on preserves the other content of the state file", async () => {
  await using sandbox = createSandbox();
  const path = sandbox.write(
    getClaudeStatePath(sandbox),
    '\uFEFF# mine\r\nauto_reflect: "no" # why\r\nlast: 2026-01-02\r\n',
  );
  await sandbox.runSuccessfully(["reflect", "on"]);
  assertEquals(sandbox.read(path), "\uFEFF# mine\r\nauto_reflect: true # why\r\nlast: 2026-01-02\r\n");
});

Deno.test("reflect off leaves an invalid state file unchanged", async () => {
  await using sandbox = createSandbox();
  const path = sandbox.write(getClaudeStatePath(sandbox), "auto_reflect: [oops");
  const { code, err } = await sandbox.run(["reflect", "off"]);
  assertEquals([code, err.includes(path), sandbox.read(path)], [1, true, "auto_reflect: [oops"]);
});

Deno.test("compaction hands over despite an invalid state file", async () => {
  await using sandbox = createSandbox();
  sandbox.write(getClaudeStatePath(sandbox), "auto_reflect: [oops");
  assertStringIncludes((await createCorrectedSession(sandbox).compact()).model, CORRECTION);
});

Deno.test("compaction and reflect redact secrets in their output and in the store", async () => {
  await using sandbox = createSandbox();
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const session = createCorrectedSession(sandbox, {}, `No, that's wrong, use ${token} and postgres://app:hunter2@db/x`);
  const outputs = [
    JSON.stringify(await session.compact()),
    await sandbox.runSuccessfully(["reflect", "scan", session.path]),
    await sandbox.runSuccessfully(["reflect", "digest"]),
  ];
  for (const text of outputs) assertStringIncludes(text, "use [redacted]");
  assertNotMatch([...outputs, ...listFilesRecursively(sandbox.store, "").map(sandbox.read)].join(), /a1B2c3|hunter2/);
});

Deno.test("friction trigger fires at most once per session and three times per day", async () => {
  await using sandbox = createSandbox();
  const reminders = [];
  for (let index = 0; index < 4; index++) {
    const session = createCorrectedSession(sandbox, {}, SECOND_CORRECTION);
    reminders.push(await session.sendPrompt("go on"));
    await session.sendPrompt("No, that's still wrong.");
    assertEquals(await session.sendPrompt("go on"), "");
  }
  assertMatch(reminders[0] ?? "", /had friction \(2 corrections.*offer \/reflect/);
  assertEquals(reminders.map(Boolean), [true, true, true, false]);
});

Deno.test("context trigger fires once per compaction that has new signals", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ reflect: { friction: false } });
  const env = { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "133000" };
  const session = createClaudeSession(sandbox, { env });
  const sendAtHighUsage = (prompt: string) => session.sendPrompt(prompt, "Done.", { cache_read_input_tokens: 85_000 });
  assertEquals([await sendAtHighUsage("start"), await sendAtHighUsage("go on"), await sendAtHighUsage(CORRECTION)], [
    "",
    "",
    "",
  ]);
  assertMatch(await sendAtHighUsage("go on"), /has used 85% of its context/);
  assertEquals(await sendAtHighUsage("go on"), "");
  await session.compact();
  assertEquals([await sendAtHighUsage("go on"), await sendAtHighUsage(SECOND_CORRECTION)], ["", ""]);
  assertMatch(await sendAtHighUsage("go on"), /of its context/);
});

Deno.test("context trigger fires for an unknown model only after an observed compaction", async () => {
  await using sandbox = createSandbox();
  const sendLargePrompt = () => {
    const session = createCorrectedSession(sandbox);
    session.appendReply("Done.", { cache_read_input_tokens: 90_000 }, "model-of-tomorrow");
    return { session, response: session.sendPrompt("go on") };
  };
  const { session, response } = sendLargePrompt();
  assertEquals(await response, "");
  session.appendReply("Done.", {}, "model-of-tomorrow");
  session.appendRow({
    type: "system",
    subtype: "compact_boundary",
    compactMetadata: { trigger: "auto", preTokens: 100_000 },
  });
  await session.runHook("Stop");
  assertMatch(await sendLargePrompt().response, /has used 90% of its context/);
});

Deno.test("UserPromptSubmit hook merges simultaneous triggers into one short reminder", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 4 } });
  const session = createCorrectedSession(sandbox, {}, SECOND_CORRECTION);
  session.appendReply("Done.", { cache_read_input_tokens: 190_000 });
  await session.runHook("Stop");
  const reminder = await session.sendPrompt("go on");
  assertMatch(reminder, /friction.*of its context.*4 prompts.*offer \/debrief/);
  assert(countOccurrences(reminder, "Debrief:") === 1 && reminder.split(/\s+/).length < 60, reminder);
});

Deno.test("SessionStart hook shows the pending review count once per day", async () => {
  await using sandbox = createSandbox();
  const startSession = async () =>
    parseHookResponse(await createClaudeSession(sandbox).runHook("SessionStart", { source: "startup" }));
  assertEquals(await startSession(), { model: "", user: "" });
  await createCorrectedSession(sandbox).runHook("Stop");
  assertEquals(await startSession(), { model: "", user: "Debrief: 1 correction to review with /reflect." });
  assertEquals(await startSession(), { model: "", user: "" });
});

Deno.test("PreCompact hook rereads a transcript that was replaced by one of equal size", async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  const correction = "No, that's wrong. Leave the zebra table alone.";
  const filler = "x".repeat(correction.length);
  await session.sendPrompt("Begin.");
  await session.sendPrompt(filler);
  sandbox.write(
    session.path,
    sandbox.read(session.path)?.replace(filler, correction).replaceAll(`${session.id}-`, `${session.id}+`),
  );
  assertStringIncludes(await session.runHook("PreCompact", { trigger: "auto" }), "zebra table");
});
