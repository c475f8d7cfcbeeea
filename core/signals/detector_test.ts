import { assert, assertEquals, assertNotMatch, assertStringIncludes, assertThrows } from "@std/assert";
import { join } from "@std/path";
import * as fc from "fast-check";
import * as v from "valibot";
import type { TranscriptEntry } from "../agent/entry.ts";
import { loadCues, NO_CUSTOM_CUES } from "./custom_cues.ts";
import { ConversationState, createConversationState } from "./conversation_state.ts";
import { createSignalDetector, type ScoredTurn } from "./detector.ts";
import { listFrictionCauses } from "./friction.ts";
import { isConfidentRuleOrCorrection, type Signal } from "./signal.ts";

const createPrompt = (text: string): TranscriptEntry => ({ kind: "prompt", id: "prompt", at: 1, text });
const createReply = (text: string): TranscriptEntry => ({
  kind: "assistant_text",
  id: "reply",
  at: 1,
  readText: () => text,
});
const INTERRUPTION: TranscriptEntry = { kind: "interruption", id: "interruption", at: 1 };
const createRejection = (text?: string): TranscriptEntry => ({
  kind: "result",
  id: "call",
  at: 1,
  outcome: "rejected",
  readOutput: () => "",
  reason: text ? { id: "reason", text } : undefined,
});
const FIRST_EXCHANGE = [createPrompt("Set up the project"), createReply("Here is the layout.")];

function getLastSignal(entries: TranscriptEntry[], cues = NO_CUSTOM_CUES): Signal | undefined {
  return entries.map(createSignalDetector(createConversationState(), cues).processEntry).at(-1);
}

/** Returns the kind of the last entry's signal, unless its confidence is low. */
function getLastKind(entries: TranscriptEntry[], cues = NO_CUSTOM_CUES): string | undefined {
  const signal = getLastSignal(entries, cues);
  return signal?.confidence === "low" ? undefined : signal?.kind;
}

function getFrictionCauses(entries: TranscriptEntry[]): string[] {
  const state = createConversationState();
  entries.forEach(createSignalDetector(state, NO_CUSTOM_CUES).processEntry);
  return listFrictionCauses(state);
}

const EXPLICIT_PROMPTS = {
  rule: [
    "never commit to main",
    "Please always run the linter first",
    "From now on, write dates as ISO 8601",
    "Do not ever force-push",
    "以后不要直接提交到 main",
    "今後は pnpm を使ってください",
    "Nunca hagas commit en main",
    "Verwende immer pnpm",
  ],
  correction: [
    "No, don't use npm, use pnpm",
    "that's wrong, revert it",
    "I told you to keep the header",
    "That is not what I asked for",
    "It still doesn’t work",
    "[Image #1] you broke the sidebar",
    "不对，用 pnpm",
    "違います、pnpm を使って",
    "No, eso está mal",
    "Nein, das ist falsch",
  ],
  praise: ["Perfect, thanks", "完美", "完璧です", "Buen trabajo", "Gut gemacht!"],
};

Deno.test("processEntry() detects explicit cues in five languages", () => {
  for (const [kind, texts] of Object.entries(EXPLICIT_PROMPTS)) {
    for (const text of texts) {
      for (const before of [[], FIRST_EXCHANGE]) assertEquals(getLastKind([...before, createPrompt(text)]), kind, text);
      assertEquals(getLastSignal([createPrompt(text)])?.quote, text);
    }
  }
});

Deno.test("processEntry() returns a high-confidence rule for remember:", () => {
  for (
    const text of ["remember: tabs", "REMEMBER: ok?", "Remember: x = f();", "记住：用 pnpm", "Thanks. Remember: tabs"]
  ) {
    const signal = getLastSignal([createPrompt(text)]);
    assertEquals([signal?.kind, signal?.confidence], ["rule", "high"], text);
  }
});

Deno.test("processEntry() ignores cue words in neutral prompts", () => {
  for (
    const text of [
      "no worries",
      "never mind",
      "No problem, carry on",
      "Don't worry about the docs",
      "I have never seen this library",
      "Add a retry if the upload still fails",
      "Add a flag for color output. Don't touch the parser.",
      'Print "that is wrong" for a bad guess',
      "对不对？",
      "No te preocupes",
      "Kein Problem",
    ]
  ) assertEquals(getLastKind([...FIRST_EXCHANGE, createPrompt(text)]), undefined, text);
});

Deno.test("processEntry() ignores a no that answers a question", () => {
  assertEquals(
    getLastSignal([...FIRST_EXCHANGE, createReply("Shall I add a changelog?"), createPrompt("no")]),
    undefined,
  );
  assertEquals(getLastKind([...FIRST_EXCHANGE, createPrompt("no, the other directory")]), "correction");
});

