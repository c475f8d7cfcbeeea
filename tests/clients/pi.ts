import { join } from "@std/path";
import { findExecutable, installNpmPackage } from "../../tools/provide.ts";
import { runCommand } from "../../tools/run.ts";
import { addToPath, type AgentDriver, spawnJsonLinesProcess } from "./driver.ts";

const MIN_NODE_MAJOR = 26;

/** Returns the path of `node` on PATH. Throws if it is missing or older than `MIN_NODE_MAJOR`. */
function requireNode() {
  const path = findExecutable("node");
  const version = path ? runCommand(path, ["--version"]).trim() : "none";
  if (path && parseInt(version.slice(1)) >= MIN_NODE_MAJOR) return path;
  throw new Error(`Cannot run Pi: expected Node.js ${MIN_NODE_MAJOR} or later on PATH, got ${version}`);
}

export const pi: AgentDriver = {
  name: "pi",
  formatSkillPrompt: (skill) => `/skill:${skill}`,
  createWriteStep: (path) => ({ tool: { name: "write", input: { path, content: "x\n" } } }),
  prepare(sandbox, model) {
    const directory = join(sandbox.home, ".pi", "agent");
    const models = [{ id: "scripted", contextWindow: 100_000, maxTokens: 4096 }];
    const local = { baseUrl: `${model.url}/v1`, api: "openai-completions", apiKey: "dummy", models };
    sandbox.write(join(directory, "models.json"), { providers: { local } });
    sandbox.write(join(directory, "settings.json"), {
      defaultProvider: "local",
      defaultModel: "scripted",
      enableInstallTelemetry: false,
      compaction: { keepRecentTokens: 1 },
    });
    Object.assign(sandbox.env, { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" });
    const modules = installNpmPackage("@earendil-works/pi-coding-agent@1.12.0");
    return join(addToPath(sandbox, model, { pi: join(modules, ".bin", "pi"), node: requireNode() }), "pi");
  },

  trust(sandbox) {
    sandbox.write(join(sandbox.home, ".pi", "agent", "trust.json"), { [sandbox.project]: true });
    return Promise.resolve();
  },

  async open(sandbox, options) {
    const agentProcess = spawnJsonLinesProcess(sandbox, "pi", ["--mode", "rpc"], options);
    const sendCommand = (type: string) => agentProcess.request({ type }, (message) => message.command === type);
    const { data } = await sendCommand("get_state");
    return {
      ...agentProcess,
      id: () => data.sessionId,
      sendPrompt: (message) =>
        agentProcess.request({ type: "prompt", message }, ({ type }) => type === "agent_settled"),
      compact: () => sendCommand("compact"),
    };
  },
};
