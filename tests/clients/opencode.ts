import { join } from "@std/path";
import { installNpmPackage } from "../../tools/provide.ts";
import { type Sandbox, waitUntil } from "../support/sandbox.ts";
import { addToPath, type AgentDriver, type Message, type OpenOptions, spawnJsonLinesProcess } from "./driver.ts";

const MODEL = { providerID: "local", modelID: "scripted" };
const REQUEST_TIMEOUT_MS = 120_000;

/** Returns the path of the native executable, which the package's install script would link. */
export function installOpencode() {
  const platform = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;
  return join(installNpmPackage("opencode-ai@1.19.6"), `opencode-${platform}`, "bin", "opencode");
}

/** Starts OpenCode's server, which its terminal interface also uses, and creates a session in it. */
export async function openOpencode(sandbox: Sandbox, options: OpenOptions = {}) {
  const args = ["serve", "--hostname", "127.0.0.1", "--port", String(findFreePort())];
  const server = spawnJsonLinesProcess(sandbox, "opencode", args, options);
  const url = await waitUntil("OpenCode's server", () => /http:\/\/127\.0\.0\.1:\d+/.exec(server.output())?.[0]);
  async function post(path: string, body: object = {}): Promise<Message> {
    const headers = { "content-type": "application/json" };
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body), signal });
    if (!response.ok) throw new Error(`POST ${path} returned ${response.status}: ${await response.text()}`);
    return await response.json();
  }
  // Without a title, OpenCode generates one with a request whose usage it does not record.
  let { id } = await post("/session", { title: "A session" });
  return {
    post,
    id: (): string => id,
    /** Continues in a fork of the session. */
    fork: async () => void ({ id } = await post(`/session/${id}/fork`)),
    async sendPrompt(text: string) {
      const [, command, commandArguments] = /^\/([\w-]+) ?(.*)$/s.exec(text) ?? [];
      if (command) await post(`/session/${id}/command`, { command, arguments: commandArguments });
      else await post(`/session/${id}/message`, { parts: [{ type: "text", text }] });
    },
    compact: () => post(`/session/${id}/summarize`, MODEL),
    output: server.output,
    async close() {
      // The terminal interface disposes its instance when the user exits.
      await post("/instance/dispose");
      server.child.kill();
      await server.close();
    },
  };
}

function findFreePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

export const opencode: AgentDriver = {
  name: "opencode",
  prepare(sandbox, model) {
    const scripted = { limit: { context: 100_000, output: 4096 }, cost: { input: 3, output: 15, cache_read: 0.3 } };
    const options = { baseURL: `${model.url}/v1`, apiKey: "dummy" };
    sandbox.write(join(sandbox.home, ".config", "opencode", "opencode.json"), {
      model: "local/scripted",
      enabled_providers: ["local"],
      provider: { local: { npm: "@ai-sdk/openai-compatible", options, models: { scripted, "gpt-5": scripted } } },
      permission: { external_directory: "allow", doom_loop: "allow" },
      compaction: { tail_turns: 0 },
      share: "disabled",
      snapshot: false,
    });
    Object.assign(sandbox.env, {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      // The scripted model answers with 404, so the npm install that any plugin causes fails at once.
      npm_config_registry: model.url,
    });
    return join(addToPath(sandbox, model, { opencode: installOpencode() }), "opencode");
  },
  trust: () => Promise.resolve(),
  open: openOpencode,
  formatSkillPrompt: (skill) => `/${skill}`,
  createWriteStep: (filePath) => ({ tool: { name: "write", input: { filePath, content: "x\n" } } }),
  subagentStep: { tool: { name: "task", input: { description: "Work", prompt: "Work.", subagent_type: "general" } } },
};
