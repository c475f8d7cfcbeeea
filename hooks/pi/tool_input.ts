import type { ToolInput } from "../../core/agent/entry.ts";
import { toText } from "../../core/util/json.ts";
import { createCommandInput, createPathInput, type ToolArguments } from "../common/tool_input.ts";

/** Converts the arguments of a call to one of Pi's built-in tools. Pi has no todo list. */
export function normalizeToolInput(tool: string, input: ToolArguments, cwd: string): ToolInput {
  switch (tool) {
    case "bash":
    case "powershell":
      return createCommandInput(input.command);
    case "read":
    case "edit":
    case "write":
      // Pi removes the `@` of a file mention from a path.
      return createPathInput(tool === "read" ? "read" : "edit", [toText(input.path).replace(/^@/, "")], cwd);
    default:
      return {};
  }
}
