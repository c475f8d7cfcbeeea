import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { DENIAL_PREFIX } from "../../core/agent/entry.ts";
import { createCursor } from "../../core/agent/transcript_source.ts";
import { readMessages } from "./source.ts";
import { listMessageEntries } from "./transcript.ts";
import { extractUserText } from "./user_text.ts";

const NOW = 1_000_000;
const HEADER = { id: "ses_1", directory: "/work", version: "", isAttended: true, createdAt: 0, modifiedAt: 0 };

const createSession = (messages) => ({ header: { ...HEADER, messageCount: messages.length }, title: "", messages });
const createMessage = (index, info, parts) => ({
  id: `msg_${index}`,
  threadId: "ses_1",
  createdAt: index,
  info,
  parts,
});
const createReply = (index, parts, { isCompleted = true } = {}) =>
  createMessage(index, { role: "assistant", time: { completed: isCompleted ? index + 1 : undefined } }, parts);
const TEXT_PARTS = [{ type: "text", text: "Hello" }];

function parseTool(tool, state) {
  const reply = createReply(1, [{ type: "tool", tool, callID: "call_1", state: { status: "completed", ...state } }]);
  return listMessageEntries(createSession([reply]), reply, { isRunning: false });
}

function readConversation(messages, cursor, now = NOW) {
  const ids: string[] = [];
  readMessages(createSession(messages), cursor, (entry) => {
    if (entry.kind === "prompt" || entry.kind === "assistant_text") ids.push(entry.id);
  }, now);
  return ids;
}

Deno.test("listMessageEntries() classifies each outcome of a tool call", () => {
  const rejection = "The user rejected permission to use this specific tool call";
  const cases = [
    ["ok", { metadata: { exit: 0 } }],
    ["exit_code", { metadata: { exit: 3 } }],
    ["command_not_found", { metadata: { exit: 127 } }],
    ["timeout", { metadata: { exit: null }, output: "terminated command after exceeding timeout 5 ms" }],
    ["interrupted", { metadata: { exit: null }, output: "User aborted the command" }],
    ["interrupted", { status: "error", error: "Tool execution aborted" }],
    ["denied", { status: "error", error: `${DENIAL_PREFIX}Use pnpm.` }],
    ["denied", { status: "error", error: "The user has specified a rule which prevents you from using this" }],
    ["rejected", { status: "error", error: `${rejection}.` }],
    ["rejected", { status: "error", error: `${rejection} with the following feedback: Use pnpm.` }, "Use pnpm."],
    [undefined, { status: "running" }],
  ];
  for (const [outcome, state, reason] of cases) {
    const result = parseTool("bash", state).find(({ kind }) => kind === "result");
    assertEquals([result?.outcome, result?.reason?.text], [outcome, reason]);
  }
});

Deno.test("listMessageEntries() counts the lines that each file tool changed", () => {
  const input = { filePath: "a.ts", content: "one\ntwo" };
  const files = [{ filePath: "/work/b.ts", type: "delete", deletions: 4 }, { filePath: "c", movePath: "/work/d.ts" }];
  const entries = [
    parseTool("write", { input, metadata: { exists: false } }),
    parseTool("edit", { input, metadata: { filediff: { additions: 3, deletions: 1 } } }),
    parseTool("edit", { input, status: "error", error: "Could not find oldString" }),
    parseTool("apply_patch", { metadata: { files } }),
  ].flat().filter(({ kind }) => kind === "file");
  assertEquals(entries.map(({ path, action, added, removed }) => [path.slice(-4), action, added, removed]), [
    ["a.ts", "created", 2, 0],
    ["a.ts", "changed", 3, 1],
    ["b.ts", "deleted", 0, 4],
    ["d.ts", "changed", 0, 0],
  ]);
});

Deno.test("extractUserText() omits what OpenCode, a command or a skill generated", () => {
  const parts = [
    { type: "text", text: "Continue", synthetic: true },
    { type: "text", text: "Always review", metadata: { command: "review" } },
    { type: "text", text: "Never stop\n\nBase directory for this skill: /skills/a" },
    { type: "compaction" },
  ];
  assertEquals(extractUserText(parts), undefined);
  assertEquals(extractUserText([...parts, { type: "text", text: '"a" or "b"' }]), '"a" or "b"');
});

Deno.test("extractUserText() reverses the quoting of `opencode run`", async () => {
  await fc.assert(
    fc.property(fc.string(), fc.string(), (first, second) => {
      const text = `${first} ${second}`;
      assertEquals(extractUserText([{ type: "text", text: `"${text.replaceAll('"', '\\"')}"` }]), text);
    }),
    { seed: 1 },
  );
});

Deno.test("readMessages() visits each text once, whenever it reads a growing session", async () => {
  const steps = fc.array(fc.record({ isPrompt: fc.boolean(), readsWhileRunning: fc.boolean() }), { maxLength: 9 });
  await fc.assert(
    fc.property(steps, (steps) => {
      const [cursor, messages, ids] = [createCursor(), [], []];
      for (const [index, { isPrompt, readsWhileRunning }] of steps.entries()) {
        const running = isPrompt
          ? createMessage(index, { role: "user" }, [])
          : createReply(index, TEXT_PARTS, { isCompleted: false });
        if (readsWhileRunning) ids.push(...readConversation([...messages, running], cursor, index));
        messages.push(isPrompt ? { ...running, parts: TEXT_PARTS } : createReply(index, TEXT_PARTS));
      }
      ids.push(...readConversation(messages, cursor));
      assertEquals(ids, messages.map(({ id }) => id));
    }),
    { seed: 1 },
  );
});

Deno.test("readMessages() continues after a reply that a killed process left incomplete", () => {
  const messages = [createReply(1, TEXT_PARTS, { isCompleted: false }), createReply(2, TEXT_PARTS)];
  assertEquals(readConversation(messages, createCursor()), ["msg_1", "msg_2"]);
});
