// Detects privacy leaks in a sentence by pattern matching.
import { ERROR_TYPES } from "../agent/entry.ts";
import { PUBLIC_TOOLS } from "./allowlist.ts";
import { redact } from "./redact.ts";

/** Words that match a code or path pattern, but are not specific to a project. */
const COMMON_WORDS =
  `e.g i.e a.m p.m Node.js Next.js Vue.js CLAUDE.md AGENTS.md SKILL.md README.md package.json settings.json
  .gitignore /clear /compact /context /debrief /reflect /resume /invar-reflect TypeScript JavaScript GitHub GitLab
  GraphQL PostgreSQL MySQL SQLite MongoDB OpenAI OpenAPI OAuth ESLint VSCode WebSocket PreCompact PreToolUse PostToolUse
  SessionStart SessionEnd UserPromptSubmit`.split(/\s+/);

const PUBLIC_WORDS = new Set([...COMMON_WORDS, ...PUBLIC_TOOLS, ...ERROR_TYPES].map((word) => word.toLowerCase()));

const LEAK_PATTERNS: [description: string, pattern: RegExp][] = [
  ["an address", /\S*(:\/\/|@\w|\b\d+(\.\d+){3}|\blocalhost:\d)\S*/],
  // Two words around a slash are alternatives, as in "read/write". `findTranscriptLeaks` checks for such a path.
  ["a path", /\S*(\\|(?<![\p{L}\d\s])\/|(?<!\S)\/\S|\S\/(?![\p{L}\d])|\/[^\s/]+\/)\S*/u],
  ["a path", /\b(src|lib|pkg|apps?|packages|internal|cmd|tests|dist|bin|usr|home|etc|var|tmp)\/\S+/],
  ["a path or a file name", /\S*([\p{L}\d_]\.[a-z]|[a-z]\.[A-Z]\w*[a-z][A-Z]|(?<!\S)\.[A-Za-z])\S*/u],
  ["code", /\S*([`{}=_]|\w[([]|::|&&|\|\||<[\w/!?]|\$[A-Za-z(]|\w->)\S*/],
  ["an identifier", /\S*([a-z]\d*[A-Z][a-z]|[A-Z]{2}[a-z]{2}|[a-z]{4}[A-Z])\S*/],
  ["code", /\b(SELECT .* FROM|INSERT INTO|DELETE FROM|(CREATE|ALTER|DROP) TABLE|import .* from ["']|#include)/],
  ["an error message", /(Error|Exception|\berror|\bfatal|\bpanic|\bE[A-Z]{4,}): \S+/],
  ["a key or an id", /\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,}\b|(?=[a-z+/]*\d)[a-z\d+/]{20,}|\d{9,}/i],
];

/** Returns `sentence` in NFKC form, with each allowlisted word that could match a leak pattern masked. */
export function maskPublicWords(sentence: string): string {
  return sentence.normalize("NFKC").replace(/`([\w./-]+)`/g, "$1").replace(/\(e?s\)|\bw\/o?(?= )/g, "")
    .replace(/\b\w+(\/\w+)+\b(?![/.]\w)/g, (list) => list.split("/").every(isPublicWord) ? "…" : list)
    .replace(/[\w./-]*[\w/]/g, (word) => isPublicWord(word) && !/^[A-Z]?[a-z]+$/.test(word) ? "…" : word);
}

function isPublicWord(word: string): boolean {
  return PUBLIC_WORDS.has(word.toLowerCase());
}

/** Returns the reason to reject `sentence` if it contains a secret, one of the project's `names`, a path or code. */
export async function findPatternLeak(sentence: string, names: string[]): Promise<string | undefined> {
  const normalized = sentence.normalize("NFKC");
  if (await redact(normalized) !== normalized) return "it contains a secret";
  for (const name of names) {
    const namePattern = name.normalize("NFKC").match(/\p{Lu}?[\p{Ll}\d]+|\p{Lu}+(?!\p{Ll})|\p{L}+/gu)?.join("[\\W_]*");
    const match = namePattern && new RegExp(`(?<![a-z])${namePattern}s?(?![a-z])`, "iu").exec(normalized);
    if (match) return `it names the project (“${match[0]}”)`;
  }
  const masked = maskPublicWords(sentence);
  for (const [description, pattern] of LEAK_PATTERNS) {
    const match = pattern.exec(masked);
    if (match) return `it contains ${description} (“${match[0]}”)`;
  }
  return undefined;
}
