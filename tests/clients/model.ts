// A scripted model on loopback that implements the APIs of all agents and records every request.
import { sleep } from "../support/sandbox.ts";

/** One model response. The default is the text "ok". */
export interface Step {
  text?: string;
  /** Runs a command with the agent's shell tool. */
  shell?: string;
  /** For Codex, a string `input` is the free text of a custom tool, such as a patch. */
  tool?: { name: string; input: object | string; namespace?: string };
  /** The cached token count to report, which simulates a full context window. */
  context?: number;
  /** Fields to add to the usage of a Messages API response, such as `speed`. */
  extraUsage?: object;
  delayMs?: number;
  /** Is awaited before the response is sent. */
  beforeResponse?: () => Promise<unknown>;
  status?: number;
}

export interface ModelRequest {
  /** A `side` request is outside the conversation, such as title generation or a headless call. */
  kind: "turn" | "summary" | "side";
  /** The request's body, as sent. */
  body: string;
  headers: Headers;
  at: number;
}

interface Reply extends Step {
  id: string;
  model: string;
  usage: { input: number; output: number; cache_read: number };
}

export type Model = ReturnType<typeof startScriptedModel>;

export function startScriptedModel() {
  const runId = crypto.randomUUID().slice(0, 8);
  const model = {
    url: "",
    requests: [] as ModelRequest[],
    /** The queue of responses to turn requests. A function is called with its request. */
    script: [] as (Step | ((request: ModelRequest) => Step))[],
    /** Answers side requests. */
    side: (_: ModelRequest): Step => ({ text: "A title" }),
    /** The tokens of all replies, by the kind of request. */
    served: { turn: createTokenCounts(), summary: createTokenCounts(), side: createTokenCounts() },
    getTurnRequests: () => model.requests.filter(({ kind }) => kind === "turn"),
    getLastTurnBody: () => model.getTurnRequests().at(-1)?.body ?? "",
    [Symbol.asyncDispose]: () => server.shutdown(),
  };

  function getNextStep(request: ModelRequest): Step {
    if (request.kind === "summary") return { text: "<summary>Some work was done.</summary>" };
    const next = request.kind === "side" ? model.side : model.script.shift() ?? {};
    return typeof next === "function" ? next(request) : next;
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (httpRequest) => {
    const at = performance.now();
    const createEvents = EVENT_BUILDERS[new URL(httpRequest.url).pathname];
    if (!createEvents || httpRequest.method !== "POST") return Response.json({}, { status: 404 });
    const body = await httpRequest.text();
    const json = JSON.parse(body);
    const request = { kind: classifyRequest(json, body), body, headers: httpRequest.headers, at };
    const requestCount = model.requests.push(request);
    const step = getNextStep(request);
    if (step.delayMs) await sleep(step.delayMs);
    await step.beforeResponse?.();
    if (step.status) return Response.json({ error: { type: "invalid_request_error", message: "scripted" } }, step);

    const usage = {
      input: 100 + requestCount,
      output: 10 + requestCount,
      cache_read: step.context ?? 1000 + requestCount,
    };
    for (const kind of ["input", "output", "cache_read"] as const) model.served[request.kind][kind] += usage[kind];
    const stream = createEvents({ text: "ok", ...step, id: `${runId}x${requestCount}`, model: json.model, usage })
      .map((event) => `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    return new Response(stream.join(""), { headers: { "content-type": "text/event-stream" } });
  });
  model.url = `http://127.0.0.1:${server.addr.port}`;
  return model;
}

const createTokenCounts = () => ({ input: 0, output: 0, cache_write: 0, cache_read: 0 });

function classifyRequest(
  json: { tools?: { name?: string }[]; messages?: { role: string }[]; input?: object[] },
  body: string,
) {
  const lastReplyIndex = json.messages?.findLastIndex(({ role }) => role === "assistant") ?? -1;
  const newest = JSON.stringify(json.messages?.slice(lastReplyIndex + 1) ?? json.input?.at(-1));
  if (/<summary>/.test(newest) && /do not call any tools/i.test(newest)) return "summary" as const;
  if (/CHECKPOINT COMPACTION|The history is being compacted|context summarization (assistant|agent)/.test(newest)) {
    return "summary" as const;
  }
  const hasTools = json.tools?.some(({ name }) => name !== "StructuredOutput") || body.includes('"additional_tools"');
  return hasTools ? "turn" as const : "side" as const;
}

const EVENT_BUILDERS: Record<string, (reply: Reply) => object[]> = {
  "/v1/messages"(
    {
      id,
      model,
      usage,
      extraUsage,
      text,
      shell,
      tool = shell ? { name: "Bash", input: { command: shell } } : undefined,
    },
  ) {
    const initialUsage = {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cache_read,
      output_tokens: 1,
      ...extraUsage,
    };
    const block = tool
      ? { type: "tool_use", id: `toolu_${id}`, name: tool.name, input: {} }
      : { type: "text", text: "" };
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(tool.input) }
      : { type: "text_delta", text };
    return [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: initialUsage },
      },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: tool ? "tool_use" : "end_turn" },
        usage: { output_tokens: usage.output, ...extraUsage },
      },
      { type: "message_stop" },
    ];
  },

  "/v1/chat/completions"(
    { id, model, usage, text, shell, tool = shell ? { name: "bash", input: { command: shell } } : undefined },
  ) {
    const call = tool &&
      {
        index: 0,
        id: `call_${id}`,
        type: "function",
        function: { name: tool.name, arguments: JSON.stringify(tool.input) },
      };
    const counts = {
      prompt_tokens: usage.input + usage.cache_read,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cache_read },
    };
    return [
      {
        id,
        model,
        choices: [{ index: 0, delta: { role: "assistant", ...call ? { tool_calls: [call] } : { content: text } } }],
      },
      { id, model, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage: counts },
    ];
  },

  "/v1/responses"(
    { id, usage, text, shell, tool = shell ? { name: "exec_command", input: { cmd: shell } } : undefined },
  ) {
    const item = tool
      ? {
        type: typeof tool.input === "string" ? "custom_tool_call" : "function_call",
        id: `fc_${id}`,
        call_id: `call_${id}`,
        name: tool.name,
        namespace: tool.namespace,
        ...typeof tool.input === "string" ? { input: tool.input } : { arguments: JSON.stringify(tool.input) },
      }
      : { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] };
    const counts = {
      input_tokens: usage.input + usage.cache_read,
      input_tokens_details: { cached_tokens: usage.cache_read },
      output_tokens: usage.output,
      total_tokens: usage.input + usage.cache_read + usage.output,
    };
    return [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", output_index: 0, item },
      {
        type: "response.completed",
        response: { id: `resp_${id}`, status: "completed", output: [item], usage: counts },
      },
    ];
  },
};
