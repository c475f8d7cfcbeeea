// Transcript rows are the source of truth for prompts. A hook reports a prompt before its row is written or, being
// asynchronous, after it, so each report is paired with its row and counts only while it is unpaired.
import * as v from "valibot";
import { hashText } from "../util/hash.ts";

/** Identifies a prompt in both a hook event and a row, by hashes of its text and its turn id. */
const PromptFingerprint = v.object({ textHash: v.number(), turnHash: v.optional(v.number()) });
type PromptFingerprint = v.InferOutput<typeof PromptFingerprint>;

export const PromptCounter = v.object({
  /** The hashed ids of the rows counted. */
  rows: v.array(v.number()),
  /** Reports with no row yet, oldest first. */
  pending: v.array(PromptFingerprint),
  /** The newest rows that no hook has reported. */
  unreported: v.array(PromptFingerprint),
  /** Hashes of the newest reports, to detect a duplicate from a second install. */
  reported: v.array(v.number()),
});
export type PromptCounter = v.InferOutput<typeof PromptCounter>;

interface Prompt {
  text: string;
  turn?: string;
}

export function createPromptCounter(): PromptCounter {
  return { rows: [], pending: [], unreported: [], reported: [] };
}

export function countPrompts(prompts: PromptCounter): number {
  return prompts.rows.length + prompts.pending.length;
}

function computeFingerprint({ text, turn }: Prompt): PromptFingerprint {
  const trimmedText = text.trim();
  return {
    textHash: hashText(trimmedText.length + trimmedText.slice(0, 2000)),
    turnHash: turn ? hashText(turn) : undefined,
  };
}

/** Records a hook's report of `prompt`. */
export function recordHookPrompt(prompts: PromptCounter, prompt: Prompt): void {
  const fingerprint = computeFingerprint(prompt);
  if (fingerprint.turnHash !== undefined) {
    // A message typed during a turn shares that turn's id, so the identity includes the text.
    const identity = hashText(`${fingerprint.turnHash} ${fingerprint.textHash}`);
    if (prompts.reported.includes(identity)) return;
    prompts.reported = [...prompts.reported.slice(-255), identity];
  }
  const rowIndex = prompts.unreported.findLastIndex((row) =>
    row.turnHash !== undefined && fingerprint.turnHash !== undefined
      ? row.turnHash === fingerprint.turnHash
      : row.textHash === fingerprint.textHash
  );
  if (rowIndex < 0) prompts.pending.push(fingerprint);
  else prompts.unreported.splice(rowIndex, 1);
}

/** Records the transcript row of `prompt`. The caller must check that `idHash` is new. */
export function recordTranscriptPrompt(prompts: PromptCounter, idHash: number, prompt: Prompt): void {
  prompts.rows.push(idHash);
  const fingerprint = computeFingerprint(prompt);
  const { pending } = prompts;
  const reportIndex = [
    pending.findIndex(({ textHash, turnHash }) =>
      textHash === fingerprint.textHash && turnHash === fingerprint.turnHash
    ),
    pending.findIndex(({ textHash }) => textHash === fingerprint.textHash),
    pending.findIndex(({ turnHash }) => turnHash !== undefined && turnHash === fingerprint.turnHash),
  ].find((index) => index >= 0);
  // Reports before the match will get no row: another hook blocked them, or the user canceled them. Without a match,
  // the agent has rewritten the text of the oldest report.
  if (pending.length) pending.splice(0, (reportIndex ?? 0) + 1);
  if (reportIndex === undefined) prompts.unreported = [...prompts.unreported.slice(-7), fingerprint];
}
