// The PreToolUse hooks that enforce checks, in the hook file format of Claude Code and Codex.
import type { ManagedFile } from "../../core/agent/installer.ts";
import { createManagedJsonEntries } from "../../core/install/managed_file.ts";
import type { Host } from "../../core/system/host.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { JsonEditor, JsonPath } from "../../core/util/json_editor.ts";
import { appendHandler, CHECK_SUBCOMMAND, isManagedHandler, listHandlers, removeHandler } from "./hook_config.ts";

/** A handler, and the regular expression for the names of the tools that start it. */
interface CheckHook {
  matcher: string;
  handler: JsonObject;
}

export function createCheckHook(matcher: string, fields: JsonObject): CheckHook {
  return { matcher, handler: { type: "command", ...fields, timeout: 10 } };
}

/** Replaces the check hooks in `editor` with `hooks`. A hook that is already there keeps its index. */
export function setCheckHooks(
  host: Host,
  editor: JsonEditor,
  hooks: CheckHook[],
  remove: (path: JsonPath) => void,
  { preserveIndexes = false } = {},
): void {
  const missingHooks = new Map(hooks.map((hook) => [JSON.stringify([hook.matcher, hook.handler]), hook]));
  const obsoletePaths = listHandlers(editor.get(["hooks"])).filter(({ handler, path }) =>
    isManagedHandler(host, handler, CHECK_SUBCOMMAND) &&
    !missingHooks.delete(JSON.stringify([editor.get([...path.slice(0, 3), "matcher"]), handler]))
  ).map(({ path }) => path);
  for (const path of obsoletePaths.toReversed()) removeHandler(editor, path, remove, { preserveIndexes });
  for (const hook of missingHooks.values()) {
    appendHandler(editor, { event: "PreToolUse", ...hook }, { preserveIndexes });
  }
}

export function createCheckHookFile(
  host: Host,
  path: string,
  hooks: CheckHook[],
  options?: { preserveIndexes: boolean },
): ManagedFile {
  return createManagedJsonEntries(path, hooks, (editor, requested, remove) => {
    setCheckHooks(host, editor, requested ?? [], remove, options);
  });
}
