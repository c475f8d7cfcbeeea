// Cross-validates the classifier on the directories given as arguments, and prints the metrics for each.
import { createConversationState } from "../../core/signals/conversation_state.ts";
import { createSignalDetector, type ScoredTurn } from "../../core/signals/detector.ts";
import { listFrictionCauses } from "../../core/signals/friction.ts";
import type { Model } from "../../core/signals/model.ts";
import { isConfidentRuleOrCorrection } from "../../core/signals/signal.ts";
import { type LabeledSession, readDataset } from "./dataset.ts";
import { extractExamples, trainModel } from "./regression.ts";

interface SessionResult {
  directory: string;
  turns: (ScoredTurn & { isPositive: boolean })[];
  isReminded: boolean;
}

function evaluateSession({ directory, entries, labels }: LabeledSession, model: Model): SessionResult {
  const state = createConversationState();
  const turns: ScoredTurn[] = [];
  entries.forEach(createSignalDetector(state, [], { model, onTurn: (turn) => turns.push(turn) }).processEntry);
  return {
    directory,
    turns: turns.filter(({ id }) => labels.has(id)).map((turn) => ({
      ...turn,
      isPositive: labels.get(turn.id) === true,
    })),
    isReminded: listFrictionCauses(state).length > 0,
  };
}

function countPositives(turns: SessionResult["turns"]): number {
  return turns.filter(({ isPositive }) => isPositive).length;
}

function computeMetrics(sessions: SessionResult[]): Record<string, string> {
  const ranked = sessions.flatMap(({ turns }) => turns).sort((a, b) => b.score - a.score);
  const positiveCount = countPositives(ranked);
  const flagged = ranked.filter(({ signal }) => signal && isConfidentRuleOrCorrection(signal));
  const high = flagged.filter(({ signal }) => signal?.confidence === "high");
  const positiveRanks = ranked.flatMap(({ isPositive }, index) => isPositive ? [index + 1] : []);
  const formatRatio = (numerator: number, denominator: number): string => (numerator / denominator).toFixed(2);
  const formatReminded = (list: SessionResult[]): string =>
    `${list.filter(({ isReminded }) => isReminded).length} of ${list.length}`;
  return {
    "Turns": `${ranked.length}`,
    "Rules and corrections": `${positiveCount}`,
    "F1": formatRatio(2 * countPositives(flagged), flagged.length + positiveCount),
    "Precision": formatRatio(countPositives(flagged), flagged.length),
    "Recall": formatRatio(countPositives(flagged), positiveCount),
    "Precision at high confidence": formatRatio(countPositives(high), high.length),
    "Average precision": formatRatio(positiveRanks.reduce((sum, rank, i) => sum + (i + 1) / rank, 0), positiveCount),
    "Recall in the top half of turns": formatRatio(countPositives(ranked.slice(0, ranked.length / 2)), positiveCount),
    "High-friction sessions reminded": formatReminded(sessions.filter(({ turns }) => countPositives(turns) >= 2)),
    "Calm sessions reminded": formatReminded(sessions.filter(({ turns }) => !countPositives(turns))),
  };
}

const dataset = readDataset(Deno.args).map((session) => ({ ...session, examples: extractExamples(session) }));
const results = [...Map.groupBy(dataset, ({ fold }) => fold)].flatMap(([heldOutFold, sessions]) => {
  const model = trainModel(dataset.flatMap(({ fold, examples }) => fold === heldOutFold ? [] : examples));
  return sessions.map((session) => evaluateSession(session, model));
});
for (const [directory, sessions] of Map.groupBy(results, ({ directory }) => directory)) {
  console.log(directory);
  for (const [name, value] of Object.entries(computeMetrics(sessions))) console.log(`  ${name.padEnd(34)}${value}`);
}
