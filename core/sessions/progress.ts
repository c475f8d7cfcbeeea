import type { TodoStatus, TranscriptEntry } from "../agent/entry.ts";

/** The state of a session's work. Its text is unredacted. */
export interface Progress {
  /** The directory in which the session started. */
  cwd?: string;
  startedAt?: number;
  branch?: string;
  /** Undefined if the session never had a todo list. */
  todos?: Map<string, { text: string; status: TodoStatus }>;
  /** Oldest first. */
  changedFiles: Set<string>;
  lastFailure?: { command: string; output: string; hasSucceededSince: boolean; laterPromptCount: number };
  lastReply?: string;
  /** The text with which `debrief resume` started the session. */
  resumedHistory?: string;
}

/** Returns a visitor that applies each entry to `progress`. */
export function createProgressTracker(progress: Progress): (entry: TranscriptEntry) => void {
  const commandsByCallId = new Map<string, string>();
  return (entry) => {
    switch (entry.kind) {
      case "metadata":
        progress.cwd ||= entry.metadata.cwd;
        progress.startedAt ??= entry.metadata.firstRowAt;
        progress.branch = entry.metadata.branch || progress.branch;
        break;
      case "prompt":
        if (progress.lastFailure) progress.lastFailure.laterPromptCount++;
        break;
      case "resumed_history":
        progress.resumedHistory = entry.text;
        break;
      case "assistant_text":
        progress.lastReply = entry.readText().trim() || progress.lastReply;
        break;
      case "file":
        if (entry.action === "read") break;
        progress.changedFiles.delete(entry.path);
        progress.changedFiles.add(entry.path);
        break;
      case "call": {
        const { command, todos } = entry.readInput();
        if (command) commandsByCallId.set(entry.id, command);
        if (todos) progress.todos = new Map(todos.map((todo, index) => [`#${index}`, todo]));
        break;
      }
      case "todo_change": {
        const todos = progress.todos ??= new Map();
        const { todoId, text = todos.get(todoId)?.text, status = todos.get(todoId)?.status ?? "pending" } = entry;
        if (status === "deleted") todos.delete(todoId);
        else if (text) todos.set(todoId, { text, status });
        break;
      }
      case "result": {
        const command = commandsByCallId.get(entry.id);
        if (!command || ["rejected", "interrupted", "denied"].includes(entry.outcome)) break;
        if (entry.outcome !== "ok") {
          progress.lastFailure = { command, output: entry.readOutput(), hasSucceededSince: false, laterPromptCount: 0 };
        } else if (progress.lastFailure?.command === command) progress.lastFailure.hasSucceededSince = true;
        break;
      }
    }
  };
}
