import * as v from "valibot";

/** The cause of a reminder. */
export const Trigger = v.variant("reason", [
  v.object({ reason: v.literal("messages"), count: v.number() }),
  v.object({ reason: v.literal("friction"), causes: v.array(v.string()) }),
  v.object({ reason: v.literal("context"), percent: v.number() }),
  v.object({ reason: v.literal("compaction"), reflection: v.optional(v.string()) }),
]);
export type Trigger = v.InferOutput<typeof Trigger>;
