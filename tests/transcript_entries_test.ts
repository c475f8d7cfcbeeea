import { assertEquals } from "@std/assert";
import { createCursor } from "../core/agent/transcript_source.ts";
import { detectAgent, readSessionMetadata } from "../core/transcripts/detection.ts";
import { claude } from "../hooks/claude/adapter.ts";
import { codex } from "../hooks/codex/adapter.ts";
import { pi } from "../hooks/pi/adapter.ts";
import { AGENTS } from "../hooks/registry.ts";

const POSIX = { ignore: Deno.build.os === "windows" };
const timestamp = "2027-01-04T10:00:00.000Z";

function withTranscript(rows, callback) {
  const path = Deno.makeTempFileSync();
  try {
    Deno.writeTextFileSync(path, rows.map((row) => `${JSON.stringify({ timestamp, ...row })}\n`).join(""));
    return callback(path);
  } finally {
    Deno.removeSync(path);
  }
}

/** Returns `select(entry)` for each entry of `kind` that `agent` finds in `rows`. */
function collectEntries(agent, rows, kind, select) {
  const values = [];
  withTranscript(rows, (path) =>
    agent.transcripts.readEntries(path, createCursor(), (entry) => {
      if (entry.kind === kind) values.push(select(entry));
    }));
  return values;
}

const collectInputs = (agent, rows) => collectEntries(agent, rows, "call", (entry) => entry.readInput());
const collectSubagents = (agent, rows) => collectEntries(agent, rows, "reply", (entry) => entry.subagent);
const collectDirectories = (agent, rows) => collectEntries(agent, rows, "working_directory", (entry) => entry.path);
const collectTitles = (agent, rows) =>
  collectEntries(agent, rows, "metadata", (entry) => entry.metadata.title).filter(Boolean);

const createClaudeRow = (type, content, fields = {}) => ({
  type,
  uuid: "row",
  sessionId: "session",
  cwd: "/project",
  message: { id: "message", content },
  ...fields,
});
const createCodexHeader = (fields = {}) => ({
  type: "session_meta",
  payload: { id: "t1", cwd: "/project", ...fields },
});
const createCodexCall = (name, input) => ({
  type: "response_item",
  payload: { type: "function_call", name, call_id: name, arguments: JSON.stringify(input) },
});
const createCodexItem = (item) => ({ type: "event_msg", payload: { type: "item_completed", item } });
const PI_HEADER = { type: "session", version: 3, id: "session", cwd: "/project" };
const createPiMessage = (role, fields) => ({ type: "message", id: "row", message: { role, ...fields } });

Deno.test("readInput normalizes the calls of Claude Code", POSIX, () => {
  const calls = [
    ["Bash", { command: 'echo "é"\nls', description: "List" }],
    ["Read", { file_path: "/other/a.ts" }],
    ["Edit", { file_path: "src/b.ts", old_string: "a", new_string: "b" }],
    ["NotebookEdit", { notebook_path: "/project/c.ipynb" }],
    ["TodoWrite", { todos: [{ content: "Test", status: "in_progress" }, { content: "Ship", status: "unknown" }] }],
    ["mcp__db__run", { command: "DROP TABLE t" }],
    ["Bash", { command: 7 }],
  ].map(([name, input]) => ({ type: "tool_use", id: name, name, input }));
  assertEquals(collectInputs(claude, [createClaudeRow("assistant", calls)]), [
    { command: 'echo "é"\nls' },
    { access: "read", paths: ["/other/a.ts"] },
    { access: "edit", paths: ["/project/src/b.ts"] },
    { access: "edit", paths: ["/project/c.ipynb"] },
    { todos: [{ text: "Test", status: "in_progress" }, { text: "Ship", status: "pending" }] },
    {},
    {},
  ]);
});

Deno.test("readInput normalizes the model's calls in Codex", POSIX, () => {
  const patch = "*** Begin Patch\n*** Add File: a.txt\n+*** Add File: no.txt\n*** Update File: /b\n*** Move to: c d\n";
  const rows = [
    createCodexHeader(),
    createCodexCall("exec_command", { cmd: "npm test" }),
    createCodexCall("shell", { command: ["rg", "two words"] }),
    createCodexCall("update_plan", { plan: [{ step: "Test", status: "completed" }] }),
    { type: "response_item", payload: { type: "custom_tool_call", name: "apply_patch", call_id: "c", input: patch } },
    { type: "response_item", payload: { type: "function_call", name: "shell", call_id: "d", arguments: '{"comm' } },
  ];
  assertEquals(collectInputs(codex, rows), [
    { command: "npm test" },
    { command: "rg 'two words'" },
    { todos: [{ text: "Test", status: "completed" }] },
    { access: "edit", paths: ["/project/a.txt", "/b", "/project/c d"] },
    {},
  ]);
});

Deno.test("readInput normalizes the completed items of Codex", POSIX, () => {
  const changes = { "/project/a": { type: "add", content: "x" }, "/project/b": { type: "update", move_path: "/c" } };
  const rows = [
    createCodexHeader(),
    createCodexItem({ type: "CommandExecution", id: "1", command: ["/bin/bash", "-lc", "ls && pwd"] }),
    createCodexItem({ type: "FileChange", id: "2", changes }),
  ];
  assertEquals(collectInputs(codex, rows), [
    { command: "ls && pwd" },
    { access: "edit", paths: ["/project/a", "/project/b", "/c"] },
  ]);
});

