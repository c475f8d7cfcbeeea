import type { ToolInput } from "../../core/agent/entry.ts";
import { createCommandInput, createPatchInput, createPathInput, type ToolArguments } from "../common/tool_input.ts";

/** Converts the arguments of a call to a built-in tool. A hook payload has Claude Code's name for `tool`. */
export function normalizeToolInput(tool: string, input: ToolArguments, cwd: string): ToolInput {
  switch (tool) {
    case "bash":
    case "powershell":
    case "Bash":
      return createCommandInput(input.command);
    case "view":
    case "Read":
      return createPathInput("read", [input.path], cwd);
    case "create":
    case "edit":
    case "str_replace_editor":
    case "apply_patch":
    case "Write":
    case "Edit":
      if (!input.path) return createPatchInput(input.input ?? input.patch, cwd);
      return createPathInput(input.command === "view" ? "read" : "edit", [input.path], cwd);
    default:
      return {};
  }
}

/** Returns `value` as named arguments. The argument of `apply_patch` is the patch itself. */
export function toToolArguments(value: unknown): ToolArguments {
  return typeof value === "string" ? { input: value } : { ...value ?? {} };
}
