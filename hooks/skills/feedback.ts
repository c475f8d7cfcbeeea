import { SUBMISSION_TEMPLATE, WRITING_GUIDELINES } from "../../core/feedback/experience.ts";

/** Formats the `/debrief` instructions. `debrief` is the shell-quoted binary, and `reflect` the reflect skill's command. */
export function formatFeedbackInstructions(debrief: string, reflect: string): string {
  return `# Debrief

Record how the tools worked in this session. Debrief has computed the metrics; add what they cannot show. The file stays
on this machine.

1. Run \`${debrief} feedback context\` for this session's statistics and today's pain points.
2. Submit YAML, never JSON. ${WRITING_GUIDELINES} If a listed pain point means the same as yours, name it with \`again\` instead of
   rewording it. This replaces the session's earlier submission today, so repeat what still applies.

\`\`\`sh
${debrief} feedback add <<'EOF'
${SUBMISSION_TEMPLATE}
EOF
\`\`\`

3. If it is rejected, correct the fields that the error names and submit the whole document again.
4. Tell the user in one line where the file is. If it says that corrections await review, end by offering ${reflect}.

Run each command by itself, as it is written here. If a sandbox blocks a write, ask for approval to run it outside.
Never write or edit the feedback file yourself.`;
}
