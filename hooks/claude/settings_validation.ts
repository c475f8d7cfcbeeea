// The validation that Claude Code 2.1.358 was observed to apply to a settings file.
import * as v from "valibot";
import { createProblem, createWarning, type Diagnostic } from "../../core/agent/diagnostic.ts";
import { isObject, type JsonObject, toObject } from "../../core/util/json.ts";
import { parseWithSchema } from "../../core/util/schema.ts";
import { listHandlers } from "../common/hook_config.ts";
import { readStrictJson } from "../common/hook_inspection.ts";

const EVENTS =
  `PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit UserPromptExpansion
SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch
PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged DirectoryAdded
MessageDisplay PreSkillShellCommand`.split(/\s/);
const HANDLER_TYPES: unknown[] = ["command", "prompt", "agent", "http", "mcp_tool"];

const OptionalObject = v.optional(v.custom(isObject, "expected an object"));
const OptionalBoolean = v.optional(v.boolean("expected true or false"));
const OptionalList = v.optional(v.array(v.unknown(), "expected a list"));

/** Covers only the keys that users commonly edit by hand. */
const Settings = v.looseObject({
  env: OptionalObject,
  statusLine: OptionalObject,
  enabledPlugins: OptionalObject,
  permissions: v.optional(
    v.looseObject({ allow: OptionalList, deny: OptionalList, ask: OptionalList }, "expected an object"),
  ),
  model: v.optional(v.string("expected text")),
  cleanupPeriodDays: v.optional(v.number("expected a number")),
  disableAllHooks: OptionalBoolean,
  includeCoAuthoredBy: OptionalBoolean,
});

/** Reads a settings file, and throws if Claude Code would ignore all of it. */
export function readValidatedSettings(path: string): JsonObject {
  const settings = readStrictJson(path);
  parseWithSchema(Settings, settings, path);
  const invalidHook = listHandlers(settings.hooks).find(({ event, handler }) =>
    event === "PreToolUse" && !HANDLER_TYPES.includes(handler.type)
  );
  if (invalidHook) {
    throw new Error(
      `Cannot use ${path}: ${invalidHook.path.join(".")}: no hook has the type "${invalidHook.handler.type}"`,
    );
  }
  return settings;
}

/** Reports the hook entries that Claude Code skips, after a dialog that blocks its startup. */
export function findSkippedHooks(path: string, { hooks }: JsonObject): Diagnostic[] {
  const fix = "Remove that entry; the `feedback` settings hold the conditions for feedback";
  const dialog = "Claude Code skips it, and stops at a dialog when it starts";
  return [
    ...Object.keys(toObject(hooks)).filter((event) => !EVENTS.includes(event)).map((event) =>
      event === "PostTaskCompletion"
        ? createProblem(`${path}: there is no event ${event}. ${dialog}`, fix)
        : createWarning(
          `${path}: ${event} is not an event of Claude Code 2.1.358`,
          "Remove it, unless your version knows it",
        )
    ),
    ...listHandlers(hooks).filter(({ event, handler }) =>
      EVENTS.includes(event) && !HANDLER_TYPES.includes(handler.type)
    )
      .map(({ event, handler }) =>
        createProblem(`${path}: a ${event} hook has the type "${handler.type}". ${dialog}`, fix)
      ),
  ];
}
