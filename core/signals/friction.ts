import { sumBy } from "../util/arrays.ts";
import { formatCount } from "../util/text.ts";
import type { ConversationState } from "./conversation_state.ts";

const FRICTION_THRESHOLD = 21;
const MIN_CAUSE_COUNT = 2;

/**
 * Returns the causes of a high-friction session, such as "2 corrections", or an empty array for any other session.
 * Each turn adds one point, because a long session contains more undetected corrections.
 */
export function listFrictionCauses(state: ConversationState): string[] {
  const causes = [
    { name: "correction", count: state.corrections, points: 12 },
    { name: "new rule", count: state.rules, points: 12 },
    { name: "possible correction", count: state.possibleCorrectionCount, points: 4 },
    { name: "interruption", count: state.interruptions, points: 2 },
    { name: "rejected tool call", count: state.rejections, points: 1 },
  ].filter(({ count }) => count);
  const causeCount = sumBy(causes, ({ count }) => count);
  const totalPoints = causes.reduce((sum, { count, points }) => sum + count * points, state.turns);
  if (causeCount < MIN_CAUSE_COUNT || totalPoints < FRICTION_THRESHOLD) return [];
  return causes.map(({ name, count }) => formatCount(count, name));
}
