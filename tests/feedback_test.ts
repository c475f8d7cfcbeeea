import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createFeedbackFixture, PAIN, SUBMISSION } from "./support/feedback.ts";
import { countOccurrences, createSandbox } from "./support/sandbox.ts";

const createPainSubmission = (what: string) => `worked: []\nhurt:\n  - what: "${what}"\n`;

Deno.test("feedback add writes the statistics and the submission to today's file", async (t) => {
  await using sandbox = createSandbox({ name: "my projé" });
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession({ stepMs: 1000 });
  for (const failed of [true, true, false]) {
    session.appendToolCall("Edit", { failed, output: "String to replace not found" });
  }
  session.appendToolCall("mcp__acme__deploy");

  await t.step("feedback context prints the statistics without writing a file", async () => {
    const context = await sandbox.runSuccessfully(["feedback", "context"]);
    assertMatch(context, /2 prompts[^]*4 tool calls, of which 2 failed[^]*Today's pain points\n\nNone yet/);
    assertEquals(await feedback.listFileStates(), []);
  });
  assertEquals(await feedback.addSuccessfully(session), `Saved in ${join(sandbox.project, feedback.getPath())}\n`);
  for (
    const line of [
      `# Feedback for ${feedback.getDate()}`,
      `### ${PAIN}\n\n- Seen in 1 session; severity low; Edit; pain-`,
      "- Workaround: Read it again first.",
      "| Edit (Claude Code) | edit_mismatch: the text to replace was absent or ambiguous | 2 | 1 | 1 |",
      "| MCP tool (Claude Code) | 1 | 0 | 0 |",
      "## Suggestions\n\n- Show the nearest match.",
      "## What worked\n\n- Searching was quick.",
    ]
  ) assertStringIncludes(feedback.readText(), line);
  await t.step("git ignores the file", () => assertEquals(sandbox.git("status", "--porcelain"), ""));
});

Deno.test("feedback add reports pending corrections even if feedback.enabled is false", async () => {
  await using sandbox = createSandbox();
  sandbox.write(".claude/settings.local.json", { feedback: { enabled: false, min_messages: 1 } });
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession();
  assertEquals(await session.sendPrompt("No, that's wrong. Don't touch the zebra table."), "");
  assertMatch(await feedback.addSuccessfully(session), /Corrections await review: 1/);
  assertStringIncludes(feedback.readText(), PAIN);
  assertMatch(await sandbox.runSuccessfully(["skill", "debrief"]), /await review, end by offering \/reflect/);
});

Deno.test("feedback add merges a second session into the daily file", async (t) => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const [morning, afternoon] = [
    await feedback.createSession({ prompts: 3 }),
    await feedback.createSession({ prompts: 4 }),
  ];
  await feedback.addSuccessfully(morning);
  const [{ id }] = (await sandbox.runJson(["feedback", "context", "--session", afternoon.id])).pain_points;
  await feedback.addSuccessfully(
    afternoon,
    `worked:\nhurt:\n  - again: ${id}\n    severity: high\n  - The shell lost its directory.`,
  );
  assertEquals([await feedback.listFileStates(), countOccurrences(feedback.readText(), "\n### ")], [
    [[feedback.getDate(), "unedited"]],
    2,
  ]);
  assertMatch(feedback.readText(), /- 2 sessions, 7 prompts[^]*just run.\n\n- Seen in 2 sessions; severity high; Edit/);

  await t.step("feedback add replaces a session's earlier submission", async () => {
    await feedback.addSuccessfully(afternoon, createPainSubmission("Output was cut short."));
    assertMatch(feedback.readText(), /- 2 sessions, 7 prompts[^]*just run.\n\n- Seen in 1 session; severity low/);
    assertNotMatch(feedback.readText(), /lost its directory/);
  });
});

