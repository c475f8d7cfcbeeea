// Stores how far a `require` check has read a long session, so that the next check reads only the new rows. The file
// has times and ids, and no command.
import * as v from "valibot";
import { createCursor, Cursor, type TranscriptSource } from "../../agent/transcript_source.ts";
import { readDocument, serializeDocument } from "../../store/document.ts";
import { getStorePath } from "../../store/layout.ts";
import { tryOrLog } from "../../store/log.ts";
import { catchError, writePrivateFile } from "../../system/fs.ts";
import type { Host } from "../../system/host.ts";
import { sumBy } from "../../util/arrays.ts";
import { hashTextToHex } from "../../util/hash.ts";
import { sleepSync } from "../../util/time.ts";
import { VERSION } from "../../version.ts";
import type { Matcher } from "./matcher.ts";
import { getEffect, isRequirementMet, readRecordedCalls, type RecordedCall } from "./recorded_calls.ts";

/** A shorter transcript is read faster than its progress is saved. */
const MIN_CURSOR_OFFSET = 256 << 10;

/** An agent that wrote to a transcript within this time may be about to write again. */
const RECENT_WRITE_MS = 1000;

const Progress = v.object({
  files: v.record(v.string(), v.object({ cursor: Cursor, cwd: v.optional(v.string()) })),
  /** The last successful call with an effect, and those that have no result yet. */
  calls: v.array(v.object({
    id: v.string(),
    startedAt: v.number(),
    endedAt: v.number(),
    outcome: v.optional(v.literal("ok")),
    effect: v.picklist(["edit", "proof"]),
  })),
});
type Progress = v.InferOutput<typeof Progress>;

const PROGRESS_FORMAT = { schema: v.object({ checks: v.record(v.string(), Progress) }) };

export interface CheckedSession {
  key: string;
  id?: string;
  source: TranscriptSource;
  locations: string[];
}

/** Returns whether the command that `matcher` requires has succeeded since the last edit in `session`. */
export function hasRequiredCommandSucceeded(host: Host, matcher: Matcher, session: CheckedSession): boolean {
  const { key, id, source, locations } = session;
  const path = getStorePath(host, "checkProgress", key);
  const checkKey = hashTextToHex(JSON.stringify([VERSION, source.parserRevision, matcher.check]));
  const { checks = {} } = catchError(() => readDocument(path, PROGRESS_FORMAT)) ?? {};
  const stored = checks[checkKey];
  const isValid = stored &&
    Object.entries(stored.files).every(([location, { cursor }]) =>
      locations.includes(location) && catchError(() => source.isCursorValid(location, cursor))
    );
  const progress: Progress = isValid ? stored : { files: {}, calls: [] };
  for (const location of locations) progress.files[location] ??= { cursor: createCursor() };
  const sumOffsets = (): number => sumBy(Object.values(progress.files), ({ cursor }) => cursor.offset);

  const startOffset = sumOffsets();
  let calls = readRecordedCalls(host, source, locations, id, progress);
  if (source.streamedWriteDelayMs && canHaveBufferedRows(host, matcher, session, calls)) {
    sleepSync(source.streamedWriteDelayMs);
    calls = readRecordedCalls(host, source, locations, id, { ...progress, calls });
  }
  if (sumOffsets() > Math.max(startOffset, MIN_CURSOR_OFFSET)) {
    checks[checkKey] = { files: progress.files, calls: selectDecisiveCalls(matcher, calls) };
    tryOrLog(host, () => writePrivateFile(path, serializeDocument(PROGRESS_FORMAT, { checks })));
  }
  return isRequirementMet(matcher, calls);
}

function canHaveBufferedRows(host: Host, matcher: Matcher, session: CheckedSession, calls: RecordedCall[]): boolean {
  const { source, locations } = session;
  return calls.some((call) => !call.outcome && getEffect(matcher, call)) ||
    locations.some((location) => host.now() - (source.getTranscriptInfo(location)?.modifiedAt ?? 0) < RECENT_WRITE_MS);
}

function selectDecisiveCalls(matcher: Matcher, calls: RecordedCall[]): Progress["calls"] {
  const lastSuccess = calls.findLast((call) => call.outcome === "ok" && getEffect(matcher, call));
  return calls.filter((call) => call === lastSuccess || !call.outcome).flatMap((call) => {
    const { id, startedAt, endedAt } = call;
    const effect = getEffect(matcher, call);
    return effect ? { id, startedAt, endedAt, effect, outcome: call.outcome && "ok" as const } : [];
  });
}
