// A title is the user's text, so it is read from the transcript on each request and never stored.
import type { TranscriptEntry } from "../agent/entry.ts";
import { createTransientCursor } from "../agent/transcript_source.ts";
import { redact } from "../privacy/redact.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { sanitizeLine, truncateText } from "../util/text.ts";
import type { SessionSource } from "./session_source.ts";

const MAX_TITLE_LENGTH = 120;
/** An agent generates its title within this many entries of the first prompt. */
const HEAD_ENTRY_COUNT = 16;

/** Returns `text` as one redacted line of at most `maxLength` characters. */
export async function createExcerpt(text: string, maxLength: number): Promise<string> {
  return truncateText(sanitizeLine(await redact(text)), maxLength);
}

/**
 * Returns a function that gives a session's title: the agent's own, else the first prompt, else null. With `useTail`,
 * it reads only the two ends of a transcript whose agent has `createTitleCursor`.
 */
export function createTitleReader(
  host: Host,
  { useTail = false } = {},
): (source: SessionSource) => Promise<string | null> {
  const externalTitles = new Map<string, Map<string, string> | undefined>();
  return async (source) => {
    const { name, transcripts } = source.agent;
    if (!externalTitles.has(name)) {
      externalTitles.set(
        name,
        tryOrLog(host, () => transcripts.readSessionTitles?.(host)),
      );
    }
    const title = tryOrLog(host, () => findPromptAfterPurge(source)) ??
      externalTitles.get(name)?.get(source.summary.id) ?? tryOrLog(host, () => findTitle(source, useTail));
    return title ? await createExcerpt(title, MAX_TITLE_LENGTH) : null;
  };
}

/**
 * Returns the first remaining prompt, or "", if the start of the session was purged, because the agent's title repeats
 * or summarizes the purged prompts. Otherwise returns undefined.
 */
function findPromptAfterPurge({ agent, listPaths, getUnpurgedTranscripts }: SessionSource): string | undefined {
  const transcripts = getUnpurgedTranscripts();
  const [path] = transcripts === agent.transcripts ? [] : listPaths();
  if (!path) return undefined;
  const cursor = createTransientCursor();
  let prompt = "";
  transcripts.readEntries(path, cursor, (entry) => entry.kind === "prompt" && Boolean(prompt ||= entry.text.trim()));
  return cursor.parserState.purged ? prompt : undefined;
}

function findTitle({ agent, listPaths, readEntries }: SessionSource, useTail: boolean): string | undefined {
  const [path] = listPaths();
  if (!path) return undefined;
  let title: string | undefined;
  let firstPrompt: string | undefined;
  const recordTitle = (entry: TranscriptEntry): void => {
    if (entry.kind === "metadata") title = entry.metadata.title?.trim() || title;
  };
  const tailCursor = useTail ? agent.createTitleCursor?.(path) : undefined;
  if (tailCursor) readEntries(path, tailCursor, recordTitle);
  if (title) return title;

  let remainingCount = tailCursor ? HEAD_ENTRY_COUNT : Infinity;
  readEntries(path, createTransientCursor(), (entry) => {
    recordTitle(entry);
    if (entry.kind === "prompt") firstPrompt ||= entry.text.trim();
    return Boolean(firstPrompt) && --remainingCount < 0;
  });
  return title ?? firstPrompt;
}
