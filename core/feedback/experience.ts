// The part of feedback that a model writes.
import * as v from "valibot";
import { toPublicToolName } from "../privacy/allowlist.ts";
import { deduplicateBy } from "../util/arrays.ts";
import { createShortId } from "../util/hash.ts";
import { createEnumSchema, createListSchema, parseWithSchema } from "../util/schema.ts";
import { normalizeSentence, sanitizeLine } from "../util/text.ts";

export const SEVERITIES = ["low", "medium", "high"] as const;
const MAX_SENTENCE_LENGTH = 280;
const MAX_ITEM_COUNT = 8;
/**
 * Invisible characters, which could split a word that a privacy check matches. Excludes the joiners of Persian, Hindi
 * and emoji.
 */
const INVISIBLE_CHARACTER = /(?![\u200c\u200d][^ -~])\p{Default_Ignorable_Code_Point}/gu;

const Sentence = v.pipe(
  v.string("expected a sentence in quotes"),
  v.transform((text) => sanitizeLine(text.replace(INVISIBLE_CHARACTER, "")).normalize()),
  v.regex(/\p{L}/u, "expected a sentence"),
  v.maxLength(MAX_SENTENCE_LENGTH, `expected at most ${MAX_SENTENCE_LENGTH} characters`),
);

function createShortListSchema<T>(item: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T[]> {
  return v.pipe(createListSchema(item), v.maxLength(MAX_ITEM_COUNT, `expected at most ${MAX_ITEM_COUNT}`));
}

const PAIN_DETAIL_FIELDS = {
  tool: v.nullish(v.pipe(v.string("expected a tool name"), v.transform(toPublicToolName))),
  severity: v.nullish(createEnumSchema(SEVERITIES), "medium"),
  workaround: v.nullish(Sentence),
};

const Pain = v.object({ what: Sentence, ...PAIN_DETAIL_FIELDS });
export type Pain = v.InferOutput<typeof Pain>;

export const Experience = v.object({
  worked: createShortListSchema(Sentence),
  hurt: createShortListSchema(Pain),
  suggestions: createShortListSchema(Sentence),
});
export type Experience = v.InferOutput<typeof Experience>;

/** The YAML that the agent submits. A pain point may be a bare sentence, or the id of an existing one in `again`. */
const FeedbackSubmission = v.strictObject({
  worked: createShortListSchema(Sentence),
  hurt: createShortListSchema(v.pipe(
    v.unknown(),
    v.transform((pain) => typeof pain === "string" ? { what: pain } : pain),
    v.strictObject(
      { what: v.nullish(Sentence), again: v.nullish(v.string("expected a pain point id")), ...PAIN_DETAIL_FIELDS },
      "expected what or again, and any of tool, severity and workaround",
    ),
  )),
  suggestions: v.optional(createShortListSchema(Sentence), []),
}, "expected `worked:`, `hurt:` and, if any, `suggestions:`");

/** The submission format, as shown to a model. */
export const SUBMISSION_TEMPLATE = `worked:
  - "One sentence on what helped."
hurt:
  - what: "One sentence on what got in the way, and when."
    tool: Edit             # optional
    severity: medium       # low, medium or high
    workaround: "Optional: how you worked around it."
  - again: pain-1a2b3c4d   # a listed pain point that you also had; it may have a severity and a workaround
suggestions:
  - "One sentence on what the tool should do."`;

/** The writing instructions for a model. */
export const WRITING_GUIDELINES =
  `The reader maintains the tools, and must learn nothing about the user's project. Write at most \
${MAX_ITEM_COUNT} items a list, each one plain sentence of under ${MAX_SENTENCE_LENGTH} characters about how a tool behaved. Use no \
code, identifiers, paths, file names, addresses, secrets or names of the project, and do not quote any output. Give no \
metrics: Debrief adds them. Report only what happened; an empty list (\`[]\`) is fine.`;

/** Returns an id derived from the normalized text, so that equal sentences identify the same pain point. */
export function getPainId({ what }: Pain): string {
  return createShortId("pain", normalizeSentence(what));
}

/**
 * Parses the submission `data`, whose `again` fields may refer to `knownPains`. Throws an error naming the invalid
 * field.
 */
export function parseExperience(data: unknown, knownPains: Pain[]): Experience {
  const { hurt, ...rest } = parseWithSchema(FeedbackSubmission, data ?? {}, "the feedback");
  const pains = hurt.map(({ again, what, tool, ...details }, index): Pain => {
    const existing = knownPains.find((pain) => getPainId(pain) === again);
    const text = again ? existing?.what : what;
    if (text) return { what: text, tool: tool ?? existing?.tool, ...details };
    const ids = knownPains.map(getPainId).join(", ") || "none";
    const reason = again
      ? `again: expected the id of one of today's pain points (${ids}), got "${again}"`
      : "what: missing";
    throw new Error(`Cannot use the feedback: hurt.${index}.${reason}`);
  });
  return { ...rest, hurt: deduplicateBy(pains, getPainId) };
}

/** Returns every sentence of an experience with its field path. */
export function listSentences({ worked, hurt, suggestions }: Experience): [field: string, sentence: string][] {
  const fields: [string, string | null | undefined][] = [
    ...worked.map((text, index): [string, string] => [`worked.${index}`, text]),
    ...hurt.flatMap(({ what, workaround }, index): typeof fields => [
      [`hurt.${index}.what`, what],
      [`hurt.${index}.workaround`, workaround],
    ]),
    ...suggestions.map((text, index): [string, string] => [`suggestions.${index}`, text]),
  ];
  return fields.flatMap(([field, text]) => text ? [[field, text]] : []);
}

/**
 * Returns the experience with only the sentences that satisfy `predicate`. Removing a pain point removes its
 * workaround.
 */
export function filterSentences(
  { worked, hurt, suggestions }: Experience,
  predicate: (text: string) => boolean,
): Experience {
  return {
    worked: worked.filter(predicate),
    hurt: hurt.filter(({ what }) => predicate(what))
      .map((pain) => pain.workaround && !predicate(pain.workaround) ? { ...pain, workaround: undefined } : pain),
    suggestions: suggestions.filter(predicate),
  };
}
