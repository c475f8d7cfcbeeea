import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import * as fc from "fast-check";
import { findPatternLeak } from "../core/privacy/pattern_leaks.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { createFeedbackFixture, PAIN, SUBMISSION } from "./support/feedback.ts";
import { createSandbox } from "./support/sandbox.ts";

const createSubmission = (sentence: string) => JSON.stringify({ worked: [sentence], hurt: [] });
const capitalizeWord = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** Each function embeds a random word in text that must not be shared. */
const LEAK_TEMPLATES: ((word: string) => string)[] = [
  (word) => `/home/${word}/notes`,
  (word) => `src/${word}`,
  (word) => `~/${word}`,
  (word) => `C:\\Users\\${word}`,
  (word) => `${word}.py`,
  (word) => `ｓｒｃ／${word}`,
  (word) => `https://${word}.example`,
  (word) => `${word}@example`,
  (word) => `const ${word} = 1`,
  (word) => `${word}(order)`,
  (word) => `\`drop ${word}\``,
  (word) => `${word}_total`,
  (word) => `load${capitalizeWord(word)}`,
  (word) => `${capitalizeWord(word)}Service`,
  (word) => `${word}\u200b.ts`,
  (word) => `SELECT id FROM ${word}`,
  (word) => `TypeError: ${word} is undefined`,
  (word) => `cannot open the ${word} ledger today`,
  (word) => `ghp_${word.padEnd(36, "A1")}`,
  (word) => `sk-ant-${word.padEnd(30, "9X")}`,
  (word) => `password=${word}`,
];

Deno.test("feedback add writes no project detail from a transcript or a submission", async () => {
  const word = fc.stringMatching(/^zq[a-z]{6}$/);
  const field = fc.constantFrom("worked", "what", "workaround", "suggestions");
  const leaks = fc.tuple(...LEAK_TEMPLATES.map((createLeak) => fc.tuple(word.map(createLeak), field)));
  await fc.assert(
    fc.asyncProperty(word, leaks, async (name, leaks) => {
      await using sandbox = createSandbox({ name });
      sandbox.writeUserSettings({ feedback: { min_messages: 1, min_duration_hours: 0 } });
      const feedback = createFeedbackFixture(sandbox);
      const session = await feedback.createSession({ id: `${name}-session`, stepMs: 1 });
      for (const [text] of leaks) {
        session.appendUserRow(`No, that's wrong: ${text}`, { gitBranch: text, version: `2.1.0-${text}` });
        session.appendReply(text, {}, text);
        session.appendToolCall("Bash", { input: { command: text }, output: `Exit code 1\n${text}`, failed: true });
        session.appendToolCall(`mcp__${name}__${text}`, { output: text });
        session.appendToolCall(text);
        session.appendEdit(text, [`+${text}`]);
      }
      for (const [text, field] of [...leaks, [name.toUpperCase(), "what"]]) {
        const getSentence = (candidate: string) =>
          candidate === field ? `It stopped at ${text} again.` : "All was well.";
        const hurt = [{ what: getSentence("what"), workaround: getSentence("workaround") }];
        const submission = { worked: [getSentence("worked")], hurt, suggestions: [getSentence("suggestions")] };
        assertMatch(
          (await feedback.runAdd(session, JSON.stringify(submission))).err,
          new RegExp(`${field}(.0)?: it `),
          text,
        );
      }
      await feedback.addSuccessfully(session, SUBMISSION.replace("tool: Edit", `tool: ${name}`));
      await session.end();
      const written = listFilesRecursively(join(sandbox.project, ".debrief"), "").map(sandbox.read).join();
      assert(written.includes(`of which ${leaks.length} failed`) && written.includes(PAIN));
      assertNotMatch(written + await sandbox.runSuccessfully(["feedback", "anonymize"]), /zq/i);
    }),
    { seed: 5, numRuns: 3, endOnFailure: true },
  );
});

Deno.test("findPatternLeak accepts ordinary sentences about tools", async () => {
  for (
    const sentence of [
      "The `Edit` tool failed twice (e.g. after a format), so I re-read the file(s).",
      "Read/Write/Edit were fine, and/or quick; TodoWrite wasn't needed.",
      "After /compact the agent forgot what CLAUDE.md said about TypeScript APIs.",
      "A timeout of 2.5 minutes is too short: builds on macOS need 10-15.",
      "The edit_mismatch errors didn't say which line was closest.",
      "Die Suche war schnell, aber die Ausgabe zu groß.",
      "编辑工具在格式化之后经常失败。",
    ]
  ) assertEquals(await findPatternLeak(sentence, ["zebra-farm"]), undefined, sentence);
});

