import { sumTokens, type TranscriptEntry } from "../agent/entry.ts";
import { skipRereadTurns } from "../sessions/reread.ts";
import type { SignalDetector } from "../signals/detector.ts";
import { isConfidentRuleOrCorrection } from "../signals/signal.ts";
import { hashText } from "../util/hash.ts";
import { startBranchRun } from "./branches.ts";
import { IdTable } from "./id_table.ts";
import {
  type CommandNames,
  type Fact,
  FAST_SUFFIX,
  type Ledger,
  type MarkerFact,
  type ReplyDetails,
  type ReplyFact,
  type ToolCallFact,
  UNNAMED_COMMANDS,
} from "./ledger.ts";

type Entry<Kind> = Extract<TranscriptEntry, { kind: Kind }>;

/** Names the commands of a shell command line. */
export type CommandNamer = (line: string) => CommandNames;

/** The parser state of the transcript being read. Its `factBranch` is the branch at the cursor. */
type FileState = { factBranch?: unknown };

const EXPECTED_NEW_FACT_COUNT = 500;
/** The indexes of the token counts and the cost in a `ReplyFact`. */
const USAGE_INDEXES = [4, 5, 6, 7, 8, 9] as const;

/** For each tool whose input had a command, paths or todos: whether it is a shell. This saves decoding inputs. */
const shellFlagsByTool = new Map<string, boolean>();

/** Returns the id of the fact that `entry` creates or, for a result, completes. */
export function getFactId(entry: Entry<"reply" | "call" | "result" | "file" | MarkerFact[0]>): number {
  const { kind, id } = entry;
  if (kind === "reply") return hashText(id);
  if (kind === "file") return hashText(id, entry.path);
  return hashText(kind === "result" ? "call" : kind, id);
}

function toReplyFact(entry: Entry<"reply">, id: number): ReplyFact {
  const { at, tokens: { input, output, cache_write, cache_read }, longCacheTokens = 0, cost = 0, tier } = entry;
  const model = tier === "fast" ? entry.model + FAST_SUFFIX : entry.model;
  const fact: ReplyFact = [
    "reply",
    id,
    at,
    model,
    input,
    output,
    cache_write,
    cache_read,
    longCacheTokens,
    cost,
  ];
  setReplyDetails(fact, {
    tier: tier === "fast" ? undefined : tier,
    region: entry.region === "us" ? entry.region : undefined,
    webSearchCount: entry.webSearchCount || undefined,
    isOutputPartial: entry.isOutputPartial || undefined,
    thread: entry.isAuxiliary ? `${entry.subagent?.id.slice(-8) ?? ""} ${entry.subagent?.name ?? ""}` : undefined,
  });
  return fact;
}

/** Stores `details` in `reply` unless all of them are absent. */
function setReplyDetails(reply: ReplyFact, details: ReplyDetails): void {
  const { tier, region, webSearchCount, isOutputPartial, thread } = details;
  if ((tier ?? region ?? webSearchCount ?? isOutputPartial ?? thread) !== undefined) reply[10] = details;
  else if (reply[10]) reply.pop();
}

/** Merges another row of a streamed reply into `stored`. Early rows can lack the final usage and billing fields. */
function mergeReply(stored: ReplyFact, row: ReplyFact): void {
  for (const index of USAGE_INDEXES) if (row[index] > stored[index]) stored[index] = row[index];
  if (row[3].length > stored[3].length && row[3] === stored[3] + FAST_SUFFIX) stored[3] = row[3];
  if (!stored[10] && !row[10]) return;
  const storedDetails = stored[10] ?? {};
  const rowDetails = row[10] ?? {};
  setReplyDetails(stored, {
    tier: storedDetails.tier ?? rowDetails.tier,
    region: storedDetails.region ?? rowDetails.region,
    webSearchCount: Math.max(storedDetails.webSearchCount ?? 0, rowDetails.webSearchCount ?? 0) || undefined,
    isOutputPartial: storedDetails.isOutputPartial && rowDetails.isOutputPartial,
    // A row without the subagent's name ends in the space.
    thread: storedDetails.thread?.endsWith(" ") ? rowDetails.thread ?? storedDetails.thread : storedDetails.thread,
  });
}

