import type { ToolInput } from "../../core/agent/entry.ts";
import {
  createCommandInput,
  createPatchInput,
  createPathInput,
  createTodoInput,
  type ToolArguments,
} from "../common/tool_input.ts";

/** Converts the arguments of a call to one of OpenCode's built-in tools. */
export function normalizeToolInput(tool: string, input: ToolArguments, cwd: string): ToolInput {
  switch (tool) {
    case "bash":
      return createCommandInput(input.command);
    case "read":
      return createPathInput("read", [input.filePath], cwd);
    case "edit":
    case "multiedit":
    case "write":
      return createPathInput("edit", [input.filePath], cwd);
    case "apply_patch":
    case "patch":
      return createPatchInput(input.patchText, cwd);
    case "todowrite": {
      const { todos } = input;
      return createTodoInput(Array.isArray(todos) && todos.filter((todo) => todo?.status !== "cancelled"), "content");
    }
    default:
      return {};
  }
}
