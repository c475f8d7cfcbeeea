import { tokenizeText } from "../signals/tokenizer.ts";
import { normalizeSentence } from "../util/text.ts";

const STOP_WORDS = new Set(
  ("a an the to of in on at for with by from and or as is are be it its this that these i you we our your please " +
    "do dont not no never always must should only use used using instead each every any all here remember").split(" "),
);

function listKeywords(text: string): Set<string> {
  const tokens = tokenizeText(normalizeSentence(text.replaceAll(",", " "))).flatMap(({ text, isClauseEnd }) =>
    isClauseEnd ? [] : text
  );
  const keywords = tokens.filter((token) => !STOP_WORDS.has(token));
  return new Set(
    (keywords.length ? keywords : tokens).map((token) => token.replace(/(?<=\w{3})(?:ing|ed|e?s|e)$/, "")),
  );
}

/** Returns the fractions of the keywords of `rule` that are in `text`, and of those of `text` that are in `rule`. */
export function compareKeywords(rule: string, text: string): { ruleCoverage: number; textCoverage: number } {
  const [ruleKeywords, textKeywords] = [listKeywords(rule), listKeywords(text)];
  const sharedCount = [...ruleKeywords].filter((keyword) => textKeywords.has(keyword)).length;
  return { ruleCoverage: sharedCount / (ruleKeywords.size || 1), textCoverage: sharedCount / (textKeywords.size || 1) };
}

/** Returns whether `text`, or one of its sentences, has nearly the same keywords as `rule`. */
export function restatesRule(rule: string, text: string): boolean {
  return [text, ...text.split(/(?<=[.!?;])\s+|(?<=[。！？\n])/)].some((part) => {
    const { ruleCoverage, textCoverage } = compareKeywords(rule, part);
    return ruleCoverage >= 0.75 && textCoverage >= 0.5;
  });
}
