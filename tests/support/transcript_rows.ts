// Minimal transcript rows of each agent. `formatRows` adds their timestamps.

export const START = Date.UTC(2026, 9, 14, 9);

/** Returns JSONL text. The rows are `intervalMs` apart from `start`, and a row's `delayMs` replaces that interval. */
export function formatRows(rows, { start = START, intervalMs = 2000 } = {}) {
  let at = start - intervalMs;
  return rows.map(({ delayMs = intervalMs, ...row }) =>
    JSON.stringify({ timestamp: new Date(at += delayMs).toISOString(), ...row }) + "\n"
  ).join("");
}

export const claudeRows = {
  createPrompt: (id: string, content: unknown, fields = {}) => ({
    type: "user",
    uuid: `prompt-${id}`,
    cwd: "/project",
    message: { role: "user", content },
    ...fields,
  }),
  /** The reply has a gateway's constant message id, and no request id. */
  createReply: (id: string, { input = 1, output = 1, usage = {}, ...message } = {}) => ({
    type: "assistant",
    uuid: `reply-${id}`,
    cwd: "/project",
    message: {
      id: "msg_gateway",
      model: "claude-sonnet-4-6",
      content: [{ type: "text", text: "Done." }],
      stop_reason: "end_turn",
      usage: { input_tokens: input, output_tokens: output, ...usage },
      ...message,
    },
  }),
};

const createCodexEvent = (type: string, fields = {}) => ({ type: "event_msg", payload: { type, ...fields } });

export const codexRows = {
  createHeader: (id: string, fields = {}) => ({ type: "session_meta", payload: { id, cwd: "/project", ...fields } }),
  createEvent: createCodexEvent,
  createTurn: (turnId: string, message: string, input: number) => [
    createCodexEvent("task_started", { turn_id: turnId }),
    createCodexEvent("user_message", { message }),
    createCodexEvent("agent_message", { message: "Done." }),
    { type: "token_usage_record", payload: { response_id: turnId, model: "gpt-5.5", usage: { input_tokens: input } } },
  ],
};

export const piRows = {
  createHeader: (id: string) => ({ type: "session", version: 3, id, cwd: "/project" }),
  createTurn: (id: string, content: string, input: number) => [
    { type: "message", id: `${id}-user`, message: { role: "user", content } },
    { type: "message", id: `${id}-assistant`, message: { role: "assistant", model: "large", usage: { input } } },
  ],
};
