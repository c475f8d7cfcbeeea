// Synthetic sessions in each agent's format, with prompts, shell calls and file reads.
import { join } from "@std/path";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { ROOT } from "../provide.ts";

export const CORPUS_AGENTS = ["claude", "pi", "codex"] as const;
export type CorpusAgent = typeof CORPUS_AGENTS[number];

const PROMPTS = [
  "Add a flag for the output directory, and update the help.",
  "That still fails on the second run. Look at the lock again.",
  "Good. Now write the tests for it.",
  "Why does the parser read the file twice?",
];
const FINAL_REPLY = "That is done, and the tests pass.";
const TURN_COUNT = 12;
const CODE_LENGTH = 9000;

interface ToolCall {
  id: string;
  /** A shell call has a command line, and any other call reads `path`. */
  command?: string;
  path: string;
  thinking: string;
  output: string;
}

interface Turn {
  n: number;
  prompt: string;
  calls: ToolCall[];
  createTimestamp(): string;
}

function createTurn(n: number, code: string, callCount: number): Turn {
  const calls = Array.from({ length: callCount }, (_, index) => {
    const path = `/project/src/file${index}.ts`;
    const commands = [
      `cd /project && npm test -- --filter 'case ${n}' 2>&1 | tail -${20 + index}`,
      `grep -rn "function parse${n}" ${path} | head -20`,
      `git add ${path} && git commit -m "$(cat <<'EOF'\nFix case ${n}\n\nThe lock was released twice.\nEOF\n)"`,
      "git status --short",
    ];
    const command = index % 2 ? commands[(index >> 1) % commands.length] : undefined;
    const output = code.slice(0, index % 3 ? 600 : undefined);
    return { id: `toolu_${n}x${index}`, command, path, thinking: code.slice(0, 900), output };
  });
  let rowCount = 0;
  const createTimestamp = (): string => new Date(Date.UTC(2026, 0) + n * 120_000 + ++rowCount * 2000).toISOString();
  return { n, prompt: PROMPTS[n % PROMPTS.length] ?? "", calls, createTimestamp };
}

/** Claude Code writes one row for each block of a reply, and stores each tool result twice. */
function createClaudeRows({ n, prompt, calls, createTimestamp }: Turn): object[] {
  const createReply = (id: string, block: object): object => {
    const cache_creation = { ephemeral_5m_input_tokens: 900, ephemeral_1h_input_tokens: 0 };
    const cache = { cache_creation_input_tokens: 900, cache_read_input_tokens: 40_000 + n, cache_creation };
    const usage = { input_tokens: 8, ...cache, output_tokens: 300, service_tier: "standard" };
    const message = { model: "claude-sonnet-4-5", id: `msg_${id}`, role: "assistant", content: [block], usage };
    return { type: "assistant", message, requestId: `req_${id}` };
  };
  return [
    { type: "user", message: { role: "user", content: prompt } },
    ...calls.flatMap(({ id, command, path, thinking, output: content }) => [
      createReply(id, { type: "thinking", thinking }),
      createReply(id, {
        type: "tool_use",
        id,
        ...command ? { name: "Bash", input: { command } } : { name: "Read", input: { file_path: path } },
      }),
      {
        type: "user",
        message: { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
        toolUseResult: command ? { stdout: content, stderr: "" } : { type: "text", file: { filePath: path, content } },
      },
    ]),
    createReply(`${n}`, { type: "text", text: FINAL_REPLY }),
  ].map((fields) => ({
    parentUuid: crypto.randomUUID(),
    isSidechain: false,
    userType: "external",
    cwd: "/project",
    sessionId: "00000000-0000-4000-8000-000000000000",
    version: "2.1.358",
    gitBranch: "main",
    ...fields,
    uuid: crypto.randomUUID(),
    timestamp: createTimestamp(),
  }));
}

function createPiRows({ n, prompt, calls, createTimestamp }: Turn): object[] {
  const usage = { input: 8, output: 300, cacheRead: 40_000 + n, cacheWrite: 900, cost: { total: 0.019899 } };
  const reply = { role: "assistant", provider: "anthropic", model: "claude-sonnet-4-5", usage };
  const messages = [
    { role: "user", content: [{ type: "text", text: prompt }] },
    ...calls.flatMap(({ id, command, path, thinking, output: text }) => {
      const call = command ? { name: "bash", arguments: { command } } : { name: "read", arguments: { path } };
      return [
        { ...reply, content: [{ type: "thinking", thinking }, { type: "toolCall", id, ...call }] },
        { role: "toolResult", toolCallId: id, toolName: call.name, content: [{ type: "text", text }], isError: false },
      ];
    }),
    { ...reply, content: [{ type: "text", text: FINAL_REPLY }] },
  ];
  return [
    ...n ? [] : [{ type: "session", id: "session", cwd: "/project" }],
    ...messages.map((message, index) => ({ type: "message", id: `${n}x${index}`, message })),
  ].map((row) => ({ ...row, timestamp: createTimestamp() }));
}

/** Codex reads files through the shell, and stores each output twice. */
function createCodexRows({ n, prompt, calls, createTimestamp }: Turn): object[] {
  const usage = { input_tokens: 40_908, cached_input_tokens: 40_000, output_tokens: 300, total_tokens: 41_208 };
  const rows = [
    ...n ? [] : [["session_meta", { id: "session", cwd: "/project", originator: "codex-tui", source: "cli" }]],
    ["turn_context", { cwd: "/project", model: "gpt-5.5" }],
    ["event_msg", { type: "user_message", message: prompt }],
    ...calls.flatMap(({ id: call_id, path, command: cmd = `sed -n '1,180p' ${path}`, thinking, output }, index) => {
      const total = Object.entries(usage).map(([key, count]) => [key, count * (n * calls.length + index + 1)]);
      const info = { total_token_usage: Object.fromEntries(total), last_token_usage: usage };
      const end = { call_id, command: ["/bin/bash", "-lc", cmd], aggregated_output: output, exit_code: 0 };
      return [
        ["response_item", { type: "reasoning", encrypted_content: thinking }],
        ["response_item", { type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd }), call_id }],
        ["event_msg", { type: "token_count", info }],
        ["event_msg", { type: "exec_command_end", ...end }],
        ["response_item", { type: "function_call_output", call_id, output }],
      ];
    }),
    ["event_msg", { type: "agent_message", message: FINAL_REPLY }],
  ];
  return rows.map(([type, payload]) => ({ timestamp: createTimestamp(), type, payload }));
}

const ROW_CREATORS = { claude: createClaudeRows, pi: createPiRows, codex: createCodexRows };

/** Generates the lines of turn `n`, whose tool outputs are prefixes of `code`. */
export function generateTurn(n: number, code: string, callCount = 9, agent: CorpusAgent = "claude"): string {
  return ROW_CREATORS[agent](createTurn(n, code, callCount)).map((row) => `${JSON.stringify(row)}\n`).join("");
}

/** Generates a session whose tool outputs are this project's source. */
export function generateSession(agent: CorpusAgent): string {
  const paths = listFilesRecursively(join(ROOT, "core"), ".ts").sort();
  const code = paths.map((path) => Deno.readTextFileSync(path)).join("");
  return Array.from(
    { length: TURN_COUNT },
    (_, n) => generateTurn(n, code.slice(n * CODE_LENGTH, (n + 1) * CODE_LENGTH), undefined, agent),
  ).join("");
}
