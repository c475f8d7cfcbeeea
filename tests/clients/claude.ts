import { join } from "@std/path";
import { installNpmPackage } from "../../tools/provide.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { addToPath, type AgentDriver, type OpenOptions, spawnJsonLinesProcess } from "./driver.ts";

const API_KEY = "sk-ant-a-dummy-key-for-the-scripted-model";

/** Starts print mode with an editor's entry point, which Claude Code treats as an attended session. */
export function openClaude(sandbox: Sandbox, options: OpenOptions = {}) {
  const args = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--permission-mode",
    "default",
  ];
  const agentProcess = spawnJsonLinesProcess(sandbox, "claude", args, {
    ...options,
    env: { CLAUDE_CODE_ENTRYPOINT: "claude-vscode", ...options.env },
  });
  const createPromptMessage = (content: string) => ({ type: "user", message: { role: "user", content } });
  const sendPrompt = async (text: string) =>
    void await agentProcess.request(createPromptMessage(text), ({ type }) => type === "result");
  return {
    ...agentProcess,
    id: (): string => agentProcess.messages.findLast((message) => message.session_id)?.session_id,
    sendPrompt,
    /** Sends a prompt without waiting, as when the user types during a turn. */
    queuePrompt: (text: string) => agentProcess.send(createPromptMessage(text)),
    compact: () => sendPrompt("/compact"),
  };
}

export const claude: AgentDriver = {
  name: "claude",
  // Claude Code refuses `bypassPermissions` for root, so there the tools are allowed by name.
  unrestrictedArgs: Deno.uid() === 0
    ? ["--allowedTools", "Bash,Write,Agent"]
    : ["--permission-mode", "bypassPermissions"],
  subagentStep: { tool: { name: "Agent", input: { description: "Child", prompt: "Work.", run_in_background: false } } },
  formatSkillPrompt: (skill) => `/${skill}`,
  createWriteStep: (path) => ({ tool: { name: "Write", input: { file_path: path, content: "x\n" } } }),
  prepare(sandbox, model) {
    const platform = `${Deno.build.os}-${Deno.build.arch === "x86_64" ? "x64" : "arm64"}`;
    const modules = installNpmPackage("@anthropic-ai/claude-code@2.1.361");
    Object.assign(sandbox.env, {
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: API_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    });
    sandbox.write(join(sandbox.home, ".claude.json"), {
      hasCompletedOnboarding: true,
      theme: "dark",
      customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
      projects: { [sandbox.project]: { hasTrustDialogAccepted: true } },
    });
    return join(
      addToPath(sandbox, model, { claude: join(modules, "@anthropic-ai", `claude-code-${platform}`, "claude") }),
      "claude",
    );
  },
  trust: () => Promise.resolve(),
  open: (sandbox, options) => Promise.resolve(openClaude(sandbox, options)),
};
