/**
 * Generates the extension that forwards Pi's events to `program`, because Pi has no command hooks. `doctor` compares the
 * installed file with this source byte for byte.
 */
export function generateExtensionSource(program: string, { liveTools }: { liveTools: boolean }): string {
  const toolHandlers = `
  pi.on("tool_execution_start", (event, ctx) => void call(payload("PreToolUse", ctx, { tool_name: event.toolName })));
  pi.on("tool_execution_end", (event, ctx) =>
    void call(payload(event.isError ? "PostToolUseFailure" : "PostToolUse", ctx, { tool_name: event.toolName })));`;
  return `// @ts-nocheck
// Passes Pi's events to Debrief. Written by \`debrief init\`, removed by \`debrief uninstall\`.
import { spawn } from "node:child_process";

const PROGRAM = ${JSON.stringify(program)};
const WAIT_MS = 3000;

const payload = (name, ctx, more) => ({
  hook_event_name: name,
  session_id: ctx.sessionManager.getSessionId(),
  transcript_path: ctx.sessionManager.getSessionFile(),
  cwd: ctx.cwd,
  attended: ctx.hasUI,
  pid: process.pid,
  context_window: { context_window_size: ctx.model?.contextWindow },
  ...more,
});

/** Resolves to the binary's reply, or to {} if it is missing, fails or hangs. It never keeps Pi from exiting. */
const call = (event) =>
  new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], detached: true, windowsHide: true };
    const child = spawn(PROGRAM, ["hook", "--agent", "pi"], options);
    const timer = setTimeout(() => child.kill("SIGKILL"), 30_000).unref();
    let text = "";
    child.on("error", () => resolve("")).on("close", () => (clearTimeout(timer), resolve(text))).unref();
    child.stdout.setEncoding("utf8").on("data", (data) => text += data).unref?.();
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).then(JSON.parse).catch(() => ({}));

const within = (promise) =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, WAIT_MS);
    promise.then(() => (clearTimeout(timer), resolve()));
  });

export default function (pi) {
  const prompts = [];
  const words = [];
  let starting;
  const ask = (event, ctx) =>
    call(event).then((reply) => {
      if (reply.hookSpecificOutput) words.push(reply.hookSpecificOutput.additionalContext);
      if (reply.systemMessage) ctx.ui.notify(reply.systemMessage, "info");
    }).catch(() => {});
  const message = () => ({ customType: "debrief", content: words.splice(0).join("\\n\\n"), display: false });
  // Starting a process stalls Pi for a moment, so prompts are passed on only once the model is answering.
  const flush = (ctx) => prompts.splice(0).forEach((prompt) => ask(prompt, ctx));

  pi.on("session_start", (event, ctx) => {
    if (event.reason !== "reload") starting = ask(payload("SessionStart", ctx, { source: event.reason }), ctx);
  });
  pi.on("input", (event, ctx) => {
    const turn_id = ctx.sessionManager.getLeafId() ?? "first";
    if (event.source !== "extension") prompts.push(payload("UserPromptSubmit", ctx, { prompt: event.text, turn_id }));
  });
  pi.on("before_agent_start", async () => {
    if (starting) await within(starting);
    starting = undefined;
    if (words.length) return { message: message() };
  });
  pi.on("message_start", (event, ctx) => void (event.message.role === "assistant" && flush(ctx)));
  pi.on("agent_end", (_, ctx) => void (flush(ctx), ask(payload("Stop", ctx), ctx)));
  pi.on("session_before_compact", (event, ctx) =>
    within(call(payload("PreCompact", ctx, { trigger: event.reason === "manual" ? "manual" : "auto" }))));
  pi.on("session_compact", async (_, ctx) => {
    await within(ask(payload("SessionStart", ctx, { source: "compact" }), ctx));
    if (words.length) pi.sendMessage(message(), { triggerTurn: false });
  });
  pi.on("session_shutdown", (event, ctx) => {
    flush(ctx);
    if (event.reason !== "reload") call(payload("SessionEnd", ctx, { reason: event.reason }));
  });${liveTools ? toolHandlers : ""}
}
`;
}
