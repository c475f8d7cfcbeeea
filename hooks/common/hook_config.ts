// Claude Code and Codex list hooks in one shape: { hooks: { EVENT: [{ hooks: [HANDLER] }] } }.
import { isDebriefExecutable } from "../../core/system/executable.ts";
import type { Host } from "../../core/system/host.ts";
import { type JsonObject, toArray, toObject } from "../../core/util/json.ts";
import type { JsonEditor, JsonPath } from "../../core/util/json_editor.ts";
import { quotePowerShellArg, quoteShellArg } from "../../core/util/text.ts";

export const CHECK_SUBCOMMAND = "hook tool_check";

/** Formats the shell command that runs `program`. A bare name is guarded, so that a missing binary is silent. */
export function formatShellCommand(program: string, args: string): string {
  const line = `${quoteShellArg(program)} ${args}`;
  return program === "debrief" ? `command -v debrief >/dev/null && ${line} || true` : line;
}

/** Formats a shell command that always exits with 0. Copilot CLI denies a tool call whose PreToolUse hook fails. */
export function formatGuardedCommand(program: string, args: string): string {
  return formatShellCommand(program, args) + (program === "debrief" ? "" : " || true");
}

/** Formats the PowerShell command that runs `program`. It always exits with 0, and a missing binary is silent. */
export function formatPowerShellCommand(program: string, args: string): string {
  return `try { & ${quotePowerShellArg(program)} ${args} } catch {}; exit 0`;
}

const POWERSHELL_COMMAND = /^try \{ & '((?:[^'‘-‛]|['‘-‛]{2})*)'((?: [\w=-]+)+) \} catch \{\}; exit 0$/;

/** Matches a shell command that consists of a program, plain arguments and the optional guard. */
const SIMPLE_COMMAND =
  /^(?:command -v debrief >\/dev\/null && )?('(?:[^']|'\\'')*'|"[^"$`\\]*"|[^\s']+)((?: [\w=-]+)+)(?: \|\| true(?:; exit 0)?)?$/;

export interface DebriefCommand {
  program: string;
  args: string[];
  /** Whether no shell expands `program`, so that running the command runs nothing else. */
  isLiteral: boolean;
}

/** Returns the Debrief command that `handler` runs, or undefined if it runs anything else. */
export function parseDebriefCommand(host: Host, handler: unknown): DebriefCommand | undefined {
  const { command, args } = toObject(handler);
  if (typeof command !== "string") return undefined;
  const parsed = args
    ? { program: command, args: toArray(args).map(String), isLiteral: true }
    : parsePowerShellCommand(command) ?? parseShellCommand(command);
  return isDebriefExecutable(host, parsed.program) ? parsed : undefined;
}

function parsePowerShellCommand(command: string): DebriefCommand | undefined {
  const [, program, rest = ""] = POWERSHELL_COMMAND.exec(command) ?? [];
  if (program === undefined) return undefined;
  // A POSIX shell would parse the same text differently.
  const isLiteral = Deno.build.os === "windows";
  return { program: program.replace(/['‘-‛](.)/g, "$1"), args: rest.split(" ").slice(1), isLiteral };
}

function parseShellCommand(command: string): DebriefCommand {
  const [, word = "", rest = ""] = SIMPLE_COMMAND.exec(command) ?? [];
  const program = word.startsWith("'")
    ? word.slice(1, -1).replaceAll("'\\''", "'")
    : word.replace(/^"([^"$`\\]*)"$/, "$1");
  return { program, args: rest.split(" ").slice(1), isLiteral: program !== word || /^[\w./:@%+-]+$/.test(word) };
}

/** Returns whether `handler` runs `subcommand` as `init` writes it. A handler with other flags is the user's. */
export function isManagedHandler(host: Host, handler: unknown, subcommand = "hook"): boolean {
  return parseDebriefCommand(host, handler)?.args.join(" ").replace(/ --agent \w+$/, "") === subcommand;
}

/** Lists every handler in `hooks`, with its event and JSON path. */
export function listHandlers(hooks: unknown): { event: string; handler: JsonObject; path: JsonPath }[] {
  return Object.entries(toObject(hooks)).flatMap(([event, groups]) =>
    toArray(groups).flatMap((group, groupIndex) =>
      toArray(toObject(group).hooks).map((handler, handlerIndex) => ({
        event,
        handler: toObject(handler),
        path: ["hooks", event, groupIndex, "hooks", handlerIndex],
      }))
    )
  );
}

/** Removes the handler at `path`. With `preserveIndexes`, an emptied group remains if later groups would shift. */
export function removeHandler(
  editor: JsonEditor,
  path: JsonPath,
  remove: (path: JsonPath) => void,
  { preserveIndexes }: { preserveIndexes: boolean },
): void {
  const [, , groupIndex] = path;
  const group = path.slice(0, 3);
  if (toArray(editor.get([...group, "hooks"])).length > 1) remove(path);
  else if (preserveIndexes && Number(groupIndex) < toArray(editor.get(path.slice(0, 2))).length - 1) {
    editor.remove(path, () => true);
  } else remove(group);
}

/** Appends `handler` in a group with `matcher`. With `preserveIndexes`, it refills a group that `removeHandler` emptied. */
export function appendHandler(
  editor: JsonEditor,
  { event, matcher, handler }: { event: string; matcher?: string; handler: JsonObject },
  { preserveIndexes }: { preserveIndexes: boolean },
): void {
  const groupFields = matcher ? { matcher } : {};
  const emptyGroupIndex = toArray(editor.get(["hooks", event])).findIndex((group) =>
    JSON.stringify(group) === JSON.stringify({ ...groupFields, hooks: [] })
  );
  if (preserveIndexes && emptyGroupIndex >= 0) editor.append(["hooks", event, emptyGroupIndex, "hooks"], handler);
  else editor.append(["hooks", event], { ...groupFields, hooks: [handler] });
}

/** Replaces the managed handlers with `handlers`, one for each event. An existing handler keeps its index. */
export function setHandlers(
  host: Host,
  editor: JsonEditor,
  handlers: Record<string, JsonObject>,
  remove: (path: JsonPath) => void,
  { preserveIndexes = false } = {},
): void {
  const managed = listHandlers(editor.get(["hooks"])).filter(({ handler }) => isManagedHandler(host, handler));
  for (const entry of managed.toReversed()) {
    const { event, path } = entry;
    if (handlers[event] && entry === managed.find((first) => first.event === event)) editor.set(path, handlers[event]);
    else removeHandler(editor, path, remove, { preserveIndexes });
  }
  for (const [event, handler] of Object.entries(handlers)) {
    if (!managed.some((entry) => entry.event === event)) appendHandler(editor, { event, handler }, { preserveIndexes });
  }
}
