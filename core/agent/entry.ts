/** The tokens of one model reply. `input` excludes what was read from or written to the cache. */
export interface Tokens {
  input: number;
  output: number;
  cache_write: number;
  cache_read: number;
}

export const TOKEN_TYPES = ["input", "output", "cache_write", "cache_read"] as const;

/** The causes of a failed tool call. Feedback files contain these values, because error messages may be private. */
export const ERROR_TYPES = [
  "timeout",
  "permission",
  "command_not_found",
  "not_found",
  "edit_mismatch",
  "stale_read",
  "too_large",
  "invalid_input",
  "network",
  "exit_code",
  "cancelled",
  "other",
] as const;

export type ErrorType = typeof ERROR_TYPES[number];

/**
 * The outcome of a tool call. The user causes `rejected` and `interrupted`, and a hook or permission rule causes
 * `denied`, so they do not count as failures.
 */
export type ToolOutcome = "ok" | "rejected" | "interrupted" | "denied" | ErrorType;

/** The start of the reason for each call that Debrief denies. An agent may record no other mark of a denial. */
export const DENIAL_PREFIX = "Project rule (Debrief): ";

export type FileAction = "read" | "created" | "changed" | "deleted";

export const TODO_STATUSES = ["pending", "in_progress", "completed"] as const;

export type TodoStatus = typeof TODO_STATUSES[number];

/** The arguments of a call to a built-in tool, in the same form for every agent. It is empty for any other tool. */
export interface ToolInput {
  /** A shell command line. */
  command?: string;
  /** The absolute paths of the files that the tool was asked to read or edit, as `access` says. */
  paths?: string[];
  access?: "read" | "edit";
  /** The complete new todo list. See also the `todo_change` entry. */
  todos?: { text: string; status: TodoStatus }[];
}

export interface Subagent {
  /** Unique within the session. Empty if the agent recorded none. */
  id: string;
  /** The subagent's type or role, such as `general-purpose`. */
  name?: string;
}

/** A later `branch` or `title` replaces an earlier one. For the other fields, the first value applies. */
export interface SessionMetadata {
  id?: string;
  /** The id of a machine-started thread that has a file of its own, and belongs to another session. */
  threadId?: string;
  cwd?: string;
  /** The URL of the repository's remote. It may contain credentials. */
  remoteUrl?: string;
  branch?: string;
  agentVersion?: string;
  attended?: boolean;
  /** The timestamp of the file's first row. In a fork, the copied rows come after it and are older. */
  firstRowAt?: number;
  /** The title that the user or the agent gave the session. An entry with a title has no other field. */
  title?: string;
}

interface EntryBase {
  /** Identical in every copy of the row, and in every row that describes the same event. */
  id: string;
  /** Milliseconds since the epoch. */
  at: number;
}

/**
 * The agent-independent content of a transcript row. Methods decode their value on demand, and are valid only while
 * the entry is being visited.
 */
export type TranscriptEntry =
  | { kind: "metadata"; metadata: SessionMetadata }
  | EntryBase & { kind: "prompt"; text: string; turn?: string }
  | EntryBase & {
    kind: "reply";
    model: string;
    /** Present if the agent has several providers that may serve the same model. */
    provider?: string;
    tokens: Tokens;
    /** The part of `cache_write` with a one-hour lifetime, which has a higher price. */
    longCacheTokens?: number;
    /** The speed or service tier as the agent names it, such as `fast`, `priority` or `flex`. Absent for the default. */
    tier?: string;
    /** The region that inference was restricted to, such as `us`. */
    region?: string;
    /** The number of web searches that the provider ran. */
    webSearchCount?: number;
    /** True if this row's output count is not known to be final. Another row of the same reply may have the final one. */
    isOutputPartial?: boolean;
    /** The cost that the agent recorded, in US dollars. It takes precedence over the rate table. */
    cost?: number;
    /** True for a request outside the main conversation: a subagent's, an advisor's or one for a summary. */
    isAuxiliary: boolean;
    subagent?: Subagent;
  }
  | EntryBase & {
    kind: "assistant_text";
    /** With `endLength`, decodes at least that many characters at each end, and may omit those between. */
    readText(endLength?: number): string;
  }
  | EntryBase & { kind: "call"; tool: string; readInput(): ToolInput }
  | EntryBase & {
    kind: "result";
    outcome: ToolOutcome;
    /** The text that the user typed when rejecting the call, and the id of its row. */
    reason?: { id: string; text: string };
    readOutput(): string;
  }
  | EntryBase & { kind: "file"; path: string; action: FileAction; added: number; removed: number }
  /** The text with which `debrief resume` started the session. It is not a prompt. */
  | EntryBase & { kind: "resumed_history"; text: string }
  /** A custom slash command with the arguments that the user typed. It is not a prompt. */
  | EntryBase & { kind: "slash_command"; text: string }
  | EntryBase & { kind: "interruption" }
  | EntryBase & { kind: "compaction"; isAutomatic: boolean; tokensBefore: number; tokensAfter: number }
  /** Sets the given fields of one todo item. A new item is pending. */
  | { kind: "todo_change"; todoId: string; text?: string; status?: TodoStatus | "deleted" }
  /** The agent's working directory, for the entries that follow. */
  | { kind: "working_directory"; path: string }
  /** The size of the model's context window. */
  | { kind: "context_window"; tokens: number }
  /** Text that a hook added to a request. */
  | { kind: "hook_context"; readText(): string }
  /** The agent's own running total, which includes requests that have no row. */
  | {
    kind: "usage_total";
    tokens: Tokens;
    /** `cost` and `models` are absent if the agent had no price for a model. */
    cost?: number;
    models?: Record<string, { tokens: Tokens; cost: number; webSearchCount?: number }>;
    /** When the total was zero. A fork continues its parent's total, and therefore has the same value. */
    startedAt?: number;
  };

export function sumTokens(tokens: Tokens): number {
  return tokens.input + tokens.output + tokens.cache_write + tokens.cache_read;
}