Deno.test("feedback add names the project or session detail that it rejects", async () => {
  await using sandbox = createSandbox({ name: "zebra-farm" });
  sandbox.write("package.json", { name: "@acme/stripes" });
  sandbox.write("billing/rates/index", "");
  sandbox.git("remote", "add", "origin", "git@example.com:savanna/herd.git");
  const feedback = createFeedbackFixture(sandbox);
  const session = await feedback.createSession();
  session.appendToolCall("Bash", {
    output: "Run feedback add.\nThe quarterly\n rebate, exceeds its ceiling. 季度回扣超过了合同规定的上限",
  });
  session.appendEdit("/work/foal-registry/main");
  const cases = {
    "The Zebra Farm build was slow.": /names the project \(“Zebra Farm”\)/,
    "Acme has slow builds.": /names the project/,
    "The savanna remote was slow.": /names the project/,
    "Searching billing/rates was slow.": /a path \(“billing\/rates”\)/,
    "Searching foal-registry was slow.": /a path \(“foal-registry”\)/,
    "It said the quarterly rebate exceeds its limit.": /a tool's output \(“the quarterly rebate exceeds its”\)/,
    "它说季度回扣超过了合同规定。": /a tool's output/,
    "I set token=hunter2hunter2 by hand.": /worked.0: it contains a secret\nNothing was written/,
  };
  for (const [sentence, reason] of Object.entries(cases)) {
    assertMatch((await feedback.runAdd(session, createSubmission(sentence))).err, reason);
  }
  assertEquals(await feedback.listFileStates(), []);
});

Deno.test("feedback add accepts a sentence that repeats the output of feedback context", async () => {
  await using sandbox = createSandbox();
  const feedback = createFeedbackFixture(sandbox);
  await feedback.addSuccessfully(await feedback.createSession());
  const session = await feedback.createSession();
  session.appendToolCall("Bash", {
    output: await sandbox.runSuccessfully(["feedback", "context", "--session", session.id]),
  });
  assertMatch(
    await feedback.addSuccessfully(session, createSubmission("A retry helped whenever the formatter had just run.")),
    /^Saved/,
  );
});

Deno.test("feedback anonymize", async (t) => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 1, min_duration_hours: 0 } });
  const feedback = createFeedbackFixture(sandbox);
  await t.step("fails if there is no feedback", async () => {
    assertMatch((await sandbox.run(["feedback", "anonymize"])).err, /no feedback to share/);
  });
  for (const daysAgo of [9, 2]) await (await feedback.createSession({ daysAgo })).end();
  await feedback.addSuccessfully(await feedback.createSession());
  sandbox.write(
    feedback.getPath(),
    `${feedback.readText().replaceAll("Searching", "src/payroll")}The payroll is late.`,
  );
  sandbox.write(feedback.getPath(1), "Another tool's notes on the payroll");

  const args = ["feedback", "anonymize", "--since", "7d", "--output", "share.md"];
  const { out, err } = await sandbox.run(args);
  await t.step("merges a range of days", () => {
    assertMatch(
      out,
      new RegExp(`^# Feedback for ${feedback.getDate(2)} to ${feedback.getDate()}\n[^]*2 sessions[^]*${PAIN}`),
    );
  });
  await t.step("omits text that the user typed", () => {
    assertNotMatch(out, /payroll|debrief:/);
    assertMatch(err, /^(Omitted from .*did not write\n){2}Omitted from .*1 sentence.*\nWrote exactly this/);
  });
  await t.step("prints exactly what it writes to --output", () => assertEquals(sandbox.read("share.md"), out));
  await t.step("does not overwrite --output", async () => {
    assertMatch((await sandbox.run(args)).err, /exists already/);
  });
  await t.step("excludes the days after --until", async () => {
    assertEquals((await sandbox.runJson(["feedback", "anonymize", "--until", feedback.getDate(3)])).dates, [
      feedback.getDate(9),
    ]);
  });
  await t.step("rejects --since after --until", async () => {
    assertEquals((await sandbox.run(["feedback", "anonymize", "--since", "today", "--until", "yesterday"])).code, 2);
  });
});
