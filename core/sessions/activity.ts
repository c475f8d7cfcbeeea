import type { TranscriptEntry } from "../agent/entry.ts";

/** What the agent did just before a user turn. `text` is unredacted: a command, a tool with its paths, or a reply. */
export interface PrecedingActivity {
  kind: "rejected" | "interrupted" | "failed" | "reply";
  text: string;
  /** The command line, if the activity is a shell command. */
  command?: string;
}

export interface ActivityTracker {
  processEntry(entry: TranscriptEntry): void;
  /** Returns the most relevant activity since the previous call: a stopped call, a failed last command, or a reply. */
  takePrecedingActivity(): PrecedingActivity | undefined;
}

export function createActivityTracker(): ActivityTracker {
  const pendingCalls = new Map<string, Omit<PrecedingActivity, "kind">>();
  let latest: Partial<Record<"stoppedCall" | "failedCommand" | "reply", PrecedingActivity>> = {};

  function processEntry(entry: TranscriptEntry): void {
    switch (entry.kind) {
      case "assistant_text": {
        const text = entry.readText();
        if (text.trim()) latest.reply = { kind: "reply", text };
        break;
      }
      case "call": {
        const { command, paths = [] } = entry.readInput();
        pendingCalls.set(entry.id, { text: command ?? [entry.tool, ...paths].join(" "), command });
        break;
      }
      case "result": {
        const { id, outcome } = entry;
        const call = pendingCalls.get(id) ?? { text: "a tool call" };
        pendingCalls.delete(id);
        if (outcome === "rejected" || outcome === "interrupted") latest.stoppedCall ??= { kind: outcome, ...call };
        else if (call.command) latest.failedCommand = outcome === "ok" ? undefined : { kind: "failed", ...call };
        break;
      }
      case "interruption": {
        const call = [...pendingCalls.values()].at(-1);
        if (call) latest.stoppedCall ??= { kind: "interrupted", ...call };
        pendingCalls.clear();
        break;
      }
    }
  }

  function takePrecedingActivity(): PrecedingActivity | undefined {
    const { stoppedCall, failedCommand, reply } = latest;
    latest = {};
    return stoppedCall ?? failedCommand ?? reply;
  }

  return { processEntry, takePrecedingActivity };
}
