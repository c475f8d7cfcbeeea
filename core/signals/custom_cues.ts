import { getStorePath } from "../store/layout.ts";
import { tryOrLog } from "../store/log.ts";
import type { Host } from "../system/host.ts";
import { readJsonc } from "../system/json_file.ts";
import { isObject } from "../util/json.ts";
import type { CueCategory } from "./cue_categories.ts";
import type { Phrase } from "./phrase_index.ts";
import { internToken, tokenizeText } from "./tokenizer.ts";

/** The cues from `cues.json`. They apply in addition to the built-in cues. */
export type CustomCues = readonly Phrase<CueCategory>[];

export const NO_CUSTOM_CUES: CustomCues = [];

const CATEGORY_BY_FIELD = new Map<string, CueCategory>([
  ["rule", "rule"],
  ["correction", "custom"],
  ["praise", "praise"],
  ["ignore", "ignore"],
]);

/** Reads `cues.json` from the store, if it exists. Throws an error that names the invalid field. */
export function loadCues(host: Pick<Host, "storeDir">): CustomCues {
  const path = getStorePath(host, "cues");
  const data = readJsonc(path);
  if (data === undefined) return NO_CUSTOM_CUES;
  const createError = (expected: string, actual: unknown): Error =>
    new Error(`Cannot use ${path}: expected ${expected}, got ${JSON.stringify(actual)}`);
  const fieldNames = [...CATEGORY_BY_FIELD.keys()].join(", ");
  if (!isObject(data)) throw createError(`an object with any of the fields ${fieldNames}`, data);
  return Object.entries(data).flatMap(([field, phrases]) => {
    const category = CATEGORY_BY_FIELD.get(field);
    if (!category) throw createError(`one of the fields ${fieldNames}`, field);
    if (!Array.isArray(phrases)) throw createError(`"${field}" to be an array of phrases`, phrases);
    return phrases.map((phrase: unknown, index) => {
      const tokens = typeof phrase === "string" ? tokenizeText(phrase) : [];
      if (tokens[0]?.isClauseEnd !== false) throw createError(`"${field}[${index}]" to start with a word`, phrase);
      return {
        category,
        tokens: tokens.map(({ text }) => internToken(text)),
        isStartAnchored: false,
        isEndAnchored: false,
      };
    });
  });
}

/** Like `loadCues`, for hooks and jobs: an invalid file is logged, and no custom cues are returned. */
export function loadCuesOrDefault(host: Host): CustomCues {
  return tryOrLog(host, () => loadCues(host)) ?? NO_CUSTOM_CUES;
}
