import { type Model, toProbability } from "../../core/signals/model.ts";
import { analyzeCues } from "../../core/signals/cue_analysis.ts";
import { createConversationState } from "../../core/signals/conversation_state.ts";
import { createSignalDetector, type ScoredTurn } from "../../core/signals/detector.ts";
import {
  extractReplyFeatures,
  extractTurnFeatures,
  FEATURE_COUNT,
  type FeatureVector,
} from "../../core/signals/features.ts";
import type { LabeledSession } from "./dataset.ts";

export interface Example {
  indexes: number[];
  values: number[];
  isPositive: boolean;
}

const EPOCH_COUNT = 25;
/** Bounds the step size for an example whose predicted probability is near 0 or 1. */
const MIN_CURVATURE = 0.12;

/** Returns the feature vector of each labeled turn in `session`, including the features of the agent's reply. */
export function extractExamples({ entries, labels }: LabeledSession): Example[] {
  const turns: (ScoredTurn & { reply: string })[] = [];
  const detector = createSignalDetector(createConversationState(), [], {
    onTurn: (turn) => turns.push({ ...turn, reply: "" }),
  });
  for (const entry of entries) {
    detector.processEntry(entry);
    const lastTurn = turns.at(-1);
    if (lastTurn && entry.kind === "assistant_text") lastTurn.reply ||= entry.readText();
  }
  return turns.filter(({ id }) => labels.has(id)).map(({ id, text, context, reply }) => {
    const vector = new Map<number, number>();
    const addFeatures = ({ indexes, values, length }: FeatureVector): void =>
      indexes.subarray(0, length).forEach((index, i) => vector.set(index, (vector.get(index) ?? 0) + (values[i] ?? 0)));
    addFeatures(extractTurnFeatures(text, context, analyzeCues(text, context, [])));
    addFeatures(extractReplyFeatures(reply));
    return { indexes: [...vector.keys()], values: [...vector.values()], isPositive: labels.get(id) === true };
  });
}

/** Fits an L2-regularized logistic regression by dual coordinate ascent, and quantizes it. It is deterministic. */
export function trainModel(examples: Example[]): Model {
  const weights = new Float64Array(FEATURE_COUNT);
  const items = examples.map((example) => ({
    example,
    squaredNorm: example.values.reduce((sum, value) => sum + value * value, 0),
    dualValue: 0,
    sortKey: 0,
  }));
  let randomState = 1;
  for (let epoch = 0; epoch < EPOCH_COUNT; epoch++) {
    for (const item of items) item.sortKey = randomState = randomState * 48271 % 0x7fffffff;
    for (const item of items.sort((a, b) => a.sortKey - b.sortKey)) {
      const { indexes, values, isPositive } = item.example;
      let logit = 0;
      for (let i = 0; i < indexes.length; i++) logit += (weights[indexes[i] ?? 0] ?? 0) * (values[i] ?? 0);
      const probability = toProbability(logit);
      const curvature = Math.max(probability * (1 - probability), MIN_CURVATURE);
      const step = (Number(isPositive) - probability - item.dualValue) / (1 + item.squaredNorm * curvature);
      item.dualValue += step;
      indexes.forEach((index, i) => weights[index] = (weights[index] ?? 0) + step * (values[i] ?? 0));
    }
  }
  const scale = Number((Math.max(...weights.map(Math.abs)) / 127).toPrecision(6));
  return { weights: Int8Array.from(weights, (weight) => Math.round(weight / scale)), scale };
}
