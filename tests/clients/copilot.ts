import { dirname, join } from "@std/path";
import { parseJsonLines } from "../../core/util/json.ts";
import { findExecutable, installCondaPackage, installNpmPackage } from "../../tools/provide.ts";
import { type Sandbox, waitUntil } from "../support/sandbox.ts";
import {
  addToPath,
  type AgentDriver,
  type AgentSession,
  type Message,
  type OpenOptions,
  spawnJsonLinesProcess,
} from "./driver.ts";

/** Starts the Agent Client Protocol server that editors use. */
async function openEditorSession(sandbox: Sandbox, options: OpenOptions = {}): Promise<AgentSession> {
  const agentProcess = spawnJsonLinesProcess(sandbox, "copilot", ["--acp", "--allow-all"], options);
  let lastRequestId = 0;
  async function call(method: string, params: object): Promise<Message> {
    const id = ++lastRequestId;
    const { result, error } = await agentProcess.request(
      { jsonrpc: "2.0", id, method, params },
      (message) => message.id === id && !message.method,
    );
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
    return result;
  }
  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await call("session/new", { cwd: options.cwd ?? sandbox.project, mcpServers: [] });
  const sendPrompt = (text: string) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { ...agentProcess, id: () => sessionId, sendPrompt, compact: () => sendPrompt("/compact") };
}

/** Starts the terminal interface in tmux. It starts more slowly than the editor interface, but reports the end. */
export async function openTerminalSession(sandbox: Sandbox, options: OpenOptions = {}) {
  const tmux = findExecutable("tmux") ?? join(installCondaPackage("tmux"), "tmux");
  const id = crypto.randomUUID();
  const runTmux = (...args: string[]) => sandbox.exec(tmux, ["-S", join(sandbox.rootDir, "tmux"), ...args], options);
  let screen = "";
  const waitForScreen = (isExpected: () => boolean) =>
    waitUntil("Copilot CLI's screen", async () => {
      screen = (await runTmux("capture-pane", "-p")).out;
      return isExpected();
    }).catch((error) => Promise.reject(new Error(`${error.message}:\n${screen}`)));
  const readRows = (): Message[] =>
    parseJsonLines(sandbox.read(join(sandbox.home, ".copilot", "session-state", id, "events.jsonl")) ?? "");

  async function submitText(text: string) {
    await runTmux("send-keys", "-l", text);
    await waitForScreen(() => screen.split("❯").at(-1)?.includes(text.slice(0, 40)) === true);
    await runTmux("send-keys", "Enter");
  }
  async function submitAndWait(text: string, isComplete: (newRows: Message[]) => boolean) {
    const rowCount = readRows().length;
    await submitText(text);
    await waitForScreen(() => isComplete(readRows().slice(rowCount)) && !/esc (to )?(cancel|interrupt)/i.test(screen));
  }

  await runTmux("new-session", "-d", "-x", "160", "-y", "40", "copilot", "--allow-all", `--session-id=${id}`);
  await waitForScreen(() => screen.includes("❯") && !screen.includes("Loading"));
  return {
    id: () => id,
    output: () => screen,
    sendPrompt: (text: string) =>
      submitAndWait(text, (rows) => rows.some(({ type, data }) => type === "assistant.message" && data.content)),
    compact: () => submitAndWait("/compact", (rows) => rows.some(({ type }) => type === "session.compaction_complete")),
    async close() {
      await submitText("/exit");
      await waitUntil("Copilot CLI's exit", async () => (await runTmux("has-session")).code !== 0);
    },
  };
}

export const copilot: AgentDriver = {
  name: "copilot",
  formatSkillPrompt: (skill) => `/${skill}`,
  createWriteStep: (path) => ({ tool: { name: "create", input: { path, file_text: "x\n" } } }),
  subagentStep: {
    tool: {
      name: "task",
      input: { name: "child", description: "Child", prompt: "Work.", agent_type: "general-purpose", mode: "sync" },
    },
  },

  prepare(sandbox, model) {
    const platform = `${Deno.build.os}-${Deno.build.arch === "x86_64" ? "x64" : "arm64"}`;
    const modules = installNpmPackage("@github/copilot@1.0.102");
    Object.assign(sandbox.env, {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_MODEL: "local/scripted",
      // The executable extracts 235 MB into this directory at its first start.
      COPILOT_CACHE_HOME: join(dirname(modules), "cache", "copilot"),
    });
    sandbox.write(join(sandbox.home, ".copilot", "providers.json"), {
      providers: [{ name: "local", type: "openai", baseUrl: `${model.url}/v1` }],
      models: [{ id: "scripted", provider: "local", maxPromptTokens: 100_000 }],
    });
    // The terminal interface would ask about trust before it accepts a prompt.
    copilot.trust(sandbox);
    const bin = addToPath(sandbox, model, { copilot: join(modules, "@github", `copilot-${platform}`, "copilot") });
    return join(bin, "copilot");
  },

  trust(sandbox) {
    sandbox.write(join(sandbox.home, ".copilot", "config.json"), { trustedFolders: [sandbox.project] });
    return Promise.resolve();
  },

  open: (sandbox, options) => (options?.needsEndEvent ? openTerminalSession : openEditorSession)(sandbox, options),
};
