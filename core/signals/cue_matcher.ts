import type { CueCategory } from "./cue_categories.ts";
import type { CustomCues } from "./custom_cues.ts";
import { CHINESE } from "./languages/chinese.ts";
import { ENGLISH } from "./languages/english.ts";
import { GERMAN } from "./languages/german.ts";
import { JAPANESE } from "./languages/japanese.ts";
import { SPANISH } from "./languages/spanish.ts";
import { createPhraseIndex, hasPhraseAt } from "./phrase_index.ts";
import type { Token } from "./tokenizer.ts";

const findBuiltInCues = createPhraseIndex([...ENGLISH, ...SPANISH, ...GERMAN, ...CHINESE, ...JAPANESE]);

export interface CueMatches {
  categories: CueCategory[];
  /** The input tokens, without those inside an `ignore` cue. */
  remainingTokens: Token[];
}

/** Matches cues against the `tokens` of one sentence. Of the cues that start at one token, only the longest count. */
export function matchCues(tokens: Token[], customCues: CustomCues): CueMatches {
  const categories: CueCategory[] = [];
  const remainingTokens: Token[] = [];
  let isClauseStart = true;
  let isConditional = false;
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    if (token.isClauseEnd) {
      isClauseStart = true;
      isConditional = false;
      remainingTokens.push(token);
      continue;
    }
    let matched: CueCategory[] | undefined;
    let matchLength = 0;
    for (const cue of customCues.length ? [...findBuiltInCues(token), ...customCues] : findBuiltInCues(token)) {
      if (cue.tokens.length < matchLength || !hasPhraseAt(tokens, index, cue, isClauseStart)) continue;
      if (!matched || cue.tokens.length > matchLength) matched = [];
      matchLength = cue.tokens.length;
      matched.push(cue.category);
    }
    if (!matched) {
      isClauseStart = false;
      remainingTokens.push(token);
      continue;
    }
    isClauseStart &&= matched.includes("filler");
    if (matched.includes("ignore")) {
      index += matchLength - 1;
      continue;
    }
    remainingTokens.push(token);
    if (matched.includes("condition")) {
      isConditional = true;
      continue;
    }
    for (const category of matched) {
      if (!isConditional || category === "rule" || category === "custom") categories.push(category);
    }
  }
  return { categories, remainingTokens };
}
