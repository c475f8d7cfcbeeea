import type { HookProtocol } from "../agent/event.ts";
import type { HandoverTurns, Session } from "../sessions/state.ts";
import type { Signal } from "../signals/signal.ts";
import { shortenPath } from "../system/safe_paths.ts";
import { formatCount, sanitizeLine, takeLinesWithinLength } from "../util/text.ts";
import { formatLocalMinute } from "../util/time.ts";
import { fitHandoverTurns, formatTurnLine } from "./handover_turns.ts";

const MAX_FILE_LIST_LENGTH = 350;
/** In the unit of the agent's limit of 10,000, which the rules share. A CJK character is 3 in UTF-8 bytes. */
const MAX_TURNS_SIZE = 6000;

export const TURNS_HEADING =
  "The user's messages, oldest first, as history. Each may be dealt with already, and later messages override it:";

/** Formats a quote as one line, with its line breaks and control characters removed. */
export function formatQuote({ at, quote }: Signal): string {
  return `- ${formatLocalMinute(at)} “${sanitizeLine(quote)}”`;
}

/** Formats one line for each turn, and one with the number of omitted turns. */
export function formatTurnLines({ turns, omittedCount }: HandoverTurns): string[] {
  return [
    ...turns.map(({ text }) => formatTurnLine(text)),
    ...omittedCount ? [`(${formatCount(omittedCount, "lower-ranked message")} omitted)`] : [],
  ];
}

/** Joins as many of `items` as fit in `maxLength`, followed by an ellipsis if some do not. */
export function formatTruncatedList(items: string[], maxLength: number, separator = ", "): string {
  const listed = takeLinesWithinLength(items.map(sanitizeLine), maxLength);
  return [...listed, ...listed.length < items.length ? ["…"] : []].join(separator);
}

/** Formats the turns and the changed files. Returns undefined if there are none. */
function formatBody({ handoverTurns, changedFiles, checkout }: Session): string | undefined {
  const turnLines = handoverTurns ? formatTurnLines(handoverTurns) : [];
  const paths = changedFiles.toReversed().map((path) => shortenPath(checkout, path));
  return [
    ...turnLines.length ? [TURNS_HEADING, ...turnLines] : [],
    ...paths.length ? [`Files changed: ${formatTruncatedList(paths, MAX_FILE_LIST_LENGTH)}`] : [],
  ].join("\n") || undefined;
}

/** Formats the context that the model receives after a compaction. */
export function formatHandover(session: Session, { measureContext }: HookProtocol): string | undefined {
  const handoverTurns = session.handoverTurns &&
    fitHandoverTurns(session.handoverTurns, MAX_TURNS_SIZE, measureContext);
  const text = formatBody({ ...session, handoverTurns });
  return text && `Debrief handover from before the compaction.\n${text}`;
}

/** Formats the instructions that tell the summarizer what to preserve. */
export function formatSummaryInstructions(session: Session, userInstructions?: string): string | undefined {
  const text = session.handoverTurns?.turns.length ? formatBody(session) : undefined;
  const prefix = userInstructions
    ? "The user's own instructions for this summary come first. Beyond them, keep"
    : "Keep";
  return text &&
    `${prefix} the constraints and corrections below in the summary, in the user's words, and say which are dealt with.\n${text}`;
}
