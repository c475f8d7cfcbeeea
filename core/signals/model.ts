import type { FeatureVector } from "./features.ts";

/** A quantized logistic regression: the weight of feature `index` is `weights[index] * scale`. */
export interface Model {
  weights: Int8Array;
  scale: number;
}

export function computeLogit({ weights, scale }: Model, { indexes, values, length }: FeatureVector): number {
  let sum = 0;
  for (let position = 0; position < length; position++) {
    sum += (weights[indexes[position] as number] ?? 0) * (values[position] as number);
  }
  return sum * scale;
}

export function toProbability(logit: number): number {
  return 1 / (1 + Math.exp(-logit));
}
