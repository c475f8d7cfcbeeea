// A `remember: ...` prompt becomes a proposal in the user's own words, with no model call.
import { redact } from "../privacy/redact.ts";
import { matchCues } from "../signals/cue_matcher.ts";
import { NO_CUSTOM_CUES } from "../signals/custom_cues.ts";
import { tokenizeText } from "../signals/tokenizer.ts";
import { logFailure } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { isSameSentence, sanitizeLine } from "../util/text.ts";
import { type Evidence, getProposalId, MAX_RULE_LENGTH, openInbox, type Proposal, upsertProposal } from "./inbox.ts";
import { listStoredRules } from "./rule_store.ts";

/** Matches a short label and its colon at the start of a sentence. */
const LABEL = /(?<=^|[.!?] |[。\n])[^:：.!?。\n]{1,20}[:：]/g;

function findRememberLabel(text: string): RegExpExecArray | undefined {
  return [...text.matchAll(LABEL)]
    .find(([label]) => matchCues(tokenizeText(label), NO_CUSTOM_CUES).categories.includes("remember"));
}

/** Returns the paragraph after a `remember:` label in `text`, if its length is valid for a rule. */
export function parseRememberedRule(text: string): string | undefined {
  const label = findRememberLabel(text);
  const rule = label && sanitizeLine(text.slice(label.index + label[0].length).trim().split(/\n\s*\n/)[0] ?? "");
  // A final ellipsis marks a truncated quote.
  return rule && rule.length >= 3 && rule.length <= MAX_RULE_LENGTH && !rule.endsWith("…") ? rule : undefined;
}

/** Proposes the redacted `text`, unless it is a rule or was answered after `quotedAt`. Returns the pending proposal. */
function proposeQuote(
  host: Host,
  root: string,
  text: string,
  quotedAt: number,
  evidence: Evidence[],
): Proposal | undefined {
  const id = getProposalId(text);
  const isRule = listStoredRules(host, root, (error) => logFailure(host, error))
    .some((rule) => !rule.file && rule.enabled && isSameSentence(rule.text, text));
  return openInbox(host, root).update((inbox) => {
    if (isRule || quotedAt <= (inbox.reviewed[id] ?? 0)) return undefined;
    const pending = inbox.proposals.find((other) => other.id === id);
    const proposal: Proposal = {
      ...pending ?? { id, text, scope: "project", paths: [], checks: [], quotedAt },
      evidence,
    };
    upsertProposal(inbox, proposal);
    return proposal;
  });
}

/** Proposes the rule in a `prompt` that starts with `remember:`. A prompt hook runs before the transcript has it. */
export async function proposeFromPrompt(host: Host, root: string, prompt: string): Promise<Proposal | undefined> {
  // The rest of a long prompt cannot be part of the rule.
  const opening = prompt.trimStart().slice(0, 10 * MAX_RULE_LENGTH);
  const text = findRememberLabel(opening)?.index === 0 && parseRememberedRule(await redact(opening));
  return text ? proposeQuote(host, root, text, host.now(), []) : undefined;
}

/** Proposes the rule in each unreviewed `remember:` signal of the project at `root` that no proposal cites. */
export function proposeFromSignals(host: Host, root: string): void {
  const { signals, proposals } = openInbox(host, root).read();
  const citedRefs = proposals.flatMap(({ evidence }) => evidence.map(({ ref }) => ref));
  for (const signal of signals.filter(({ category, ref }) => category === "explicit" && !citedRefs.includes(ref))) {
    const text = parseRememberedRule(signal.quote);
    if (text) proposeQuote(host, root, text, signal.at, [signal]);
  }
}
