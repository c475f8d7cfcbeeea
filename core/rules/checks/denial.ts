import { DENIAL_PREFIX } from "../../agent/entry.ts";
import { sanitizeLine } from "../../util/text.ts";
import type { Check } from "./check.ts";

/** The fields of a rule that enforcement and measurement use. */
export interface CheckedRule {
  id: string;
  text: string;
  checks: Check[];
}

function describeCheck(check: Check): string {
  switch (check.kind) {
    case "deny_command":
      return `denies \`${check.command}\``;
    case "deny_path":
      return `denies edits to \`${check.glob}\``;
    case "require":
      return `denies \`${check.before}\` until \`${check.require}\` has succeeded after the last edit. ` +
        `Run \`${check.require}\` first, with no pipe or later command that hides its exit code`;
  }
}

/** Formats the reason that the model receives when `check` of `rule` denies its call. */
export function formatDenialReason({ id, text }: CheckedRule, check: Check): string {
  return `${DENIAL_PREFIX}${sanitizeLine(text)} [The call did not run: rule ${id} ${describeCheck(check)}.]`;
}

/** Returns whether `reason`, as a transcript records it, names `rule`. */
export function isDeniedByRule(reason: string, { id }: CheckedRule): boolean {
  return reason.includes(`rule ${id} denies`);
}
