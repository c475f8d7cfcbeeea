import { findPatternLeak } from "../privacy/pattern_leaks.ts";
import { listProjectNames } from "../privacy/project_names.ts";
import { findTranscriptLeaks } from "../privacy/transcript_leaks.ts";
import { findLocalProject } from "../projects/discovery.ts";
import { getLocalRoot } from "../projects/location.ts";
import type { Host } from "../system/host.ts";
import { type Experience, listSentences, SUBMISSION_TEMPLATE, WRITING_GUIDELINES } from "./experience.ts";
import { buildSections, joinSections } from "./markdown.ts";
import type { PendingFeedback } from "./save.ts";
import type { SessionFeedback } from "./session_feedback.ts";
import type { FeedbackSession } from "./session_stats.ts";

/** Returns the sentences of `experience` that fail a privacy check, each mapped to the reason. */
export async function findPrivacyViolations(
  host: Host,
  { agent, session, ledger }: FeedbackSession,
  { day, part }: PendingFeedback,
  experience: Experience,
  author: SessionFeedback["by"],
): Promise<Map<string, string>> {
  const { root, checkout } = session;
  // Sentences that are already in the file were checked when they were added.
  const savedSentences = new Set(
    day.parts.flatMap((part) => part.experience ? listSentences(part.experience).flat() : []),
  );
  const sentences = listSentences(experience).map(([, text]) => text).filter((text) => !savedSentences.has(text));
  const violations = findTranscriptLeaks(sentences, {
    checkout,
    locations: Object.keys(ledger?.cursors ?? {}),
    transcripts: agent.transcripts,
    includePrompts: author === "background",
    allowedText: [SUBMISSION_TEMPLATE, WRITING_GUIDELINES, joinSections(buildSections("", [...day.parts, part]))].join(
      "\n",
    ),
  });
  const projectNames = [...new Set([root, getLocalRoot(session)])]
    .flatMap((directory) => listProjectNames({ ...findLocalProject(host, directory), checkout }, ledger?.branch));
  for (const sentence of sentences) {
    const leak = await findPatternLeak(sentence, projectNames);
    if (leak) violations.set(sentence, leak);
  }
  return violations;
}