Deno.test("feedback add loses no submission from concurrent sessions", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const sessions = await Promise.all(Array.from({ length: 8 }, () => feedback.createSession()));
  await Promise.all(sessions.map((session) => feedback.addSuccessfully(session)));
  assertMatch(feedback.readText(), /- 8 sessions, 16 prompts[^]*Seen in 8 sessions/);
});

const EDITOR_TRANSFORMS: Record<string, (text: string) => string> = {
  "unchanged": (text) => text,
  "with a byte order mark and CRLF": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  "with CR alone": (text) => text.replaceAll("\n", "\r"),
  "by a formatter": (text) => text.replaceAll("| --- ", "| :------ ").replaceAll("\n- ", "\n* ").trimEnd(),
};

for (const [variant, transform] of Object.entries(EDITOR_TRANSFORMS)) {
  Deno.test(`feedback add keeps notes in their sections in a file saved ${variant}`, async () => {
    await using sandbox = createSandbox();
    const feedback = createFeedbackFixture(sandbox);
    await feedback.addSuccessfully(await feedback.createSession());
    const note = "Mine, too:\n\n```\n  kept  as typed\n```";
    sandbox.write(
      feedback.getPath(),
      transform(`On top.\n\n${feedback.readText().replace("## Sugg", `${note}\n\n## Sugg`)}At the end.\n`),
    );
    await feedback.addSuccessfully(await feedback.createSession(), createPainSubmission(PAIN.toUpperCase()));
    await feedback.addSuccessfully(await feedback.createSession());

    const text = feedback.readText().replace(/\r\n?/g, "\n");
    assertEquals(
      /^\uFEFF.*\r\n/.test(feedback.readText()) && !/[^\r]\n/.test(feedback.readText()),
      variant.includes("CRLF"),
    );
    assertMatch(text, /^\uFEFF?On top.\n[^]*Seen in 3 sessions[^]*keeps them.\n\nAt the end.\n/);
    assertStringIncludes(text, `Read it again first.\n\n${note}\n\n## Suggestions`);
    assertEquals(["Mine", "prompts,", "| Agent", "--- |\n"].map((part) => countOccurrences(text, part)), [1, 1, 1, 1]);
  });
}

Deno.test("feedback add does not restore a sentence that the user deleted or reworded", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  await feedback.addSuccessfully(await feedback.createSession());
  sandbox.write(
    feedback.getPath(),
    feedback.readText().replace("- Searching was quick.\n", "").replace(PAIN, "In my words."),
  );
  assertNotMatch(await sandbox.runSuccessfully(["feedback", "anonymize"]), /Searching|formatter|my words/);
  await feedback.addSuccessfully(await feedback.createSession(), createPainSubmission("Output was cut short."));
  assertNotMatch(feedback.readText(), /Searching|formatter/);
  assertMatch(feedback.readText(), /### In my words.\n\n- Seen in 1 session.*\n- Workaround: Read it again first/);
});

Deno.test("feedback add escapes Markdown and control characters", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  await feedback.addSuccessfully(
    await feedback.createSession(),
    'worked: "# Big *news* | here --> now\\n\\e and more"\nhurt:',
  );
  assertStringIncludes(feedback.readText(), "- \\# Big \\*news\\* \\| here --\\> now and more\n");
  assertEquals(await feedback.listFileStates(), [[feedback.getDate(), "unedited"]]);
});

Deno.test("feedback add normalizes Unicode and tool names without removing joiners", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const what = "Éditer: نمی\u200cشود";
  for (const form of ["NFD", "NFC"]) {
    await feedback.addSuccessfully(
      await feedback.createSession(),
      `${createPainSubmission(what.normalize(form))}    tool: webfetch`,
    );
  }
  assertStringIncludes(feedback.readText(), `### ${what}\n\n- Seen in 2 sessions; severity medium; WebFetch;`);
});

