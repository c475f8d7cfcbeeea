import { resolve } from "@std/path";
import { TODO_STATUSES, type ToolInput } from "../../core/agent/entry.ts";
import { toObject, toText } from "../../core/util/json.ts";

/** The arguments of a tool call: a view of a transcript row, or the parsed input of a hook payload. */
export type ToolArguments = { readonly [name: string]: unknown };

const PATCH_PATH = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export function createCommandInput(command: unknown): ToolInput {
  return typeof command === "string" && command ? { command } : {};
}

/** Resolves those of `paths` that are non-empty strings against `cwd`. */
export function createPathInput(access: ToolInput["access"], paths: unknown[], cwd: string): ToolInput {
  const resolvedPaths = paths.map(toText).filter(Boolean).map((path) => resolve(cwd || "/", path));
  return resolvedPaths.length ? { access, paths: resolvedPaths } : {};
}

/** Returns the files that `patch`, in the format of OpenAI's `apply_patch` tool, edits. */
export function createPatchInput(patch: unknown, cwd: string): ToolInput {
  return createPathInput("edit", [...toText(patch).matchAll(PATCH_PATH)].map(([, path]) => path?.trim()), cwd);
}

/** Converts a list of objects that have a `status`, and their text under `textKey`. An unknown status is pending. */
export function createTodoInput(items: unknown, textKey: string): ToolInput {
  if (!Array.isArray(items)) return {};
  const todos = items.map(toObject).map((item) => ({
    text: toText(item[textKey]),
    status: TODO_STATUSES.find((status) => status === item.status) ?? "pending",
  }));
  return { todos: todos.filter(({ text }) => text) };
}
