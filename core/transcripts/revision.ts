// A cursor's `parserState.revision` identifies the parser and the classifier that read the file up to that cursor.
import type { AgentAdapter } from "../agent/adapter.ts";
import type { Cursor } from "../agent/transcript_source.ts";
import { toCount } from "../util/json.ts";
import { CLASSIFIER_VERSION } from "../version.ts";

/** Both terms only increase, so their sum increases when either changes. */
function getRevision({ transcripts: { parserRevision = 0 } }: AgentAdapter): number {
  return parserRevision + CLASSIFIER_VERSION;
}

export function isCursorOutdated({ offset, parserState }: Cursor, agent: AgentAdapter): boolean {
  return offset > 0 && toCount(parserState.revision) < getRevision(agent);
}

export function markCursorCurrent({ parserState }: Cursor, agent: AgentAdapter): void {
  parserState.revision = getRevision(agent);
}
