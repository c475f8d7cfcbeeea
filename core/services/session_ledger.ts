// Refreshes one session's ledger for an interactive command. The cost does not depend on the size of the history.
import { dirname } from "@std/path";
import { type AppContext, getAgent } from "../agent/registry.ts";
import { markDuplicateFacts } from "../history/deduplication.ts";
import { readIndexOrEmpty } from "../history/index_file.ts";
import { ingestTranscriptsAsync } from "../history/ingest.ts";
import { getOriginalFacts, type Ledger } from "../history/ledger.ts";
import { refreshLedger } from "../history/refresh.ts";
import { catchError, listDirectory } from "../system/fs.ts";
import { readSessionMetadata } from "../transcripts/detection.ts";
import { readCurrentLedger, type SessionRef } from "./current_ledger.ts";

/** Rows are written in order, up to this skew. A fact that precedes the first row by more was copied. */
const MAX_ROW_SKEW_MS = 250;
/**
 * Without evidence of a fork, the number of transcripts that are checked for an equal first row. It is exceeded only if
 * file times were reset, as by a copy; the next history refresh compares the rest.
 */
const MAX_CHECKED_SIBLINGS = 24;

/** Like `refreshLedger`, but looks for a fork's copies only in the index and in the transcripts beside its own. */
export async function refreshOwnLedger(app: AppContext, session: SessionRef): Promise<Ledger | undefined> {
  return catchError(() => readCurrentLedger(app, session)) ??
    await refreshLedger(app, session, async (ledger, errors) => {
      const { sessions } = readIndexOrEmpty(app, errors);
      markDuplicateFacts(app, [ledger], new Map(sessions.map((summary) => [summary.key, summary])), errors);
      for (const { path, firstRowAt } of listPossibleParents(app, session, ledger)) {
        if (firstRowAt < ledger.firstRowAt && !hasUnattributedCopies(ledger)) break;
        await ingestTranscriptsAsync(app, [{ agent: session.agent, path }], (parent) => {
          if (parent.key !== ledger.key) markDuplicateFacts(app, [ledger, parent], new Map(), errors);
        });
      }
    });
}

/** Returns whether `ledger` counts a fact from before its first row, or starts at another session's compaction. */
function hasUnattributedCopies(ledger: Ledger): boolean {
  const facts = getOriginalFacts(ledger);
  return facts[0] === ledger.facts[0] && facts[0]?.[0] === "compaction" ||
    facts.some(([, , at]) => at && at < ledger.firstRowAt - MAX_ROW_SKEW_MS);
}

/** Lists the transcripts beside that of `session` that started no later and changed after its start, latest first. */
function listPossibleParents(
  app: AppContext,
  { agent: agentName, transcript = "" }: SessionRef,
  ledger: Ledger,
): { path: string; firstRowAt: number }[] {
  const agent = getAgent(app, agentName);
  // A parent's rows can have later times than its file, if the clock has changed.
  const startedAt = ledger.facts.reduce((minTime, [, , at]) => Math.min(minTime, at), ledger.fileCreatedAt);
  const directory = dirname(transcript);
  const siblings = (catchError(() => listDirectory(directory)) ?? []).flatMap(({ name }) => {
    const path = transcript.slice(0, directory.length + 1) + name;
    const info = name.endsWith(".jsonl") && path !== transcript &&
      catchError(() => agent.transcripts.getTranscriptInfo(path));
    if (!info || info.modifiedAt < startedAt - MAX_ROW_SKEW_MS) return [];
    return { path, distanceMs: Math.abs(info.modifiedAt - ledger.fileCreatedAt) };
  });
  return siblings.sort((a, b) => a.distanceMs - b.distanceMs)
    .slice(0, hasUnattributedCopies(ledger) ? undefined : MAX_CHECKED_SIBLINGS)
    .map(({ path }) => ({ path, firstRowAt: catchError(() => readSessionMetadata(agent, path))?.firstRowAt ?? 0 }))
    .filter(({ firstRowAt }) => firstRowAt && firstRowAt <= ledger.firstRowAt)
    .sort((a, b) => b.firstRowAt - a.firstRowAt);
}
