import * as v from "valibot";
import { openProjectDocument } from "../projects/registry.ts";
import { isConfidentRuleOrCorrection, Signal } from "../signals/signal.ts";
import type { JsonDocument } from "../store/document.ts";
import type { Host } from "../system/host.ts";
import { createShortId } from "../util/hash.ts";
import { isObject } from "../util/json.ts";
import { formatCount, normalizeSentence } from "../util/text.ts";
import { Check } from "./checks/check.ts";

export const MAX_RULE_LENGTH = 300;
const MAX_SIGNAL_COUNT = 500;

/** A redacted signal with its session key, and the short id (`ref`) by which the agent cites it. */
export const Evidence = v.object({
  ...Signal.entries,
  ref: v.string(),
  session: v.string(),
  /** The name of the rejected, interrupted or failing command before the turn, such as `git reset`. */
  command: v.optional(v.string()),
});
export type Evidence = v.InferOutput<typeof Evidence>;

export const RULE_SCOPES = ["project", "all"] as const;

export const Proposal = v.object({
  id: v.string(),
  text: v.string(),
  scope: v.picklist(RULE_SCOPES),
  /** The id of the rule that this proposal replaces. */
  replaces: v.optional(v.string()),
  evidence: v.array(Evidence),
  paths: v.optional(v.array(v.string()), () => []),
  checks: v.optional(v.array(Check), () => []),
  /** The time of the `remember:` prompt that `text` quotes. Such a proposal expires like a quote. */
  quotedAt: v.optional(v.number()),
});
export type Proposal = v.InferOutput<typeof Proposal>;

/** A record that can have an entry for every session. This check is several times faster than `v.record`. */
const NumberRecord = v.custom<Record<string, number>>((value) =>
  isObject(value) && Object.values(value).every((item) => typeof item === "number")
);

/** The signals and proposals of a project that are pending review. */
const Inbox = v.object({
  signals: v.optional(v.array(Evidence), () => []),
  proposals: v.optional(v.array(Proposal), () => []),
  /** The refs of the signals in the last digest. */
  shown: v.optional(v.array(v.string()), () => []),
  /** The timestamps of reviewed signals by ref, so that a fork or a repeated read does not add them again. */
  reviewed: v.optional(NumberRecord, () => ({})),
  /** The texts of the proposals that the user rejected. */
  rejected: v.optional(v.array(v.string()), () => []),
  /** The timestamps by ref of the rules and corrections that did not fit in `signals`. They are collected again later. */
  overflow: v.optional(NumberRecord, () => ({})),
  /** The turns that report a failing check and are not counted as corrections. Their text is not stored. */
  failureReports: v.optional(
    v.array(v.object({ ref: v.string(), at: v.number(), session: v.string(), topic: v.string() })),
    () => [],
  ),
  /** The keys of the sessions whose signals were collected, each with its fact count at that time. */
  scanned: v.optional(NumberRecord, () => ({})),
});
export type Inbox = v.InferOutput<typeof Inbox>;

export function openInbox(host: Host, root: string): JsonDocument<Inbox> {
  return openProjectDocument(host, root, "inbox", { schema: Inbox });
}

/** Returns the short id by which the agent cites the turn in the transcript row `id`. */
export function getTurnRef(id: string): string {
  return createShortId("s", id);
}

/**
 * Adds the redacted `signals` that are neither in `inbox` nor reviewed. A full inbox drops the oldest praise first,
 * then moves corrections and then rules to `overflow`.
 */
export function addSignals(inbox: Inbox, session: string, signals: (Signal & Pick<Evidence, "command">)[]): void {
  if (!signals.length) return;
  const signalsByRef = new Map(inbox.signals.map((signal) => [signal.ref, signal]));
  for (const signal of signals) {
    const ref = getTurnRef(signal.id);
    if (ref in inbox.reviewed) continue;
    const stored = signalsByRef.get(ref) ?? { ...signal, ref, session };
    stored.command ??= signal.command;
    signalsByRef.set(ref, stored);
    delete inbox.overflow[ref];
  }
  const getPriority = ({ kind }: Signal): number => ["praise", "correction", "rule"].indexOf(kind);
  inbox.signals = [...signalsByRef.values()].sort((a, b) => getPriority(b) - getPriority(a) || b.at - a.at);
  for (const signal of inbox.signals.splice(MAX_SIGNAL_COUNT)) {
    if (isConfidentRuleOrCorrection(signal)) inbox.overflow[signal.ref] = signal.at;
  }
}

