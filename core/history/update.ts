import { basename } from "@std/path";
import type { AgentAdapter } from "../agent/adapter.ts";
import { createCursor, type TranscriptSource } from "../agent/transcript_source.ts";
import type { CustomCues } from "../signals/custom_cues.ts";
import { createConversationState } from "../signals/conversation_state.ts";
import { createSignalDetector } from "../signals/detector.ts";
import { isCursorOutdated, markCursorCurrent } from "../transcripts/revision.ts";
import { mapFactsToBranches, startBranchRun } from "./branches.ts";
import { collectError } from "./errors.ts";
import type { Ledger } from "./ledger.ts";
import { type CommandNamer, createLedgerWriter } from "./ledger_writer.ts";
import { replaceFacts } from "./repair.ts";

export interface UpdateOptions {
  agent: AgentAdapter;
  transcripts: TranscriptSource;
  cues: CustomCues;
  nameCommands: CommandNamer;
  /** The transcripts that may have changed. */
  paths: string[];
  /** Receives a message for each transcript that cannot be read. */
  errors: string[];
  /** When the ledger was last saved; 0 for a new one. */
  savedAt: number;
}

/** Reads new rows into `ledger`. If an older parser revision wrote its facts, repairs them from the transcripts first. */
export function updateLedger(ledger: Ledger, options: UpdateOptions): void {
  const { agent, paths, errors, savedAt } = options;
  // A purge leaves cursors and no facts. Rows older than this time were purged if their file has been read before.
  const purgedBefore = ledger.facts.length
    ? ledger.facts.reduce((minTime, [, , at]) => Math.min(minTime, at), Infinity)
    : savedAt;
  const storedCursors = Object.entries(ledger.cursors);
  // Names identify a file that was moved.
  const readNames = new Set(storedCursors.flatMap(([path, { offset }]) => offset ? basename(path) : []));
  const getMinTime = (path: string): number => readNames.has(basename(path)) ? purgedBefore : 0;

  const outdatedNames = storedCursors.flatMap(([path, cursor]) =>
    isCursorOutdated(cursor, agent) ? basename(path) : []
  );
  if (!ledger.facts.length || !paths.some((path) => outdatedNames.includes(basename(path)))) {
    return readTranscripts(ledger, options, getMinTime);
  }

  const rowTimes = new Set<number>();
  const readEntries: TranscriptSource["readEntries"] = (location, cursor, visit) =>
    options.transcripts.readEntries(location, cursor, (entry) => {
      if ("at" in entry) rowTimes.add(entry.at);
      return visit(entry);
      // A row that no longer yields an entry still proves that its time is covered.
    }, (at) => rowTimes.add(at));
  const conversation = { ...ledger.conversation, ...createConversationState(), pendingTurn: undefined };
  const rebuilt: Ledger = { ...ledger, cursors: {}, conversation, facts: [] };
  const allPaths = [...new Set([...Object.keys(ledger.cursors), ...paths])];
  const errorCount = errors.length;
  readTranscripts(
    rebuilt,
    { ...options, paths: allPaths, transcripts: { ...options.transcripts, readEntries } },
    getMinTime,
  );
  // The repair is repeated when every file is readable.
  if (errors.length > errorCount) return;

  const rebuiltNames = new Set(Object.keys(rebuilt.cursors).map((path) => basename(path)));
  const branches = new Map([...mapFactsToBranches(ledger), ...mapFactsToBranches(rebuilt)]);
  replaceFacts(ledger, rebuilt.facts, {
    rowTimes,
    hasMissingFile: [...readNames].some((name) => !rebuiltNames.has(name)),
  });
  const missingCursors = storedCursors.filter(([path]) => !rebuiltNames.has(basename(path)));
  const cursors = { ...Object.fromEntries(missingCursors), ...rebuilt.cursors };
  const { facts, copies, hasDeferredCommands } = ledger;
  Object.assign(ledger, { ...rebuilt, cursors, facts, copies, hasDeferredCommands, branchRuns: undefined });
  ledger.facts.forEach((fact, index) => {
    const branch = branches.get(fact);
    if (branch) startBranchRun(ledger, index, branch);
  });
}

/** When a file is read from its start, entries older than `getMinTime(path)` are ignored. */
function readTranscripts(
  ledger: Ledger,
  { agent, transcripts, cues, nameCommands, paths, errors }: UpdateOptions,
  getMinTime: (path: string) => number,
): void {
  const detector = createSignalDetector(ledger.conversation, cues);
  const writeEntry = createLedgerWriter(ledger, detector, nameCommands);
  for (const path of paths) {
    collectError(errors, path, () => {
      const cursor = ledger.cursors[path] ?? createCursor();
      const minTime = cursor.offset && transcripts.isCursorValid(path, cursor) ? 0 : getMinTime(path);
      if (!cursor.offset) {
        ledger.fileCreatedAt = Math.min(
          ledger.fileCreatedAt,
          transcripts.getTranscriptInfo(path)?.createdAt || Infinity,
        );
      }
      transcripts.readEntries(path, cursor, (entry) => {
        if (!(minTime && "at" in entry && entry.at < minTime)) writeEntry(entry, cursor.parserState);
      });
      markCursorCurrent(cursor, agent);
      ledger.cursors[path] = cursor;
    });
  }
  detector.flushState();
}
