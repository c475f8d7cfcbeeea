import type { CallFilter } from "../../core/agent/installer.ts";
import { generateFilterSource } from "../common/generated_script.ts";
import { PROGRAM_ENV_SOURCE } from "./plugin.ts";

/**
 * Generates the plugin that asks `program` about each tool call that passes `filter`. It is separate from the main
 * plugin, which a team may commit.
 */
export function generateCheckPluginSource(program: string, filter: CallFilter): string {
  return `// Enforces the checks of your Debrief rules. \`debrief rules\` writes and removes this file.
import { execFile } from "node:child_process";

const PROGRAM = ${JSON.stringify(program)};
const PROGRAM_ENV = ${PROGRAM_ENV_SOURCE};
${generateFilterSource(filter)}

async function getDenialReason(cwd, { tool, sessionID }, { args: { command, filePath, patchText } }) {
  const isChecked = ["edit", "multiedit", "write", "apply_patch"].includes(tool)
    ? passesFilter(PATH_FILTERS, [cwd, filePath, patchText].join())
    : tool === "bash" && passesFilter(COMMAND_FILTERS, command);
  if (!isChecked) return undefined;
  const payload = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: sessionID,
    cwd,
    tool_name: tool,
    tool_input: { command, filePath, patchText },
  });
  const stdout = await new Promise((onExit) => {
    const options = { env: { ...process.env, ...PROGRAM_ENV }, timeout: 10_000, killSignal: "SIGKILL", windowsHide: true };
    execFile(PROGRAM, ["hook", "tool_check", "--agent", "opencode"], options, (_, stdout) => onExit(stdout))
      .stdin.on("error", () => {}).end(payload);
  });
  return JSON.parse(stdout || "{}").hookSpecificOutput?.permissionDecisionReason;
}

export const DebriefChecks = async ({ directory }) => ({
  async "tool.execute.before"(input, output) {
    // OpenCode denies the call if this hook throws, and gives the message to the model.
    const reason = await getDenialReason(directory, input, output).catch(() => undefined);
    if (reason) throw new Error(reason);
  },
});
`;
}
