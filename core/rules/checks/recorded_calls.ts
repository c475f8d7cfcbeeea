import type { ToolOutcome } from "../../agent/entry.ts";
import { createCursor, type Cursor, type TranscriptSource } from "../../agent/transcript_source.ts";
import type { Host } from "../../system/host.ts";
import { createPathRelativizer } from "./checkout_paths.ts";
import type { CheckedCall, Matcher } from "./matcher.ts";

/** A shell command, an edit or a denied call in a transcript. */
export interface RecordedCall extends CheckedCall {
  id: string;
  startedAt: number;
  /** The time of the result, or `startedAt` if there is none. */
  endedAt: number;
  outcome?: ToolOutcome;
  /** The reason that the agent received, if a check denied the call. */
  denialReason?: string;
  /** The result of `getEffect`, for a call that was stored without its command and paths. */
  effect?: "edit" | "proof";
}

/** The state of an earlier read: each transcript's cursor and first directory, and the calls that still matter. */
export interface ReadProgress {
  files: Record<string, { cursor: Cursor; cwd?: string }>;
  calls: RecordedCall[];
}

/**
 * Reads the calls of one session from the transcripts at `locations`, in the order in which they ended. With
 * `sessionId`, a transcript after the first is skipped if it belongs to another session. The cursors of `progress`
 * are advanced.
 */
export function readRecordedCalls(
  host: Host,
  source: TranscriptSource,
  locations: string[],
  sessionId?: string,
  progress?: ReadProgress,
): RecordedCall[] {
  const calls = new Map(progress?.calls.map((call) => [call.id, call]));
  for (const location of locations) {
    const file = progress?.files[location] ?? { cursor: createCursor() };
    let relativize = file.cwd ? createPathRelativizer(host, file.cwd) : undefined;
    let isOtherSession = false;
    source.readEntries(location, file.cursor, (entry) => {
      if (entry.kind === "metadata") {
        const { id, cwd } = entry.metadata;
        if (cwd) relativize ??= createPathRelativizer(host, file.cwd = cwd);
        return isOtherSession = Boolean(
          sessionId && id && location !== locations[0] && source.getSessionId(location, id) !== sessionId,
        );
      }
      if (entry.kind === "call") {
        const { id, at } = entry;
        const { command, access, paths = [] } = entry.readInput();
        if (!command && access !== "edit") return;
        const listEditedPaths = command ? undefined : () => relativize?.(paths) ?? [];
        calls.set(id, { id, startedAt: at, endedAt: at, ...calls.get(id), command, listEditedPaths });
      } else if (entry.kind === "result") {
        const { id, at, outcome } = entry;
        const denialReason = outcome === "denied" ? entry.readOutput() : undefined;
        if (!denialReason && !calls.has(id)) return;
        calls.set(id, { id, startedAt: at, ...calls.get(id), endedAt: at, outcome, denialReason });
      }
    });
    // The next read must reach the metadata again.
    if (isOtherSession) file.cursor = createCursor();
  }
  return [...calls.values()].sort((a, b) => a.endedAt - b.endedAt);
}

/** Returns whether, among the first `callCount` of `calls`, the required command succeeded after the last edit. */
export function isRequirementMet(matcher: Matcher, calls: RecordedCall[], callCount = calls.length): boolean {
  for (let index = callCount - 1; index >= 0; index--) {
    const call = calls[index];
    const effect = call?.outcome === "ok" && getEffect(matcher, call);
    if (effect) return effect === "proof";
  }
  return false;
}

/** Returns whether a success of `call` is an edit in the checkout, or proves the requirement of `matcher`. */
export function getEffect(matcher: Matcher, call: RecordedCall): RecordedCall["effect"] {
  if (call.effect) return call.effect;
  if (call.listEditedPaths?.().length) return "edit";
  return matcher.provesRequirement(call) ? "proof" : undefined;
}