Deno.test("feedback add rejects an invalid submission with the name of the field", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession();
  const cases: [string, RegExp][] = [
    ["", /worked: missing/],
    ["Just some words", /expected `worked:`, `hurt:`/],
    ['worked: "open\nhurt: [', /as YAML: .*\d/],
    ["worked: []", /hurt: missing/],
    [`${SUBMISSION}mood: good`, /mood: no such field/],
    ["worked: []\nhurt:\n  - tool: Edit", /hurt.0.what: missing/],
    [
      "worked: []\nhurt:\n  - again: pain-0",
      /hurt.0.again: expected the id of one of today's pain points \(none\), got "pain-0"/,
    ],
    [SUBMISSION.replace("low", "dire"), /hurt.0.severity: expected one of low, medium, high/],
    ["worked:\n  - Edit: it was quick\nhurt: []", /worked.0: expected a sentence in quotes/],
    [createPainSubmission("word ".repeat(60)), /hurt.0.what: expected at most 280 characters/],
    [`hurt: []\nworked: [${"Fine,".repeat(9)}]`, /worked: expected at most 8/],
  ];
  for (const [stdin, reason] of cases) {
    const { code, err } = await feedback.runAdd(session, stdin);
    assertEquals(code, 1);
    assertMatch(err, reason);
  }
  assertEquals(await feedback.listFileStates(), []);
  await feedback.addSuccessfully(session, `\uFEFF${SUBMISSION.replaceAll("\n", "\r\n")}`);
});

Deno.test("feedback add does not overwrite a corrupt file", async (t) => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession();
  await feedback.addSuccessfully(session);
  const [validText, path] = [feedback.readText(), join(sandbox.project, feedback.getPath())];
  const corruptContents = [
    validText.slice(0, -100),
    validText.slice(0, 200),
    validText + validText,
    validText.slice(30),
    validText.replace('"prompts":2', '"prompts":"many"'),
    validText.replace('"version":1', '"version":2'),
  ].map((text) => new TextEncoder().encode(text));
  for (const bytes of [...corruptContents, Uint8Array.of(0x63, 0x61, 0x66, 0xe9, 10)]) {
    Deno.writeFileSync(path, bytes);
    const { code, err } = await feedback.runAdd(session);
    assertMatch(err, /Cannot read .*\.md: (line \d+|expected UTF-8).*was not changed/);
    assertEquals([code, Deno.readFileSync(path), await feedback.listFileStates()], [1, bytes, [[
      feedback.getDate(),
      "damaged",
    ]]]);
  }
  await t.step("feedback add rebuilds an empty file", async () => {
    sandbox.write(path, "");
    await feedback.addSuccessfully(session);
    assertEquals(feedback.readText(), validText);
  });
});

Deno.test("feedback add preserves Invar's files in a custom feedback.dir", async (t) => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox, ".invar/feedback");
  sandbox.writeUserSettings({ feedback: { dir: ".invar/feedback", skill: "invar-reflect", min_messages: 3 } });
  const invarText = "# Invar Usage Feedback\n\n## Session 1\n\nThe guard was slow in src/core.";
  for (const daysAgo of [0, 200]) sandbox.write(feedback.getPath(daysAgo), invarText);
  await t.step("init installs the skill under the name in feedback.skill", async () => {
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
    assertMatch(sandbox.read(".claude/skills/invar-reflect/SKILL.md") ?? "", /skill debrief/);
  });

  const session = await feedback.createSession();
  session.appendToolCall("mcp__invar__invar_guard");
  assertMatch(await session.sendPrompt("Go on"), /\/invar-reflect/);
  await feedback.addSuccessfully(session);
  await feedback.addSuccessfully(session, createPainSubmission("The invar_guard report was hard to read."));
  await session.end();
  assert(feedback.readText().startsWith(`${invarText}\n\n<!-- debrief:feedback -->`));
  assertStringIncludes(feedback.readText(), "| invar_guard (Claude Code) | 1 |");
  assertEquals(await feedback.listFileStates(), [[feedback.getDate(200), "foreign"], [feedback.getDate(), "edited"]]);
  assertEquals(feedback.readText(200), invarText);
});
