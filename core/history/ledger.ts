import * as v from "valibot";
import type { FileAction, ToolOutcome } from "../agent/entry.ts";
import { Cursor } from "../agent/transcript_source.ts";
import { followMoves } from "../projects/moves.ts";
import { ConversationState } from "../signals/conversation_state.ts";
import { readOrQuarantine, serializeDocument } from "../store/document.ts";
import { getStorePath, listKeys } from "../store/layout.ts";
import { migrateLedgerV1 } from "../store/migrations.ts";
import { OWNER_ONLY_MODE, writeFileDurably, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";

/** What few replies have. See the `reply` entry for the billing fields. */
export interface ReplyDetails {
  tier?: string;
  region?: string;
  webSearchCount?: number;
  /** True if no row of the reply has its final output count. */
  isOutputPartial?: boolean;
  /** For a request outside the main conversation: the end of its subagent's id, a space, and the subagent's name. */
  thread?: string;
}

/** Ends the model name of a reply in fast mode. Reports, synced series and the user's prices use that name. */
export const FAST_SUFFIX = "-fast";

/** The comma-separated commands of a shell call: those that can have caused a failure, and the others. */
export type CommandNames = [decisive: string, others?: string];

export const UNNAMED_COMMANDS: CommandNames = [""];

export type ReplyFact = [
  kind: "reply",
  id: number,
  at: number,
  model: string,
  input: number,
  output: number,
  cacheWrite: number,
  cacheRead: number,
  longCacheTokens: number,
  reportedCost: number,
  details?: ReplyDetails,
];
export type ToolCallFact = [
  kind: "call",
  id: number,
  at: number,
  tool: string,
  outcome: ToolOutcome | "",
  ...commands: Partial<CommandNames>,
];
export type FileFact = [
  kind: "file",
  id: number,
  at: number,
  action: FileAction,
  hashedPath: number,
  added: number,
  removed: number,
];
export type MarkerFact = [kind: "prompt" | "correction" | "interruption" | "compaction", id: number, at: number];

/**
 * One event of a session. Its id is a hash that is equal in every copy. Tuples keep the store small. Code that runs for
 * every fact destructures them by index, as in `{ 2: at }`, because an array pattern allocates an iterator.
 */
export type Fact = ReplyFact | ToolCallFact | FileFact | MarkerFact;

/** The id of a placeholder for a fact that a repair retracted. Sync stores indexes into `facts`, so none is removed. */
export const RETRACTED_ID = 0;

function isFact(value: unknown): value is Fact {
  return Array.isArray(value) && typeof value[0] === "string" && typeof value[1] === "number" &&
    typeof value[2] === "number";
}

const Tokens = v.object({ input: v.number(), output: v.number(), cache_write: v.number(), cache_read: v.number() });

const UsageByModel = v.record(v.string(), v.object({ tokens: Tokens, cost: v.number() }));

/** A session's history: counts and names, without message text. It only grows, and outlives its transcripts. */
export const Ledger = v.object({
  key: v.string(),
  agent: v.string(),
  id: v.string(),
  root: v.string(),
  /** The project registry's revision at which `root` was current. */
  registryRevision: v.optional(v.number()),
  /** The hash of the git remote's URL, if the transcript records one. */
  remote: v.optional(v.string()),
  branch: v.string(),
  /** The index of each fact whose branch differs from the previous fact's, and that branch. */
  branchRuns: v.optional(v.array(v.tuple([v.number(), v.string()]))),
  /** The agent's version. */
  client: v.string(),
  attended: v.boolean(),
  /** The time of the first row, and the file's creation time. Of two sessions, the earlier is the original. */
  firstRowAt: v.number(),
  fileCreatedAt: v.number(),
  cursors: v.record(v.string(), Cursor),
  conversation: ConversationState,
  facts: v.custom<Fact[]>((facts) => Array.isArray(facts) && facts.every(isFact), "expected an array of facts"),
  /** The ids of facts that were copied from another session and count there. Absent until deduplication has run. */
  copies: v.optional(v.array(v.number())),
  /** Whether shell calls have `UNNAMED_COMMANDS` in place of their names, until `nameDeferredCommands` has run. */
  hasDeferredCommands: v.optional(v.boolean()),
  /** The agent's last cumulative usage, and the time of the last fact before it. */
  reportedUsage: v.optional(v.object({
    at: v.number(),
    tokens: Tokens,
    cost: v.optional(v.number()),
    /** Each cumulative usage that had a cost for every model, in order. */
    snapshots: v.optional(v.array(v.object({ at: v.number(), models: UsageByModel }))),
  })),
  /** The part of the reported usage that a fork inherited from its parent. */
  inheritedUsage: v.optional(UsageByModel),
});
export type Ledger = v.InferOutput<typeof Ledger>;

export const LEDGER_FORMAT = { schema: Ledger, migrations: [migrateLedgerV1] };

export function getLedgerPath(host: Host, key: string): string {
  return getStorePath(host, "ledger", key);
}

export function readLedger(host: Host, key: string): Ledger | undefined {
  const ledger = readOrQuarantine(host, getLedgerPath(host, key), LEDGER_FORMAT);
  return ledger && followMoves(host, ledger);
}

/** Saves with fsync, because the stored ledger may be the only copy of its facts. */
export function saveLedger(host: Host, ledger: Ledger): void {
  writeFileDurably(getLedgerPath(host, ledger.key), serializeDocument(LEDGER_FORMAT, ledger), OWNER_ONLY_MODE);
}

/** Saves a new ledger without fsync. If a power loss truncates it, `refreshHistory` detects its size and rebuilds it. */
export function saveLedgerUnsynced(host: Host, ledger: Ledger): void {
  writePrivateFile(getLedgerPath(host, ledger.key), serializeDocument(LEDGER_FORMAT, ledger));
}

export function listLedgerKeys(host: Host): string[] {
  return listKeys(host, "ledger");
}

/** Returns the facts that are neither copied nor retracted, in read order. */
export function getOriginalFacts({ facts, copies }: Ledger): Fact[] {
  const copiedIds = copies?.length ? new Set(copies) : undefined;
  return facts.filter(({ 1: id }) => id !== RETRACTED_ID && !copiedIds?.has(id));
}