Deno.test("processEntry() ignores pasted plans, code, logs and quotations", () => {
  for (
    const text of [
      "Do this:\n\n# Plan\nNever store sessions in memory.",
      "Explain:\n```\nalways retry\nthat's wrong\n```",
      "Explain:\nError: this is wrong\n12:00:01 still failing",
      "Thoughts?\n> You forgot the index. Always add one.",
    ]
  ) assertEquals(getLastSignal([...FIRST_EXCHANGE, createPrompt(text)]), undefined, text);
  assertEquals(
    getLastKind([...FIRST_EXCHANGE, createPrompt(`${"ERROR no route\n".repeat(500)}It still fails.`)]),
    "correction",
  );
});

Deno.test("processEntry() uses the context of a weak cue", () => {
  const weakCue = createPrompt("Put it in the footer instead");
  const failure = createPrompt("The export button is broken on small screens");
  assertEquals(getLastKind([weakCue]), undefined);
  assertEquals(getLastKind([...FIRST_EXCHANGE, INTERRUPTION, weakCue]), "correction");
  assertEquals(getLastKind([failure]), undefined);
  assertEquals(getLastKind([...FIRST_EXCHANGE, createReply("Fixed."), failure]), "correction");
  assertEquals(getLastSignal([failure, createReply("Have a look."), failure])?.category, "repeat");
});

Deno.test("processEntry() returns a rejection reason under its row id", () => {
  const signal = getLastSignal([createRejection("use the staging database")]);
  assert(signal && isConfidentRuleOrCorrection(signal));
  assertEquals([signal.id, signal.category], ["reason", "rejection"]);
});

Deno.test("processEntry() quotes the sentences around the cue in a long prompt", () => {
  const filler = "The report has a table of totals for each month. ".repeat(10);
  assertStringIncludes(
    getLastSignal([createPrompt(`${filler}Do not\nalways retry.`)])?.quote ?? "",
    "Do not\nalways retry.",
  );
  assertEquals(getLastSignal([createPrompt(`remember: ${"a".repeat(5 << 20)}`)])?.quote, "remember:…");
  const key = ["-----BEGIN", "PRIVATE KEY-----\n"].join(" ") + `${"A".repeat(64)}\n`.repeat(20);
  assertEquals(getLastSignal([createPrompt(`Never use this key:\n${key}`)])?.quote, "Never use this key:…");
});

Deno.test("processEntry() truncates a quote at a word boundary", async () => {
  const word = fc.constantFrom("table", "not", "😀😀", `tok_${"x".repeat(60)}`, "done.", "row\nnext", "list:");
  const words = fc.array(word, { maxLength: 150, size: "max" }).map((list) => list.join(" "));
  await fc.assert(
    fc.property(words, words, (before, after) => {
      const text = `${before}\nremember: ${after}`;
      const quote = getLastSignal([createPrompt(text)])?.quote.replace(/^…|…$/g, "") ?? "";
      assert(quote.length <= 400 && text.includes(quote));
      const wholeWords = new Set(["", ...text.split(/\s/)]);
      assert(quote.split(/\s/).every((part) => wholeWords.has(part)));
    }),
    { seed: 1 },
  );
});

function getLastTurn(entries: TranscriptEntry[]): ScoredTurn {
  const turns: ScoredTurn[] = [];
  const detector = createSignalDetector(createConversationState(), NO_CUSTOM_CUES, { onTurn: (t) => turns.push(t) });
  entries.forEach(detector.processEntry);
  return turns[turns.length - 1];
}

const CUELESS_CORRECTION = "the dropdown covers the button";
const CONCESSION = "You're right, sorry. Let me fix it.";

Deno.test("processEntry() detects a correction without a cue from a concession in the reply", () => {
  const turn = [...FIRST_EXCHANGE, createPrompt(CUELESS_CORRECTION)];
  assertEquals(getLastKind(turn), undefined);
  assertEquals(getLastKind([...turn, createReply("Sure, here it is.")]), undefined);
  const signal = getLastSignal([...turn, createReply(CONCESSION)]);
  assertEquals([signal?.id, signal?.kind, signal?.quote], ["prompt", "correction", CUELESS_CORRECTION]);
  assertEquals(getLastTurn([...turn, createReply(CONCESSION)]).signal, signal);
});

Deno.test("processEntry() uses only the first message of a reply", () => {
  const turn = [...FIRST_EXCHANGE, createPrompt(CUELESS_CORRECTION)];
  assertEquals(getLastTurn([...turn, createReply("Reading."), createReply(CONCESSION)]), getLastTurn(turn));
});

