import type { AgentAdapter } from "../../agent/adapter.ts";
import type { HookEvent } from "../../agent/event.ts";
import { getSessionKey, getSessionPath } from "../../sessions/key.ts";
import { logFailure, tryOrLog } from "../../store/log.ts";
import type { Host } from "../../system/host.ts";
import { readJsonc } from "../../system/json_file.ts";
import { toObject, toText } from "../../util/json.ts";
import { sleepSync } from "../../util/time.ts";
import { createPathRelativizer } from "./checkout_paths.ts";
import { type CheckedRule, formatDenialReason } from "./denial.ts";
import { type CheckedCall, compileCheck } from "./matcher.ts";
import { type CheckedSession, hasRequiredCommandSucceeded } from "./requirement_progress.ts";

/** Returns one reason for each of `rules` that denies the tool call of `event`. A check that throws allows the call. */
export function listDenialReasons(
  host: Host,
  agent: AgentAdapter,
  event: HookEvent,
  rules: CheckedRule[],
): string[] {
  const { command, access, paths = [] } = event.tool?.input ?? {};
  const relativize = createPathRelativizer(host, event.cwd);
  const call: CheckedCall = { command, listEditedPaths: () => access === "edit" ? relativize(paths) : [] };
  return rules.flatMap((rule) => {
    const check = rule.checks.find((check) =>
      (check.kind === "deny_path" ? access === "edit" : command) && tryOrLog(host, () => {
        const matcher = compileCheck(check);
        return matcher.matches(call, () => {
          const session = findCheckedSession(host, agent, event);
          return !session || hasRequiredCommandSucceeded(host, matcher, session);
        });
      })
    );
    return check ? formatDenialReason(rule, check) : [];
  });
}

/** Lists the transcripts of the session and its subagents. Returns undefined if the session has no transcript. */
function findCheckedSession(
  host: Host,
  { name, transcripts: source }: AgentAdapter,
  { transcript, sessionId, subagentId }: HookEvent,
): CheckedSession | undefined {
  // The required command or an edit may still be in the agent's write buffer.
  if (source.writeDelayMs) sleepSync(source.writeDelayMs);
  if (!transcript || !source.getTranscriptInfo(transcript)) return undefined;
  // A subagent's event may name its own transcript, from which the parent's cannot be derived.
  const parent = subagentId && sessionId &&
    toText(toObject(readJsonc(getSessionPath(host, getSessionKey(name, sessionId)))).transcript);
  const locations = [transcript, parent || transcript].flatMap((
    location,
  ) => [location, ...source.listSubagentTranscripts(location, (error) => logFailure(host, error))]);
  return {
    key: getSessionKey(name, sessionId ?? transcript),
    id: sessionId,
    source,
    locations: [...new Set(locations)],
  };
}
