import { join } from "@std/path";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { installNpmPackage } from "../../tools/provide.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { addToPath, type AgentDriver, type Message, type OpenOptions, spawnJsonLinesProcess } from "./driver.ts";

const getConfigPath = (sandbox: Sandbox) => join(sandbox.home, ".codex", "config.toml");

/** Starts the app server that Codex's terminal and editor interfaces use. */
async function startAppServer(sandbox: Sandbox, options?: OpenOptions) {
  const agentProcess = spawnJsonLinesProcess(sandbox, "codex", ["app-server"], options);
  let lastRequestId = 0;
  async function call(method: string, params: object, completionMethod?: string): Promise<Message> {
    const id = ++lastRequestId;
    const response = await agentProcess.request(
      { id, method, params },
      (message) =>
        message.id === id
          ? !completionMethod || message.error
          : completionMethod && message.method === completionMethod,
    );
    if (response.error) throw new Error(`${method}: ${response.error.message}`);
    return response.result;
  }
  await call("initialize", { clientInfo: { name: "tests", version: "0" } });
  await agentProcess.send({ method: "initialized" });
  return { ...agentProcess, call };
}

/** Lists the hooks that Codex discovers in the project, with their trust status. */
export async function listCodexHooks(
  sandbox: Sandbox,
): Promise<{ key: string; currentHash: string; trustStatus: string }[]> {
  const server = await startAppServer(sandbox);
  const { data } = await server.call("hooks/list", { cwds: [sandbox.project] });
  await server.close();
  return data[0].hooks;
}

export const codex: AgentDriver = {
  name: "codex",
  formatSkillPrompt: (skill) => `$${skill}`,
  createWriteStep: (path) => ({
    tool: { name: "apply_patch", input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` },
  }),
  prepare(sandbox, model) {
    sandbox.env.SCRIPTED_KEY = "dummy";
    sandbox.write(
      getConfigPath(sandbox),
      `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics = { enabled = false }
features = { plugins = false, apps = false, daemon_updates = false }
[model_providers.scripted]
name = "scripted"
base_url = "${model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
[projects.${JSON.stringify(sandbox.project)}]
trust_level = "trusted"
`,
    );
    const [binary = ""] = listFilesRecursively(installNpmPackage("@openai/codex@0.182.0"), "codex").filter((path) =>
      /vendor.*\/codex$/.test(path)
    );
    return join(addToPath(sandbox, model, { codex: binary }), "codex");
  },

  /** Writes the approvals that the hook review screen would write. */
  async trust(sandbox) {
    const approvals = (await listCodexHooks(sandbox)).filter(({ trustStatus }) => trustStatus === "untrusted")
      .map(({ key, currentHash }) => `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
    sandbox.write(getConfigPath(sandbox), sandbox.read(getConfigPath(sandbox)) + approvals.join(""));
  },

  async open(sandbox, { args = [], ...options } = {}) {
    const server = await startAppServer(sandbox, options);
    const start = { cwd: options.cwd ?? sandbox.project, approvalPolicy: "never", sandbox: "danger-full-access" };
    const { thread } = await server.call("thread/start", { ...start, ephemeral: args.includes("--ephemeral") });
    const threadId = thread.id;
    return {
      ...server,
      id: () => threadId,
      sendPrompt: (text) => server.call("turn/start", { threadId, input: [{ type: "text", text }] }, "turn/completed"),
      compact: () => server.call("thread/compact/start", { threadId }, "turn/completed"),
    };
  },
};