Deno.test("onTurn scores pasted logs and review bot comments below typed requests", () => {
  const getScore = (text: string) => getLastTurn([...FIRST_EXCHANGE, createPrompt(text)]).score;
  const requestScore = getScore("british spelling please");
  assert(getScore("That's wrong") > requestScore);
  for (
    const text of [
      "ERROR the request still fails\n    at send (http.ts:12:3)",
      "Missing null check\n\nMedium Severity\n\nThis is wrong, and the lookup still fails.",
      "_⚠️ Potential issue_ | Major\n\nNever log the token. You forgot to mask it.",
    ]
  ) assert(getScore(text) < requestScore, text);
  assert(getScore("That's wrong, it is not a potential issue") > requestScore);
});

Deno.test("createSignalDetector() gives the same results for any split of a session", async () => {
  const texts = [...Object.values(EXPLICIT_PROMPTS).flat(), "no", "the header should be blue", CUELESS_CORRECTION, ""];
  const entry = fc.oneof(
    fc.constantFrom(...texts).map(createPrompt),
    fc.constantFrom("Fixed.", "Shall I?", CONCESSION, "").map(createReply),
    fc.constantFrom(INTERRUPTION, createRejection(), createRejection("not there")),
  );
  let unquotedCount = 0;
  await fc.assert(
    fc.property(fc.array(fc.tuple(entry, fc.boolean()), { maxLength: 30, size: "max" }), (steps) => {
      const referenceState = createConversationState();
      const referenceDetector = createSignalDetector(referenceState, NO_CUSTOM_CUES);
      let state = createConversationState();
      let detector = createSignalDetector(state, NO_CUSTOM_CUES);
      for (const [entry, shouldSplit] of steps) {
        const signal = detector.processEntry(entry);
        const expected = referenceDetector.processEntry(entry);
        if (signal?.unquotedSentence) {
          unquotedCount++;
          assertEquals(signal, { ...expected, quote: "", unquotedSentence: signal.unquotedSentence });
        } else assertEquals(signal, expected);
        if (!shouldSplit) continue;
        detector.flushState();
        state = v.parse(ConversationState, JSON.parse(JSON.stringify(state)));
        detector = createSignalDetector(state, NO_CUSTOM_CUES);
      }
      detector.flushState();
      referenceDetector.flushState();
      assertEquals(state, referenceState);
    }),
    { seed: 1, numRuns: 300 },
  );
  assert(unquotedCount > 0);
});

Deno.test("createSignalDetector() stores no text in its state", () => {
  const state = createConversationState();
  [...FIRST_EXCHANGE, createPrompt(CUELESS_CORRECTION)].forEach(createSignalDetector(state, []).processEntry);
  assert(state.pendingTurn);
  assertNotMatch(JSON.stringify(state), /dropdown|button|project|layout/);
});

Deno.test("listFrictionCauses() requires at least two causes", () => {
  const correctionTurn = [createPrompt("That's wrong"), createReply("Changed.")];
  const neutralTurns = Array.from({ length: 12 }, () => [createPrompt("Next step"), createReply("Here.")]).flat();
  assertEquals(getFrictionCauses([...neutralTurns, ...correctionTurn, ...neutralTurns]), []);
  assertEquals(getFrictionCauses([...FIRST_EXCHANGE, ...correctionTurn, INTERRUPTION, createPrompt("I told you")]), [
    "2 corrections",
    "1 interruption",
  ]);
  assertEquals(
    getFrictionCauses([...FIRST_EXCHANGE, createPrompt("That's wrong"), INTERRUPTION, createPrompt("That's wrong")]),
    [],
  );
});

function loadCuesFromJson(json: string) {
  const storeDir = Deno.makeTempDirSync();
  try {
    Deno.writeTextFileSync(join(storeDir, "cues.json"), json);
    return loadCues({ storeDir });
  } finally {
    Deno.removeSync(storeDir, { recursive: true });
  }
}

Deno.test("processEntry() matches custom cues as plain phrases", () => {
  const cues = loadCuesFromJson(
    '\uFEFF// mine\r\n{"correction": ["C\'est faux", "нет.*"], "rule": ["désormais"], "ignore": ["never land"]}',
  );
  assertEquals(getLastKind([createPrompt("Non, c’est faux")], cues), "correction");
  assertEquals(getLastKind([createPrompt("Désormais, utilise pnpm")], cues), "rule");
  assertEquals(getLastKind([createPrompt("нету"), createPrompt("нету")], cues), undefined);
  assertEquals(getLastKind([createPrompt("Never land is the theme's name")], cues), undefined);
});

Deno.test("loadCues() names the invalid field", () => {
  assertThrows(() => loadCuesFromJson("[]"), Error, "cues.json: expected an object");
  assertThrows(() => loadCuesFromJson('{"rules": []}'), Error, 'got "rules"');
  assertThrows(() => loadCuesFromJson('{"rule": "x"}'), Error, '"rule" to be an array of phrases, got "x"');
  assertThrows(() => loadCuesFromJson('{"rule": ["x", " "]}'), Error, '"rule[1]"');
});
