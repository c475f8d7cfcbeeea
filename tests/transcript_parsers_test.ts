import { assertEquals, assertNotMatch } from "@std/assert";
import { DENIAL_PREFIX } from "../core/agent/entry.ts";
import { createCursor } from "../core/agent/transcript_source.ts";
import { claude } from "../hooks/claude/adapter.ts";
import { codex } from "../hooks/codex/adapter.ts";
import { pi } from "../hooks/pi/adapter.ts";
import { POSIX } from "./support/sandbox.ts";
import { claudeRows, codexRows, formatRows, piRows, START } from "./support/transcript_rows.ts";

const { createPrompt, createReply } = claudeRows;
const { createHeader, createEvent, createTurn } = codexRows;

/** Appends `rows` one by one, with a stored cursor between reads, and returns `select(entry)` for each of `kind`. */
function collectEntries(agent, rows, kind, select, timing = {}) {
  const path = Deno.makeTempFileSync();
  const values = [];
  let storedCursor = JSON.stringify(createCursor());
  try {
    for (const line of formatRows(rows, timing).split(/(?<=\n)/)) {
      Deno.writeTextFileSync(path, line, { append: true });
      const cursor = JSON.parse(storedCursor);
      agent.transcripts.readEntries(path, cursor, (entry) => void (entry.kind === kind && values.push(select(entry))));
      storedCursor = JSON.stringify(cursor);
      assertNotMatch(storedCursor, /typed/);
    }
  } finally {
    Deno.removeSync(path);
  }
  return values;
}

const collectPrompts = (agent, rows, timing?) => collectEntries(agent, rows, "prompt", ({ text }) => text, timing);
const collectOutcomes = (agent, rows) => collectEntries(agent, rows, "result", ({ outcome }) => outcome);
const createToolResult = (content, fields = {}) => ({ type: "tool_result", tool_use_id: "call", content, ...fields });
const createQueueRow = (operation, content?) => ({ type: "queue-operation", operation, content });

Deno.test("claude: responses with one message id get distinct ids, and the rows of one response do not", () => {
  const rows = [
    createPrompt("1", "first"),
    createReply("a", { input: 10 }),
    createPrompt("2", [createToolResult("")]),
    createReply("b", { input: 10 }),
    createPrompt("3", [createToolResult("")]),
    createReply("c", { input: 20 }),
    createPrompt("4", "second"),
    createReply("d", { input: 20 }),
    { ...createReply("e"), requestId: "request-1" },
    { ...createReply("f"), requestId: "request-2" },
  ];
  const ids = collectEntries(claude, rows, "reply", ({ id }) => id);
  assertEquals(ids.map((id) => ids.indexOf(id)), [0, 0, 2, 3, 4, 5]);
});

Deno.test("claude: a reply has its billing fields, and an advisor iteration is a reply of its own", () => {
  const iterations = [{ type: "message", input_tokens: 5 }, {
    type: "advisor_message",
    model: "advisor",
    input_tokens: 7,
  }];
  const usage = { speed: "fast", inference_geo: "us", server_tool_use: { web_search_requests: 2 }, iterations };
  const select = (
    { model, tokens, tier, region, webSearchCount },
  ) => [model, tokens.input, tier, region, webSearchCount];
  assertEquals(collectEntries(claude, [createReply("a", { input: 5, usage })], "reply", select), [
    ["claude-sonnet-4-6", 5, "fast", "us", 2],
    ["advisor", 7, undefined, "us", undefined],
  ]);
});

Deno.test("claude: the output count is partial until a row has a stop reason or a higher count", () => {
  const rows = [[1, null], [1, null], [90, null], [90, "end_turn"]].map(([output, stop_reason], index) =>
    createReply(`${index}`, { output, stop_reason })
  );
  assertEquals(collectEntries(claude, rows, "reply", (entry) => entry.isOutputPartial), [true, true, false, false]);
});

Deno.test("claude: text beside a tool result is a prompt, unless the client generated it", () => {
  const rows = ["typed", "Tool loaded.", "<system-reminder>note</system-reminder>"].map((text) =>
    createPrompt(text, [createToolResult("output"), { type: "text", text }])
  );
  assertEquals(collectPrompts(claude, rows), ["typed"]);
});

Deno.test("claude: each queued message that reached the model is one prompt", () => {
  const rows = [
    createQueueRow("enqueue", "typed before an exit"),
    createPrompt("1", "typed first"),
    createQueueRow("enqueue", "typed and taken back"),
    createQueueRow("popAll", "typed and taken back"),
    createQueueRow("enqueue", "typed in a turn"),
    createQueueRow("enqueue", "<task-notification>done</task-notification>"),
    createQueueRow("enqueue", "typed for the next turn"),
    createQueueRow("remove"),
    createQueueRow("remove"),
    createReply("a"),
    createQueueRow("dequeue"),
    createPrompt("2", "typed for the next turn"),
    createQueueRow("enqueue", "typed with an attachment"),
    createQueueRow("remove", "typed with an attachment"),
    { type: "attachment", attachment: { type: "queued_command", prompt: "typed with an attachment" } },
    createReply("b"),
  ];
  assertEquals(collectPrompts(claude, rows), [
    "typed first",
    "typed in a turn",
    "typed for the next turn",
    "typed with an attachment",
  ]);
});

Deno.test("claude: a call that a hook or permission rule stopped is denied", () => {
  const createError = (text, fields?) => createPrompt("1", [createToolResult(text, { is_error: true })], fields);
  const rows = [
    createError("No.", { toolDenialKind: "permission-rule" }),
    createError("PreToolUse:Bash hook error: Use pnpm."),
    createError("Permission to use Bash with command npm install has been denied."),
    createError("Exit code 1\nsh: permission denied"),
  ];
  assertEquals(collectOutcomes(claude, rows), ["denied", "denied", "denied", "permission"]);
});

