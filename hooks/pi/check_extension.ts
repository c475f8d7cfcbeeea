import type { CallFilter } from "../../core/agent/installer.ts";
import { generateFilterSource } from "../common/generated_script.ts";

/**
 * Generates the extension that asks `program` about each tool call that passes `filter`. It is separate from the main
 * extension, which a team may commit.
 */
export function generateCheckExtensionSource(program: string, filter: CallFilter): string {
  return `// @ts-nocheck
// Enforces the checks of your Debrief rules. \`debrief rules\` writes and removes this file.
import { execFile } from "node:child_process";
import { resolve } from "node:path";

const PROGRAM = ${JSON.stringify(program)};
${generateFilterSource(filter)}

async function getDenialReason({ toolName, input }, ctx) {
  const isChecked = toolName === "edit" || toolName === "write"
    ? passesFilter(PATH_FILTERS, resolve(ctx.cwd, input.path))
    : toolName === "bash" && passesFilter(COMMAND_FILTERS, input.command);
  if (!isChecked) return undefined;
  const payload = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    tool_name: toolName,
    tool_input: { command: input.command, path: input.path },
  });
  const stdout = await new Promise((onExit) => {
    const options = { timeout: 10_000, killSignal: "SIGKILL", windowsHide: true };
    execFile(PROGRAM, ["hook", "tool_check", "--agent", "pi"], options, (_, stdout) => onExit(stdout))
      .stdin.on("error", () => {}).end(payload);
  });
  return JSON.parse(stdout || "{}").hookSpecificOutput?.permissionDecisionReason;
}

export default function (pi) {
  pi.on("tool_call", async (event, ctx) => {
    // Pi blocks the call if this handler throws.
    const reason = await getDenialReason(event, ctx).catch(() => undefined);
    if (reason) return { block: true, reason };
  });
}
`;
}
