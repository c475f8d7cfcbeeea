import { PROGRAM_VARIABLE } from "./sqlite.ts";

/** The source of the variables that let the binary query the database through the running OpenCode. */
export const PROGRAM_ENV_SOURCE = `process.versions.bun ? { ${PROGRAM_VARIABLE}: process.execPath } : {}`;

/**
 * Generates the plugin that forwards OpenCode's events to `program`, because OpenCode has no command hooks. `doctor`
 * compares the installed file with this source byte for byte.
 */
export function generatePluginSource(program: string, { liveTools }: { liveTools: boolean }): string {
  const toolHooks = `
    async "tool.execute.before"({ sessionID, tool }) {
      callHook(await getSession(sessionID), "PreToolUse", { tool_name: tool });
    },
    async "tool.execute.after"({ sessionID, tool }, { metadata }) {
      callHook(await getSession(sessionID), metadata?.exit ? "PostToolUseFailure" : "PostToolUse", { tool_name: tool });
    },`;
  return `// Passes OpenCode's events to Debrief. Written by \`debrief init\`, removed by \`debrief uninstall\`.
import { spawn } from "node:child_process";

const PROGRAM = ${JSON.stringify(program)};
const PROGRAM_ENV = ${PROGRAM_ENV_SOURCE};
const CONTEXT_TIMEOUT_MS = 10_000;
const EXIT_TIMEOUT_MS = 3000;
const MAX_OUTPUT_TOKENS = 32_000;
const MAX_RESERVED_TOKENS = 20_000;

/** Resolves when \`promise\` settles, or after \`timeoutMs\`. */
const waitWithTimeout = (promise, timeoutMs = CONTEXT_TIMEOUT_MS) =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, timeoutMs);
    promise.then(resolve, () => resolve()).finally(() => clearTimeout(timer));
  });

/** Resolves to the binary's response, or to {} if it is missing, fails or hangs. */
const runProgram = (payload) =>
  new Promise((resolve) => {
    const env = { ...process.env, ...PROGRAM_ENV };
    // On Windows, a detached process has no console, so each of its children would open a window.
    const detached = process.platform !== "win32";
    const options = { env, stdio: ["pipe", "pipe", "ignore"], detached, windowsHide: true };
    const child = spawn(PROGRAM, ["hook", "--agent", "opencode"], options);
    const timer = setTimeout(() => child.kill("SIGKILL"), 30_000).unref();
    let stdout = "";
    child.on("error", () => resolve("")).on("close", () => (clearTimeout(timer), resolve(stdout))).unref();
    child.stdout.setEncoding("utf8").on("data", (data) => stdout += data);
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  }).then(JSON.parse).then(Object, () => ({}));

export const Debrief = async ({ client, directory }) => {
  // With a user and a project install, OpenCode passes the same client to both copies.
  const clients = globalThis[Symbol.for("debrief.clients")] ??= new WeakSet();
  if (clients.has(client)) return {};
  clients.add(client);

  // For a server, the stored session determines it.
  const attended = process.argv.includes("serve") ? undefined : !process.argv.includes("run");
  const sessions = new Map();
  let reservedTokens;

  /** Resolves to the state of a session. A subagent's \`rootId\` is that of its top-level session. */
  function getSession(id, createdInfo) {
    const loadSession = async () => {
      const info = createdInfo ?? (await client.session.get({ path: { id } })).data;
      const rootId = info?.parentID ? (await getSession(info.parentID)).rootId : id;
      return { id, rootId, isNew: Boolean(createdInfo), prompts: [], contexts: [], runningHooks: Promise.resolve() };
    };
    if (!sessions.has(id)) sessions.set(id, loadSession());
    return sessions.get(id);
  }

  const callHook = (session, name, fields) =>
    runProgram({
      hook_event_name: name,
      session_id: session.rootId,
      agent_id: session.id === session.rootId ? undefined : session.id,
      cwd: directory,
      attended,
      pid: process.pid,
      context_window: { context_window_size: session.usableTokens },
      ...fields,
    });

  /** Calls a hook, buffers its context for the session's next message, and shows its notice. */
  function forwardEvent(session, name, fields) {
    const response = callHook(session, name, fields);
    session.runningHooks = Promise.allSettled([session.runningHooks, response]).then(() => {});
    return response.then(({ hookSpecificOutput, systemMessage: message }) => {
      if (hookSpecificOutput?.additionalContext) session.contexts.push(hookSpecificOutput.additionalContext);
      if (message) return client.tui.showToast({ body: { message, variant: "info", duration: 10_000 } });
    }).catch(() => {});
  }

  // Starting a process stalls OpenCode for a moment, so prompts are forwarded only once the model is answering.
  const forwardPrompts = (session) =>
    session.prompts.splice(0).forEach((fields) => forwardEvent(session, "UserPromptSubmit", fields));

  /** Waits for the rules, which a new context lacks, and after a compaction for the handover. */
  async function startContext(session) {
    const { hasStarted, isCompacted, isNew, rootId, id } = session;
    if (hasStarted && !isCompacted) return;
    Object.assign(session, { hasStarted: true, isCompacted: false });
    const source = hasStarted ? "compact" : isNew ? "startup" : "resume";
    await waitWithTimeout(forwardEvent(session, rootId === id ? "SessionStart" : "SubagentStart", { source }));
  }

  const takeContextPart = ({ contexts }) => ({ type: "text", synthetic: true, text: contexts.splice(0).join("\\n\\n") });

  async function endSession(id) {
    const session = await sessions.get(id);
    sessions.delete(id);
    if (!session?.hasStarted || session.rootId !== id) return;
    forwardPrompts(session);
    await callHook(session, "SessionEnd", { reason: "other" });
  }

  const hooks = {
    config(config) {
      reservedTokens = config.compaction?.reserved;
    },

    async event({ event: { type, properties: { info, part, sessionID = part?.sessionID } } }) {
      if (type === "session.created") return getSession(info.id, info);
      if (type === "session.deleted") return endSession(info.id);
      const session = await sessions.get(sessionID);
      if (!session) return;
      if (part?.type === "compaction") session.trigger = part.auto ? "auto" : "manual";
      if (type === "session.compacted" && !session.hasContinued) session.isCompacted = true;
      if (part?.type === "step-start" || type === "session.idle") forwardPrompts(session);
      // A Stop hook would return the handover, which is lost if OpenCode exits before the next prompt.
      const isTurnEnd = type === "session.idle" && session.hasStarted && !session.isCompacted;
      if (isTurnEnd && session.rootId === sessionID) forwardEvent(session, "Stop");
    },

    // The mark distinguishes a command's template from what the user types.
    "command.execute.before"({ command }, { parts }) {
      for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, command };
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await getSession(sessionID);
      const typedParts = parts.filter(({ type, synthetic }) => type === "text" && !synthetic);
      if (session.rootId === sessionID && typedParts.length) session.prompts.push({ parts: typedParts, prompt_id: message.id });
      await startContext(session);
      // OpenCode orders parts by id, and requires its prefix.
      const id = \`\${parts.at(-1).id}d\`;
      if (session.contexts.length) parts.push({ ...takeContextPart(session), id, sessionID, messageID: message.id });
    },

    async "chat.params"({ sessionID, agent, model: { limit } }) {
      if (agent === "title" || agent === "compaction" || !limit.context) return;
      const outputTokens = Math.min(limit.output || MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS);
      (await getSession(sessionID)).usableTokens = limit.input
        ? limit.input - (reservedTokens ?? Math.min(outputTokens, MAX_RESERVED_TOKENS))
        : limit.context - outputTokens;
    },

    async "experimental.session.compacting"({ sessionID }, { context }) {
      const session = await getSession(sessionID);
      session.hasContinued = false;
      if (session.rootId !== sessionID) return;
      forwardPrompts(session);
      // An earlier event's hook that ran after the compaction would return the handover, which is lost at an exit.
      const callPreCompact = () => callHook(session, "PreCompact", { trigger: session.trigger ?? "manual" });
      const response = await waitWithTimeout(session.runningHooks.then(callPreCompact));
      if (response?.summaryInstructions) context.push(response.summaryInstructions);
    },

    // The turn continues without a prompt, so the context is added as a message that requests no reply.
    async "experimental.compaction.autocontinue"({ sessionID, agent, model, message }) {
      const session = await getSession(sessionID);
      Object.assign(session, { hasContinued: true, isCompacted: true });
      await startContext(session);
      if (!session.contexts.length) return;
      const { variant } = message?.model ?? {};
      const parts = [takeContextPart(session)];
      const body = { noReply: true, agent, model: { providerID: model.providerID, modelID: model.id }, variant, parts };
      await client.session.prompt({ path: { id: sessionID }, body });
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) Object.assign(env, PROGRAM_ENV, { OPENCODE_SESSION_ID: (await getSession(sessionID)).rootId });
    },${liveTools ? toolHooks : ""}

    // OpenCode has no event for the end of a session.
    dispose: () => waitWithTimeout(Promise.all([...sessions.keys()].map(endSession)), EXIT_TIMEOUT_MS),
  };

  // An exception in a hook would fail the user's prompt or tool call.
  const ignoreErrors = (hook) => (...args) => Promise.resolve().then(() => hook(...args)).catch(() => {});
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, ignoreErrors(hook)]));
};
`;
}
