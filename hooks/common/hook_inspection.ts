// Reads the installed hooks so that `doctor` can probe them.
import { createWarning, type Diagnostic } from "../../core/agent/diagnostic.ts";
import type { InstalledHook } from "../../core/agent/inspector.ts";
import { readText } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { type JsonObject, toArray, toCount, toObject } from "../../core/util/json.ts";
import { createJsonEditor } from "../../core/util/json_editor.ts";
import { CHECK_SUBCOMMAND, isManagedHandler, listHandlers, parseDebriefCommand } from "./hook_config.ts";

/** The events that Debrief handles, in session order, with sample payload fields. */
const EVENTS = new Map<string, JsonObject>([
  ["SessionStart", { source: "startup" }],
  ["UserPromptSubmit", { prompt: "A probe from debrief doctor" }],
  ["PreToolUse", { tool_name: "Read" }],
  ["PostToolUse", { tool_name: "Read" }],
  ["PostToolUseFailure", { tool_name: "Read" }],
  ["SubagentStart", { agent_id: "doctor" }],
  ["Stop", {}],
  ["PreCompact", { trigger: "manual" }],
  ["SessionEnd", { reason: "other" }],
]);

export function createInstalledHook(
  event: string,
  program: string,
  command: string[],
  timeoutSeconds: number,
): InstalledHook {
  const payload = { hook_event_name: event, session_id: "doctor", ...EVENTS.get(event) };
  return { event, payload, program, command, timeoutMs: Math.min(timeoutSeconds || 60, 60) * 1000 };
}

/** Returns the payload for a call of the agent's shell tool, `toolName`, that runs `command`. */
export function createShellCallPayload(toolName: string, command: string): JsonObject {
  return { hook_event_name: "PreToolUse", session_id: "doctor", tool_name: toolName, tool_input: { command } };
}

/** Returns the Debrief hooks in `list`, and a warning for each one that mentions Debrief but is unsafe to probe. */
export function inspectHooks(
  host: Host,
  file: string,
  list: unknown,
): { hooks: InstalledHook[]; findings: Diagnostic[] } {
  const hooks: InstalledHook[] = [];
  const findings: Diagnostic[] = [];
  for (const { event, handler } of listHandlers(list)) {
    // A check hook records no event, so it has a probe of its own.
    if (isManagedHandler(host, handler, CHECK_SUBCOMMAND)) continue;
    const parsed = parseDebriefCommand(host, handler);
    const commandLine = [handler.command, ...toArray(handler.args)].join(" ");
    const subject = `The ${event} hook \`${commandLine.slice(0, 200)}\` in ${file}`;
    if (parsed?.isLiteral && parsed.args[0] === "hook" && EVENTS.has(event)) {
      // On Windows the agent's shell depends on the machine, so the program is run directly.
      const isDirect = handler.args || Deno.build.os === "windows";
      const command = isDirect ? [parsed.program, ...parsed.args] : ["/bin/sh", "-c", commandLine];
      hooks.push(createInstalledHook(event, parsed.program, command, toCount(handler.timeout)));
    } else if (/\bdebrief(\.exe)?["']? hook\b/.test(commandLine)) {
      const fix = "Try it by hand, or replace it with the hooks of `debrief init`";
      findings.push(
        createWarning(`${subject} was not tried: it is not a plain call of Debrief for an event that it knows`, fix),
      );
    } else if (commandLine.includes("precompact_reflect.py")) {
      findings.push(createWarning(`${subject} runs the script that Debrief replaces`, "Remove that entry"));
    }
  }
  const events = hooks.map(({ event }) => event);
  if (events.includes("SessionStart") && !events.includes("SubagentStart")) {
    findings.push(createWarning(
      `${file} has no SubagentStart hook, so personal rules do not reach subagents`,
      "Run the command that installed these hooks again, such as `debrief init`",
    ));
  }
  const order = [...EVENTS.keys()];
  return { hooks: hooks.sort((a, b) => order.indexOf(a.event) - order.indexOf(b.event)), findings };
}

/** Reads an agent's file as strict JSON. Throws an error with the line and column if it is invalid. */
export function readStrictJson(path: string): JsonObject {
  return toObject(createJsonEditor(readText(path) ?? "", path).get([]));
}
