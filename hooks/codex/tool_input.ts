import type { ToolInput } from "../../core/agent/entry.ts";
import { toText } from "../../core/util/json.ts";
import { quoteShellArg } from "../../core/util/text.ts";
import {
  createCommandInput,
  createPatchInput,
  createPathInput,
  createTodoInput,
  type ToolArguments,
} from "../common/tool_input.ts";
import { decodePath } from "./paths.ts";

const SHELL_PROGRAM = /(?:^|[\\/])(?:(?:ba|da|z|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?$/i;
const SCRIPT_FLAG = /^(?:-l?c|-Command|\/c)$/i;

/** Converts the arguments of a call to one of Codex's built-in tools. A patch is under `input`. */
export function normalizeToolInput(tool: string, input: ToolArguments, cwd: string): ToolInput {
  switch (tool) {
    case "exec_command":
    case "shell":
    case "shell_command":
    case "local_shell":
      return createCommandInput(formatCommand(input.cmd ?? input.command));
    case "apply_patch":
      return createPatchInput(input.input, cwd);
    case "view_image":
      return createPathInput("read", [decodePath(toText(input.path))], cwd);
    case "update_plan":
      return createTodoInput(input.plan, "step");
    default:
      return {};
  }
}

/** Converts the input in a hook payload, where the shell tool is named `Bash` and a patch is under `command`. */
export function normalizeHookToolInput(tool: string, { command }: ToolArguments, cwd: string): ToolInput {
  return normalizeToolInput(tool === "Bash" ? "shell" : tool, { command, input: command }, cwd);
}

/** Converts an argument vector to a command line. For `["bash", "-lc", script]`, that is the script. */
function formatCommand(command: unknown): unknown {
  if (!Array.isArray(command)) return command;
  const args = command.map(toText);
  const isScript = SHELL_PROGRAM.test(args[0] ?? "") && SCRIPT_FLAG.test(args.at(-2) ?? "");
  return isScript ? args.at(-1) : args.map(quoteShellArg).join(" ");
}