Deno.test("readInput normalizes the calls of Pi, nested ones included", POSIX, () => {
  const content = [["bash", { command: "ls" }], ["read", { path: "@a.ts" }], ["grep", { path: "src" }]]
    .map(([name, input]) => ({ type: "toolCall", id: name, name, arguments: input }));
  const nestedCalls = { calls: [{ id: "inner", name: "write", arguments: { path: "b.ts", content: "x" } }] };
  const rows = [PI_HEADER, createPiMessage("assistant", { content }), createPiMessage("toolResult", { nestedCalls })];
  assertEquals(collectInputs(pi, rows), [
    { command: "ls" },
    { access: "read", paths: ["/project/a.ts"] },
    {},
    { access: "edit", paths: ["/project/b.ts"] },
  ]);
});

Deno.test("readEntries converts Claude Code's task results to todo changes", () => {
  const rows = [
    { task: { id: "1", subject: "Test" } },
    { success: true, taskId: "1", updatedFields: ["owner"] },
    { success: true, taskId: "1", statusChange: { from: "pending", to: "completed" } },
  ].map((toolUseResult) => createClaudeRow("user", [{ type: "tool_result", tool_use_id: "a" }], { toolUseResult }));
  assertEquals(collectEntries(claude, rows, "todo_change", (entry) => entry), [
    { kind: "todo_change", todoId: "1", text: "Test" },
    { kind: "todo_change", todoId: "1", status: "completed" },
  ]);
});

Deno.test("readText returns both ends of a long reply without its middle", () => {
  const text = `Start ${"x".repeat(5000)} end?`;
  const rows = [createClaudeRow("assistant", [{ type: "text", text }])];
  const [[whole, ends]] = collectEntries(claude, rows, "assistant_text", (entry) => [
    entry.readText(),
    entry.readText(5),
  ]);
  assertEquals([whole, ends.slice(0, 5), ends.slice(-5), ends.length < 100], [text, "Start", " end?", true]);
});

Deno.test("readEntries ignores a generated title after Claude Code's custom title", () => {
  const rows = [
    { type: "ai-title", aiTitle: "Generated" },
    { type: "custom-title", customTitle: "Custom" },
    { type: "ai-title", aiTitle: "Generated again" },
  ];
  assertEquals(collectTitles(claude, rows), ["Generated", "Custom"]);
});

Deno.test("readEntries finds the session titles of Codex and Pi", () => {
  const renamed = { type: "event_msg", payload: { type: "thread_name_updated", thread_name: "Login" } };
  assertEquals(collectTitles(codex, [createCodexHeader(), renamed]), ["Login"]);
  assertEquals(collectTitles(pi, [PI_HEADER, { type: "session_info", name: "Login" }]), ["Login"]);
});

Deno.test("readSessionMetadata skips a title that precedes the first message", () => {
  const rows = [{ type: "custom-title", customTitle: "Custom" }, createClaudeRow("user", "Hello")];
  assertEquals(withTranscript(rows, (path) => readSessionMetadata(claude, path)).cwd, "/project");
});

Deno.test("readEntries names the subagent of a Claude Code reply", () => {
  const data = { type: "agent_progress", agentId: "a2", message: createClaudeRow("assistant", []) };
  const rows = [
    createClaudeRow("assistant", []),
    createClaudeRow("assistant", [], { isSidechain: true, agentId: "a1", attributionAgent: "Explore" }),
    { type: "progress", data },
  ];
  assertEquals(collectSubagents(claude, rows), [undefined, { id: "a1", name: "Explore" }, {
    id: "a2",
    name: undefined,
  }]);
});

Deno.test("readEntries names the subagent of a Codex reply", () => {
  const usageRow = { type: "token_usage_record", payload: { response_id: "r", usage: { input_tokens: 1 } } };
  const header = createCodexHeader({ thread_source: "subagent", session_id: "parent", agent_role: "explorer" });
  assertEquals(collectSubagents(codex, [header, usageRow]), [{ id: "t1", name: "explorer" }]);
  assertEquals(collectSubagents(codex, [createCodexHeader(), usageRow]), [undefined]);
});

Deno.test("readEntries attributes the usage in a Pi tool result to that tool", () => {
  const usage = { input: 1 };
  const rows = [
    PI_HEADER,
    createPiMessage("assistant", { usage }),
    createPiMessage("toolResult", { toolCallId: "c1", toolName: "subagent", usage }),
  ];
  assertEquals(collectSubagents(pi, rows), [undefined, { id: "c1", name: "subagent" }]);
});

Deno.test("readEntries reports the working directory each time it changes", () => {
  const paths = ["/project", "/project", "/project/web", "/project"];
  const expected = ["/project", "/project/web", "/project"];
  assertEquals(collectDirectories(claude, paths.map((cwd) => createClaudeRow("user", "Hello", { cwd }))), expected);
  const turns = paths.map((cwd) => ({ type: "turn_context", payload: { cwd } }));
  assertEquals(collectDirectories(codex, [createCodexHeader(), ...turns]), expected);
  assertEquals(collectDirectories(pi, [PI_HEADER]), ["/project"]);
});

Deno.test("detectAgent identifies each agent by its first row", () => {
  const firstRows = [createClaudeRow("user", "Hello"), createCodexHeader(), PI_HEADER];
  const names = firstRows.map((row) => withTranscript([row], (path) => detectAgent(AGENTS, path).name));
  assertEquals(names, ["claude", "codex", "pi"]);
});
