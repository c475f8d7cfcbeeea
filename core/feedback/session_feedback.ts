import * as v from "valibot";
import { Experience, getPainId, type Pain, SEVERITIES } from "./experience.ts";
import { SessionStats } from "./session_stats.ts";

/** The feedback of one session in a daily file. */
export const SessionFeedback = v.object({
  /** A hash of the session's id. */
  session: v.pipe(v.string(), v.regex(/^[0-9a-f]{14}$/)),
  /** The timestamp of the last counted fact. The session's feedback on a later day starts after it. */
  until: v.number(),
  facts: SessionStats,
  /** The author of `experience`: the session's agent, or a background model call. */
  by: v.optional(v.picklist(["agent", "background"])),
  experience: v.optional(Experience),
});
export type SessionFeedback = v.InferOutput<typeof SessionFeedback>;

/** A pain point, aggregated over the sessions that reported it. */
export interface PainPoint extends Pain {
  id: string;
  sessions: number;
  workarounds: string[];
}

export function countSessions(parts: SessionFeedback[]): number {
  return new Set(parts.map(({ session }) => session)).size;
}

/** Merges the pain points of `parts` by id, sorted by descending session count and then severity. */
export function mergePainPoints(parts: SessionFeedback[]): PainPoint[] {
  const getSeverityRank = ({ severity }: Pain): number => SEVERITIES.indexOf(severity);
  const reports = parts.flatMap((part) => (part.experience?.hurt ?? []).map((pain) => ({ ...pain, part })));
  return [...Map.groupBy(reports, getPainId)].map(([id, group]): PainPoint => ({
    id,
    what: group[0]?.what ?? "",
    tool: group.find(({ tool }) => tool)?.tool,
    severity: SEVERITIES[Math.max(...group.map(getSeverityRank))] ?? "medium",
    sessions: countSessions(group.map(({ part }) => part)),
    workarounds: [...new Set(group.flatMap(({ workaround }) => workaround ?? []))],
  })).sort((a, b) => b.sessions - a.sessions || getSeverityRank(b) - getSeverityRank(a));
}
