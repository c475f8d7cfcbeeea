import type { AgentAdapter } from "../core/agent/adapter.ts";
import { EVENT_KINDS } from "../core/agent/event.ts";
import { type AppContext, createAgentContext, getAgent } from "../core/agent/registry.ts";
import { findSharedBackupHook } from "../core/config/ownership.ts";
import { REFLECT_MODES, type Settings } from "../core/config/settings.ts";
import { handleEvent } from "../core/events/handle_event.ts";
import { logFailure, logMessage } from "../core/store/log.ts";
import { type Host, isDisableValue } from "../core/system/host.ts";
import { isObject } from "../core/util/json.ts";
import { getErrorMessage } from "../core/util/text.ts";
import { getCurrentHost } from "./current_host.ts";
import type { HookFlags } from "./hook_flags.ts";
import { print, printError, readPayload } from "./io.ts";

const SHARED_BACKUP_WARNING = "--backup is ignored in a shared hook; set reflect.backup in your settings";

/** Handles one event, and never throws. Returns false if stdin is empty and `hook` was not an explicit argument. */
export async function handleHookInput(
  agents: AgentAdapter[],
  args: string[],
  { isExplicit }: { isExplicit: boolean },
): Promise<boolean> {
  let host: Host | undefined;
  try {
    host = getCurrentHost();
    const payload = await readPayload();
    if (payload === undefined && !isExplicit) return false;
    if (isDisableValue(host.env.DEBRIEF_DISABLE)) return true;
    await processPayload(createAgentContext(host, agents), args, payload);
  } catch (error) {
    if (host) logFailure(host, error);
    if (!host || args.includes("--verbose")) printError(`debrief: ${getErrorMessage(error)}`);
  }
  return true;
}

async function processPayload(host: AppContext, args: string[], payload: unknown): Promise<void> {
  // Claude Code's hooks have no arguments, and need no parser.
  const flags: HookFlags = args.length ? (await import("./hook_flags.ts")).parseHookFlags(args) : { _: [] };
  const [name] = flags._;
  const kind = EVENT_KINDS.find((kind) => kind === name);
  if (name !== undefined && !kind) {
    throw new Error(`Unknown hook event "${name}": expected one of ${EVENT_KINDS.join(", ")}`);
  }
  if (payload === undefined && !kind) {
    throw new Error("Cannot parse the hook's input: expected a JSON object, got empty input");
  }
  const json = payload === undefined ? {} : payload;
  if (!isObject(json)) throw new Error("The hook's input is not a JSON object");

  const agent = getAgent(host, String(flags.agent ?? "claude"));
  if (agent.hooks.isForeignPayload?.(json, host)) return;
  await agent.preload?.(host);
  const event = agent.hooks.decodeEvent(json, host, kind);

  const mode = REFLECT_MODES.findLast((mode) => flags[mode]);
  const settings: Partial<Settings> = { ...mode && { "reflect.mode": mode } };
  if (flags.backup) {
    const sharedPath = findSharedBackupHook(host, event.cwd);
    if (!sharedPath) settings["reflect.backup"] = true;
    else logMessage(host, `[Settings] ${sharedPath}: ${SHARED_BACKUP_WARNING}`);
  }
  const effects = await handleEvent(host, agent, event, settings);
  const response = agent.hooks.encodeResponse(event, effects);
  if (response) print(response);
  if (!flags.verbose) return;
  const effectKinds = effects.map(({ kind }) => kind).join(", ") || "none";
  printError(
    `debrief: ${event.kind} session=${event.sessionId ?? "unknown"} mode=${
      mode ?? "from settings"
    }; effects: ${effectKinds}`,
  );
}