Deno.test("claude: a result that names a file without a patch changes no file", () => {
  const results = [{ filePath: "/a.ts", operation: "hover" }, {
    filePath: "/b.ts",
    structuredPatch: [{ lines: ["+x"] }],
  }];
  const rows = results.map((toolUseResult) => createPrompt("1", [createToolResult("")], { toolUseResult }));
  assertEquals(collectEntries(claude, rows, "file", ({ path }) => path), ["/b.ts"]);
});

Deno.test("pi: only an error that starts with the denial prefix is denied", () => {
  const rows = [`${DENIAL_PREFIX}Use pnpm.`, `found ${DENIAL_PREFIX}`].map((content) => ({
    type: "message",
    message: { role: "toolResult", isError: true, content },
  }));
  assertEquals(collectOutcomes(pi, [piRows.createHeader("s1"), ...rows]), ["denied", "other"]);
});

Deno.test("codex: a denied call has its input, in code mode too", () => {
  const message = `Command blocked by PreToolUse hook: ${DENIAL_PREFIX}Use pnpm.. Command: npm install`;
  const scriptOutput = [{ text: "Script failed\nWall time 0.1 seconds\nOutput:\n" }, {
    text: `Script error:\n${message}`,
  }];
  const rows = [
    { type: "function_call", name: "exec_command", call_id: "1", arguments: '{"cmd":"npm install"}' },
    { type: "function_call_output", call_id: "1", output: message },
    { type: "custom_tool_call", name: "exec", call_id: "2" },
    { type: "custom_tool_call_output", call_id: "2", output: scriptOutput },
  ].map((payload) => ({ type: "response_item", payload }));
  assertEquals(collectOutcomes(codex, rows), ["denied", "denied"]);
  assertEquals(collectEntries(codex, rows, "call", (entry) => entry.readInput().command), [
    "npm install",
    "npm install",
  ]);
});

Deno.test("codex: a reply has the tier that was applied last", () => {
  const rows = ["priority", undefined, "flex", "default"].flatMap((service_tier) => [
    createEvent("thread_settings_applied", { thread_settings: { service_tier } }),
    ...createTurn("turn", "add a cart", 1),
  ]);
  assertEquals(collectEntries(codex, rows, "reply", ({ tier }) => tier), ["priority", undefined, "flex", undefined]);
});

Deno.test("codex: a prompt is the text after the editor's context", () => {
  const texts = ["# Context from my IDE setup:\n\n## My request for Codex:\nuse pnpm\n", "# Title\nuse pnpm"];
  assertEquals(collectPrompts(codex, texts.flatMap((text) => createTurn("turn", text, 1))), ["use pnpm", texts[1]]);
});

Deno.test("codex: file URLs are decoded", POSIX, () => {
  const item = {
    type: "CommandExecution",
    cwd: "file:///my%20caf%C3%A9",
    parsed_cmd: [{ type: "read", path: "100%25.md" }],
    changes: { "file:///a%23b.ts": { type: "add" } },
  };
  const rows = [createHeader("s1", { cwd: item.cwd }), createEvent("item_completed", { item })];
  assertEquals(collectEntries(codex, rows, "file", ({ path }) => path), ["/my café/100%25.md", "/a#b.ts"]);
  assertEquals(collectEntries(codex, rows, "metadata", ({ metadata }) => metadata.cwd), ["/my café"]);
});

Deno.test("codex: turn ids end a fork's copied rows, whatever the pauses", () => {
  const createId = (at) => at.toString(16).padStart(12, "0").replace(/^(.{8})(.{4})/, "$1-$2-7000-8000-000000000000");
  const [firstRow, ...copiedRows] = createTurn(createId(START - 9000), "copied", 1);
  const rows = [
    createHeader(createId(START), { forked_from_id: "parent" }),
    firstRow,
    ...copiedRows.map((row) => ({ ...row, delayMs: 3000 })),
    ...createTurn(createId(START + 9010), "new", 1),
  ];
  assertEquals(collectPrompts(codex, rows, { intervalMs: 1 }), ["new"]);
});

Deno.test("codex: without ordered turn ids, a pause ends a fork's copied rows", () => {
  const [firstRow, ...newRows] = createTurn("3", "new", 1);
  const copiedRows = ["1", "2"].flatMap((turnId) => createTurn(turnId, "copied", 1));
  const rows = [
    createHeader("s1", { forked_from_id: "parent" }),
    ...copiedRows,
    { ...firstRow, delayMs: 1500 },
    ...newRows,
  ];
  assertEquals(collectPrompts(codex, rows, { intervalMs: 400 }), ["new"]);
});

Deno.test("codex: an imported session counts only the turns after the import", () => {
  const rows = [
    createHeader("s1"),
    ...createTurn("external-import-turn-1", "imported", 0),
    ...createTurn("turn", "new", 1),
  ];
  assertEquals(collectPrompts(codex, rows), ["new"]);
});

Deno.test("codex: a machine-started thread has its parent's id and no prompt", () => {
  const headers = [
    { thread_source: "guardian_review", session_id: "parent" },
    { source: { subagent: "review" }, session_id: "child", parent_thread_id: "parent" },
    { source: { internal: "guardian" }, parent_thread_id: "parent" },
  ];
  for (const header of headers) {
    const rows = [createHeader("child", header), ...createTurn("turn", "assess", 1)];
    assertEquals(collectPrompts(codex, rows), []);
    assertEquals(collectEntries(codex, rows, "metadata", ({ metadata }) => [metadata.id, metadata.threadId]), [[
      "parent",
      "child",
    ]]);
  }
});
