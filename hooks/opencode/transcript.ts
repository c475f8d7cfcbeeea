import { DENIAL_PREFIX, type FileAction, type ToolOutcome, type TranscriptEntry } from "../../core/agent/entry.ts";
import { classifyToolError } from "../../core/transcripts/tool_errors.ts";
import { type JsonObject, toArray, toCount, toObject, toText } from "../../core/util/json.ts";
import { isSubagentWork } from "../common/subagent_entries.ts";
import type { Message, StoredSession } from "./queries.ts";
import { normalizeToolInput } from "./tool_input.ts";
import { extractUserText } from "./user_text.ts";

type Entry<Kind> = Extract<TranscriptEntry, { kind: Kind }>;
type FileChange = Pick<Entry<"file">, "path" | "action" | "added" | "removed">;

const REJECTION = /^(?:Error: )?The user (?:rejected permission|dismissed this question)(?:.*? feedback: (.*))?/s;
const PERMISSION_DENIAL = "The user has specified a rule which prevents you";
const PATCH_ACTIONS = new Map<unknown, FileAction>([["add", "created"], ["delete", "deleted"]]);

/** Converts `message` of `session`. One that `isRunning` yields only the entries that are safe to visit again. */
export function listMessageEntries(
  session: StoredSession,
  message: Message,
  { isRunning }: { isRunning: boolean },
): TranscriptEntry[] {
  const entries = message.info.role === "assistant" ? parseReply(session, message) : parseUserMessage(message);
  return isRunning || message.threadId !== session.header.id ? entries.filter(isSubagentWork) : entries;
}

function parseUserMessage({ id, createdAt: at, parts }: Message): TranscriptEntry[] {
  const text = extractUserText(parts);
  return [
    ...text === undefined ? [] : [{ kind: "prompt" as const, id, at, text, turn: id }],
    ...parts.filter((part) => part.synthetic).map(({ text }) => ({
      kind: "hook_context" as const,
      readText: () => toText(text),
    })),
  ];
}

function parseReply(session: StoredSession, message: Message): TranscriptEntry[] {
  const { id, createdAt: at, info, parts } = message;
  const entries: TranscriptEntry[] = [parseUsage(session, message)];
  if (info.summary === true) return [...entries, ...info.error ? [] : [parseCompaction(session, message)]];

  const text = parts.flatMap((part) => part.type === "text" && toText(part.text) || []).join("\n");
  if (text.trim()) entries.push({ kind: "assistant_text", id, at, readText: () => text });
  const cwd = toText(toObject(info.path).cwd) || session.header.directory;
  entries.push(...parts.flatMap((part) => part.type === "tool" ? parseToolPart(message, part, cwd) : []));
  if (toObject(info.error).name === "MessageAbortedError") {
    entries.push({ kind: "interruption", id, at: toCount(toObject(info.time).completed) || at });
  }
  return entries;
}

function parseUsage({ header }: StoredSession, { id, threadId, createdAt: at, info }: Message): Entry<"reply"> {
  const { input, output, reasoning, cache } = toObject(info.tokens);
  const subagent = threadId === header.id ? undefined : { id: threadId, name: toText(info.agent) || undefined };
  return {
    kind: "reply",
    id,
    at,
    model: toText(info.modelID),
    provider: toText(info.providerID) || undefined,
    tokens: {
      input: toCount(input),
      output: toCount(output) + toCount(reasoning),
      cache_write: toCount(toObject(cache).write),
      cache_read: toCount(toObject(cache).read),
    },
    cost: toCount(info.cost),
    isAuxiliary: Boolean(subagent) || info.summary === true,
    subagent,
  };
}

/** `summary` answers the user message that has the `compaction` part. */
function parseCompaction({ messages }: StoredSession, summary: Message): Entry<"compaction"> {
  const earlier = messages.slice(0, messages.indexOf(summary)).filter(({ threadId }) => threadId === summary.threadId);
  const request = earlier.find(({ id }) => id === summary.info.parentID);
  const contextSizes = earlier.map(({ info }) => toCount(toObject(info.tokens).total));
  return {
    kind: "compaction",
    id: summary.id,
    at: summary.createdAt,
    isAutomatic: request?.parts.some(({ auto }) => auto === true) ?? false,
    tokensBefore: contextSizes.findLast(Boolean) ?? 0,
    tokensAfter: 0,
  };
}

function parseToolPart(message: Message, part: JsonObject, cwd: string): TranscriptEntry[] {
  const id = `${message.id} ${toText(part.callID)}`;
  const tool = toText(part.tool);
  const state = toObject(part.state);
  const startedAt = toCount(toObject(state.time).start) || message.createdAt;
  const input = normalizeToolInput(tool, toObject(state.input), cwd);
  const call: TranscriptEntry = { kind: "call", id, at: startedAt, tool, readInput: () => input };
  if (state.status !== "completed" && state.status !== "error") return [call];

  const at = toCount(toObject(state.time).end) || startedAt;
  const output = toText(state.error ?? state.output);
  const outcome = classifyResult(tool, state, output);
  const feedback = outcome === "rejected" && REJECTION.exec(output)?.[1];
  const reason = feedback ? { id, text: feedback } : undefined;
  const changes = outcome === "ok" ? listFileChanges(tool, state, input.paths) : [];
  return [
    call,
    { kind: "result", id, at, outcome, reason, readOutput: () => output },
    ...changes.map((change) => ({ kind: "file" as const, id, at, ...change })),
  ];
}

function classifyResult(tool: string, state: JsonObject, output: string): ToolOutcome {
  if (state.status === "error") {
    if (output.startsWith(DENIAL_PREFIX) || output.includes(PERMISSION_DENIAL)) return "denied";
    if (REJECTION.test(output)) return "rejected";
    if (/^Could not find oldString|^Found multiple matches|^oldString not found/.test(output)) return "edit_mismatch";
    return /^(Tool execution aborted|Cancelled)$/.test(output) ? "interrupted" : classifyToolError(output);
  }
  // OpenCode answers a call with an unknown tool or malformed arguments through this tool.
  if (tool === "invalid") return "invalid_input";
  // A shell call completes whatever its exit code is, which is null if the command was killed.
  const { exit } = toObject(state.metadata);
  if (tool !== "bash" || exit === 0 || exit === undefined) return "ok";
  if (exit !== null) return classifyToolError(`Exit code ${exit}\n${output}`);
  if (output.includes("User aborted the command")) return "interrupted";
  return output.includes("exceeding timeout") ? "timeout" : "exit_code";
}

function listFileChanges(tool: string, state: JsonObject, paths: string[] = []): FileChange[] {
  const { files, filediff, exists } = toObject(state.metadata);
  const countChangedLines = (diff: JsonObject): Pick<FileChange, "added" | "removed"> => ({
    added: toCount(diff.additions),
    removed: toCount(diff.deletions),
  });
  if (tool === "apply_patch") {
    return toArray(files).map(toObject).map((file) => ({
      path: toText(file.movePath ?? file.filePath),
      action: PATCH_ACTIONS.get(file.type) ?? "changed",
      ...countChangedLines(file),
    }));
  }
  if (tool !== "write") {
    const action = tool === "read" ? "read" : "changed";
    return paths.map((path) => ({ path, action, ...countChangedLines(toObject(filediff)) }));
  }
  const added = toText(toObject(state.input).content).match(/.*\n|.+$/g)?.length ?? 0;
  return paths.map((path) => ({ path, action: exists ? "changed" : "created", added, removed: 0 }));
}
