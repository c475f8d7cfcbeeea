import { assertEquals } from "@std/assert";
import { dirname, join } from "@std/path";
import type { RunOptions, Sandbox } from "./sandbox.ts";

export const USAGE = {
  input_tokens: 10,
  output_tokens: 50,
  cache_creation_input_tokens: 200,
  cache_read_input_tokens: 3000,
};
export const MODEL = "claude-sonnet-4-5";

export interface SessionOptions {
  id?: string;
  cwd?: string;
  /** The time of the first row; by default an hour ago. */
  start?: number;
  /** The interval between rows. */
  stepMs?: number;
  env?: Record<string, string>;
  /** The number of rows already in the transcript. */
  count?: number;
  /** Runs the commands that `init` wrote into the project's settings, and not the binary directly. */
  installed?: boolean;
}

export type SimulatedSession = ReturnType<typeof createClaudeSession>;

/** Simulates Claude Code: writes a session's transcript and invokes the hooks. */
export function createClaudeSession(sandbox: Sandbox, options: SessionOptions = {}) {
  const { id = crypto.randomUUID(), cwd = sandbox.project, stepMs = 1000, env } = options;
  const path = join(sandbox.home, ".claude", "projects", "project", `${id}.jsonl`);
  let timestampMs = options.start ?? Date.now() - 3_600_000;
  let count = options.count ?? 0;

  const session = {
    id,
    path,

    /** Appends a row, and returns it. */
    appendRow(fields: object) {
      const timestamp = new Date(timestampMs += stepMs).toISOString();
      const parentUuid = count ? `${id}-${count}` : null;
      // Claude Code writes a row's own fields first, and ends each row with the same session fields.
      const sessionFields = { userType: "external", entrypoint: "cli", cwd, sessionId: id, version: "2.1.358" };
      const trailer = { uuid: `${id}-${++count}`, timestamp, ...sessionFields, gitBranch: "main" };
      // The last argument restores overridden values without changing the key order.
      const row = Object.assign({ parentUuid, isSidechain: false }, fields, trailer, fields);
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeTextFileSync(path, JSON.stringify(row) + "\n", { append: true });
      return row;
    },

    appendUserRow: (content: unknown, extraFields = {}) =>
      session.appendRow({ type: "user", message: { role: "user", content }, ...extraFields }),

    appendReply(content: string | object[] = "Done.", usage = {}, model = MODEL) {
      const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
      const message = {
        id: `msg-${id}-${count}`,
        type: "message",
        role: "assistant",
        model,
        content: blocks,
        usage: { ...USAGE, ...usage },
      };
      return session.appendRow({ message, requestId: `req-${id}-${count}`, type: "assistant" });
    },

    /** Appends a tool call and its result. The fields of `more` are added to the result row. */
    appendToolCall(name: string, { input = {}, output = "ok", failed = false, more: extraFields = {} } = {}) {
      const toolUseId = `toolu-${id}-${count}`;
      session.appendReply([{ type: "tool_use", id: toolUseId, name, input }]);
      return session.appendUserRow(
        [{ type: "tool_result", tool_use_id: toolUseId, content: output, is_error: failed }],
        extraFields,
      );
    },

    appendEdit: (filePath: string, lines = ["-old", "+new"]) =>
      session.appendToolCall("Edit", {
        input: { file_path: filePath },
        more: { toolUseResult: { filePath, structuredPatch: [{ lines }] } },
      }),

    /** Sends `event` to the hook, asserts exit code 0, and returns stdout. */
    async runHook(event: string, fields = {}, args: string[] = [], runOptions: RunOptions = {}) {
      const handler = options.installed
        ? JSON.parse(sandbox.read(".claude/settings.local.json") ?? "").hooks[event][0].hooks[0]
        : { command: sandbox.binary, args: ["hook"] };
      // Claude Code runs a handler without `args` in a shell.
      const [program, ...programArgs] = handler.args
        ? [handler.command, ...handler.args]
        : ["sh", "-c", handler.command];
      const { code, out, err } = await sandbox.exec(program, [...programArgs, ...args], {
        ...runOptions,
        env: { ...env, ...runOptions.env },
        stdin: JSON.stringify({ hook_event_name: event, session_id: id, transcript_path: path, cwd, ...fields }),
      });
      assertEquals(code, 0, err);
      return out;
    },

    start: async (source = "startup") => parseHookResponse(await session.runHook("SessionStart", { source })),

    /** Simulates a turn, and returns the context that the prompt hook added for the model. */
    async sendPrompt(prompt: string, answer?: string, usage = {}) {
      const promptId = crypto.randomUUID();
      const { model } = parseHookResponse(await session.runHook("UserPromptSubmit", { prompt, prompt_id: promptId }));
      session.appendUserRow(prompt, { promptId });
      const response = { hookSpecificOutput: { additionalContext: model } };
      if (model) session.appendRow({ type: "attachment", attachment: { type: "async_hook_response", response } });
      session.appendReply(answer, usage);
      await session.runHook("Stop");
      return model;
    },

    /** Simulates a compaction, and returns the summarizer instructions and the model context that follows. */
    async compact(args: string[] = [], fields = {}) {
      const summarizer = await session.runHook("PreCompact", { trigger: "manual", ...fields }, args);
      const { model } = await session.start("compact");
      session.appendRow({
        type: "system",
        subtype: "compact_boundary",
        compactMetadata: { trigger: "manual", postTokens: 900 },
      });
      return { summarizer, model };
    },

    /** Ends the session, and waits for the worker. */
    async end() {
      await session.runHook("SessionEnd", { reason: "prompt_input_exit" });
      await sandbox.waitForWorker();
    },
  };
  return session;
}

/** Parses a hook's `stdout` into the model context and the user notice. */
export function parseHookResponse(stdout: string): { model: string; user: string } {
  const { hookSpecificOutput, systemMessage = "" } = JSON.parse(stdout || "{}");
  return { model: hookSpecificOutput?.additionalContext ?? "", user: systemMessage };
}
