import type { ToolInput } from "../../core/agent/entry.ts";
import { createCommandInput, createPathInput, createTodoInput, type ToolArguments } from "../common/tool_input.ts";

/** The arguments that `normalizeToolInput` reads. */
export const TOOL_INPUT_SCHEMA = {
  command: "value",
  file_path: "value",
  notebook_path: "value",
  todos: "value",
} as const;

/** Converts the arguments of a call to one of Claude Code's built-in tools. */
export function normalizeToolInput(tool: string, input: ToolArguments, cwd: string): ToolInput {
  switch (tool) {
    case "Bash":
    case "PowerShell":
      return createCommandInput(input.command);
    case "Read":
      return createPathInput("read", [input.file_path], cwd);
    case "Edit":
    case "MultiEdit":
    case "Write":
    case "NotebookEdit":
      return createPathInput("edit", [input.file_path ?? input.notebook_path], cwd);
    case "TodoWrite":
      return createTodoInput(input.todos, "content");
    default:
      return {};
  }
}
