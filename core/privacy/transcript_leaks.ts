// Detects privacy leaks in a sentence by comparing it with the session's transcripts and checkout.
import { join } from "@std/path";
import { createCursor, type TranscriptSource } from "../agent/transcript_source.ts";
import { ignoreNotFound, statIfExists } from "../system/fs.ts";
import { maskPublicWords } from "./pattern_leaks.ts";

/** The number of consecutive words that counts as a quotation. */
const MIN_QUOTATION_WORD_COUNT = 5;
/** Chinese and Japanese put no spaces between words, so each character counts as half a word. */
const WORD = /[\u3040-\u30ff\u3400-\u9fff]|[^\s!-/:-@[-`{-~\u00a0-\u00bf\u2000-\u30ff\u3400-\u9fff\uff00-\uff65]+/g;
const getWordWeight = (word: string): number => /^[\u3040-\u9fff]/.test(word) ? 0.5 : 1;
const splitWords = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** The sources of a session's text. */
export interface LeakSources {
  checkout: string;
  locations: string[];
  transcripts: TranscriptSource;
  /** Whether the user's prompts must not be quoted either. */
  includePrompts: boolean;
  /** Debrief's output to the agent. It is tool output too, but a sentence may repeat it. */
  allowedText: string;
}

/** Returns the `sentences` that repeat tool output or contain a project path, each mapped to the reason. */
export function findTranscriptLeaks(sentences: string[], sources: LeakSources): Map<string, string> {
  const reasons = new Map<string, string>();
  const allowedWords = splitWords(sources.allowedText).join(" ");
  const ngramsByFirstWord = Map.groupBy(
    sentences.flatMap(listNgrams).filter(({ words }) => !allowedWords.includes(words.join(" "))),
    ({ words }) => words[0],
  );
  // "read/write" and "read-only" are ordinary words, unless the project has such a path.
  const compounds = sentences.flatMap((sentence) =>
    (maskPublicWords(sentence).match(/[\p{L}\d]+([/-][\p{L}\d]+)+/gu) ?? []).map((compound) => ({
      sentence,
      compound,
    }))
  );

  function findPaths(isPath: (compound: string) => unknown): void {
    for (const { sentence, compound } of compounds) {
      if (isPath(compound)) reasons.set(sentence, `it contains a path (“${compound}”)`);
    }
  }

  function searchText(text: string): void {
    const textWords = splitWords(text);
    textWords.forEach((firstWord, index) => {
      for (const { sentence, words } of ngramsByFirstWord.get(firstWord) ?? []) {
        if (!words.every((word, offset) => word === textWords[index + offset])) continue;
        reasons.set(sentence, `it repeats words from a tool's output (“${words.join(" ")}”)`);
      }
    });
    findPaths((compound) => text.includes(`/${compound}`) || text.includes(`${compound}/`));
  }

  // `stat` throws for a name that exceeds the file system's length limit.
  findPaths((compound) => compound.length < 60 && statIfExists(join(sources.checkout, compound)));
  for (const location of sources.locations) {
    ignoreNotFound(() =>
      sources.transcripts.readEntries(location, createCursor(), (entry) => {
        if (entry.kind === "result") searchText(entry.readOutput());
        else if (entry.kind === "file") searchText(entry.path);
        else if (entry.kind === "prompt" && sources.includePrompts) searchText(entry.text);
      })
    );
  }
  return reasons;
}

function listNgrams(sentence: string): { sentence: string; words: string[] }[] {
  const sentenceWords = splitWords(sentence);
  return sentenceWords.flatMap((_, start) => {
    let weight = 0;
    const lastIndex = sentenceWords.findIndex((word, index) =>
      index >= start && (weight += getWordWeight(word)) >= MIN_QUOTATION_WORD_COUNT
    );
    return lastIndex < 0 ? [] : { sentence, words: sentenceWords.slice(start, lastIndex + 1) };
  });
}