/** Makes the next collection scan every session again, if `inbox` has overflowed and is now half empty. */
export function requeueOverflow(inbox: Inbox): void {
  const storedCount = inbox.signals.filter(isConfidentRuleOrCorrection).length;
  if (storedCount > MAX_SIGNAL_COUNT / 2 || !Object.keys(inbox.overflow).length) return;
  inbox.overflow = {};
  inbox.scanned = {};
}

/** Returns the number of unreviewed corrections, including stated rules. Every command shows this count. */
export function countCorrections({ signals, overflow }: Pick<Inbox, "signals" | "overflow">): number {
  return signals.filter(isConfidentRuleOrCorrection).length + Object.keys(overflow).length;
}

/** Returns the number of corrections, rules and proposals in `inbox`. A quoted proposal is counted as its signal. */
export function countPendingItems(inbox: Pick<Inbox, "signals" | "overflow" | "proposals">): number {
  return countCorrections(inbox) + inbox.proposals.filter(({ quotedAt }) => !quotedAt).length;
}

/** Describes the items that `countPendingItems` counts, such as `2 corrections and 1 proposal`. Returns "" for none. */
export function describePendingItems(inbox: Pick<Inbox, "signals" | "overflow" | "proposals">): string {
  const correctionCount = countCorrections(inbox);
  return Object.entries({ correction: correctionCount, proposal: countPendingItems(inbox) - correctionCount })
    .flatMap(([noun, count]) => count ? formatCount(count, noun) : []).join(" and ");
}

/** Returns the number of items that are pending review in the project at `root`. */
export function countPendingReviews(host: Host, root: string): number {
  return countPendingItems(openInbox(host, root).read());
}

/** Returns the turns whose text `inbox` stores: its signals, and the evidence of its proposals. */
export function listQuotedTurns({ signals, proposals }: Inbox): Evidence[] {
  return [...signals, ...proposals.flatMap(({ evidence }) => evidence)];
}

export function getProposalId(text: string): string {
  return createShortId("p", normalizeSentence(text));
}

/** Adds `proposal`, merging the evidence of one with the same id, and sorts by descending evidence count. */
export function upsertProposal(inbox: Inbox, proposal: Proposal): void {
  const existingEvidence = inbox.proposals.find(({ id }) => id === proposal.id)?.evidence ?? [];
  proposal.evidence = [
    ...new Map([...existingEvidence, ...proposal.evidence].map((signal) => [signal.ref, signal])).values(),
  ];
  inbox.proposals = [...inbox.proposals.filter(({ id }) => id !== proposal.id), proposal]
    .sort((a, b) => b.evidence.length - a.evidence.length);
}

/** Removes `turns` from the unreviewed signals, and prevents them from being added again. */
export function markReviewed(inbox: Inbox, turns: Evidence[]): void {
  for (const { ref, at } of turns) {
    inbox.reviewed[ref] = at;
    delete inbox.overflow[ref];
  }
  inbox.signals = inbox.signals.filter(({ ref }) => !turns.some((turn) => turn.ref === ref));
}

export function expireInbox(host: Host, root: string, cutoff: number): void {
  const isRetained = ({ at }: { at: number }): boolean => at >= cutoff;
  const filterTimes = (times: Record<string, number>): Record<string, number> =>
    Object.fromEntries(Object.entries(times).filter(([, at]) => at >= cutoff));
  openInbox(host, root).update((inbox) => {
    inbox.signals = inbox.signals.filter(isRetained);
    inbox.failureReports = inbox.failureReports.filter(isRetained);
    inbox.proposals = inbox.proposals.filter(({ quotedAt = cutoff }) => quotedAt >= cutoff);
    for (const proposal of inbox.proposals) proposal.evidence = proposal.evidence.filter(isRetained);
    inbox.reviewed = filterTimes(inbox.reviewed);
    inbox.overflow = filterTimes(inbox.overflow);
  });
}
