// The text with which `debrief resume` starts a session. An agent records it as a prompt, but the user did not type it.
import type { AgentAdapter } from "./adapter.ts";
import type { EntryVisitor } from "./transcript_source.ts";

export const RESUME_START_MARKER = "[Debrief resume]";
export const RESUME_END_MARKER = "[End of Debrief resume]";
/** Replaces each line break in a program argument, because a Windows `.cmd` shim cannot receive one. */
export const RESUME_LINE_SEPARATOR = " ¶ ";

/** Splits a `prompt` that starts with resume text into that text and what the user typed after it. */
function splitResumeText(prompt: string): { history: string; typedText: string } | undefined {
  if (!prompt.trimStart().startsWith(RESUME_START_MARKER)) return undefined;
  const markerIndex = prompt.lastIndexOf(RESUME_END_MARKER);
  const end = markerIndex < 0 ? prompt.length : markerIndex + RESUME_END_MARKER.length;
  return { history: prompt.slice(0, end), typedText: prompt.slice(end).trim() };
}

function separateResumeEntries(visit: EntryVisitor): EntryVisitor {
  return (entry) => {
    if (entry.kind !== "prompt") return visit(entry);
    const parts = splitResumeText(entry.text);
    if (!parts) return visit(entry);
    return visit({ kind: "resumed_history", id: entry.id, at: entry.at, text: parts.history }) ||
      parts.typedText !== "" && visit({ ...entry, text: parts.typedText });
  };
}

/** Wraps `agent` so that neither its hook events nor its transcripts report resume text as a prompt. */
export function excludeResumePrompts(agent: AgentAdapter): AgentAdapter {
  const { hooks, transcripts } = agent;
  return {
    ...agent,
    hooks: {
      ...hooks,
      decodeEvent(...args) {
        const event = hooks.decodeEvent(...args);
        const parts = event.prompt && splitResumeText(event.prompt.text);
        if (parts) event.prompt = parts.typedText ? { ...event.prompt, text: parts.typedText } : undefined;
        return event;
      },
    },
    transcripts: {
      ...transcripts,
      readEntries: (location, cursor, visit, ...rest) =>
        transcripts.readEntries(location, cursor, separateResumeEntries(visit), ...rest),
    },
  };
}

/** Splits resume text into its lines, whether it was printed or passed as an argument. */
export function splitResumeLines(text: string): string[] {
  return text.split(text.includes("\n") ? /\r?\n/ : RESUME_LINE_SEPARATOR);
}