function addCommandNames(ledger: Ledger, fact: ToolCallFact, entry: Entry<"call">, nameCommands: CommandNamer): void {
  if (fact[5] !== undefined) return;
  const isShell = shellFlagsByTool.get(entry.tool);
  if (isShell === false) return;
  if (isShell && ledger.hasDeferredCommands) return void fact.push(UNNAMED_COMMANDS[0]);
  const { command, paths, todos } = entry.readInput();
  if (command) fact.push(...nameCommands(command));
  if (command || paths || todos) shellFlagsByTool.set(entry.tool, Boolean(command));
}

function addReportedUsage(ledger: Ledger, at: number, { tokens, cost, models }: Entry<"usage_total">): void {
  const stored = ledger.reportedUsage?.snapshots;
  const snapshots = models ? [...stored?.filter((snapshot) => snapshot.at < at) ?? [], { at, models }] : stored;
  ledger.reportedUsage = { at, tokens, cost, snapshots };
}

/**
 * Returns a visitor that writes entries into `ledger`. A repeated entry is merged with its existing fact, so neither
 * the order of files nor reading one twice changes a metric.
 */
export function createLedgerWriter(
  ledger: Ledger,
  detector: SignalDetector,
  nameCommands: CommandNamer,
): (entry: TranscriptEntry, fileState: FileState) => void {
  // A purge removes the facts that the runs refer to.
  if (!ledger.facts.length) delete ledger.branchRuns;
  let branch: unknown;
  let runBranch: string | undefined;
  const { facts } = ledger;
  const indexesById = new IdTable(facts.length + EXPECTED_NEW_FACT_COUNT);
  facts.forEach((fact, index) => indexesById.add(fact[1], index));
  let latestFactAt = facts.at(-1)?.[2] ?? 0;

  const getFact = (index: number): Fact | undefined => index < 0 ? undefined : facts[index];

  /** Appends `fact`, or returns the existing fact with the same id. */
  function addFact(fact: Fact): Fact | undefined {
    const { 1: id, 2: at } = fact;
    const existing = getFact(indexesById.add(id, facts.length));
    latestFactAt = Math.max(latestFactAt, at);
    if (existing) existing[2] = Math.min(existing[2], at);
    else {
      if (branch !== runBranch && typeof branch === "string") {
        startBranchRun(ledger, facts.length, runBranch = branch);
      }
      facts.push(fact);
    }
    return existing;
  }

  /** Returns whether the marker is new. */
  const addMarker = (kind: MarkerFact[0], id: string, at: number): boolean => !addFact([kind, hashText(kind, id), at]);
  const detectSignal = skipRereadTurns(detector, ({ id, at }) => addMarker("prompt", id, at));

  return (entry, fileState) => {
    branch = fileState.factBranch;
    switch (entry.kind) {
      case "metadata":
        if (entry.metadata.branch) ledger.branch = fileState.factBranch = entry.metadata.branch;
        ledger.firstRowAt = Math.min(ledger.firstRowAt, entry.metadata.firstRowAt || Infinity);
        break;
      case "interruption":
      case "compaction":
        addMarker(entry.kind, entry.id, entry.at);
        break;
      case "reply": {
        // An API error has no usage, and neither has a reply that a fork kept across a compaction.
        if (!sumTokens(entry.tokens)) break;
        const reply = toReplyFact(entry, getFactId(entry));
        const existing = addFact(reply);
        if (existing?.[0] === "reply") mergeReply(existing, reply);
        return;
      }
      case "call": {
        const newCall: ToolCallFact = ["call", getFactId(entry), entry.at, entry.tool, ""];
        const call = addFact(newCall) ?? newCall;
        if (call[0] !== "call") break;
        // A later row of the same call has the tool's qualified name.
        call[3] = entry.tool;
        addCommandNames(ledger, call, entry, nameCommands);
        return;
      }
      case "result": {
        const call = getFact(indexesById.get(getFactId(entry)));
        if (call?.[0] === "call") call[4] = entry.outcome;
        break;
      }
      case "file":
        addFact([
          "file",
          getFactId(entry),
          entry.at,
          entry.action,
          hashText(entry.path),
          entry.added,
          entry.removed,
        ]);
        return;
      case "usage_total":
        addReportedUsage(ledger, latestFactAt, entry);
        break;
    }
    const signal = detectSignal(entry);
    if (signal && isConfidentRuleOrCorrection(signal)) addMarker("correction", signal.id, signal.at);
  };
}
