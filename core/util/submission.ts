import { toObject } from "./json.ts";
import { normalizeLineEndings } from "./text.ts";
import { parseYaml } from "./yaml.ts";

/** Paths of the fields that hold an id or a keyword, which a comment may follow. Every other field is free text. */
const IDENTIFIER_FIELD = /^(repeats|dismiss)\b|\.(scope|evidence|replaces|tool|severity|again)\b/;

/** Replaces a comment in a trial parse, to find the field that would have contained its text. */
const PLACEHOLDER = "\uE000";

/**
 * Parses the YAML that an agent submits; `source` names it in errors. Throws if an unquoted `#` truncates a free-text
 * field, as in `rule: Never close issue #12`.
 */
export function parseSubmission(input: string, source: string): unknown {
  const text = normalizeLineEndings(input);
  const data = parseYaml(text, source);
  for (const { index, 1: comment = "" } of text.matchAll(/(?<!\S)(?=(#.*))/g)) {
    const prefix = text.slice(0, index);
    const field = findTruncatedField(data, tryParseYaml(prefix + PLACEHOLDER + text.slice(index + comment.length)));
    if (!field || IDENTIFIER_FIELD.test(field.path.join("."))) continue;
    // With no text before it on its line, `# note` is a comment, while `#12` starts or continues the text.
    const currentLine = prefix.slice(prefix.lastIndexOf("\n") + 1);
    if (/^#(\s|$)/.test(comment) && (!field.value || !currentLine.trim())) continue;
    throw new SyntaxError(
      `Cannot use ${source}: ${field.path.join(".")}: YAML reads "${comment}" on line ${prefix.split("\n").length} ` +
        "as a comment and would drop it; put the text in quotes",
    );
  }
  return data;
}

function tryParseYaml(text: string): unknown {
  try {
    return parseYaml(text, "");
  } catch {
    // The `#` was inside or after a quoted string, or no text can stand at its position.
    return undefined;
  }
}

/** Finds the scalar whose value in `trial` is its value in `original` followed by the placeholder. */
function findTruncatedField(original: unknown, trial: unknown): { path: string[]; value: string } | undefined {
  if (typeof trial === "string") {
    const value = trial.slice(0, -PLACEHOLDER.length).trimEnd();
    return trial.endsWith(PLACEHOLDER) && value === (original ?? "") ? { path: [], value } : undefined;
  }
  for (const [key, child] of Object.entries(trial ?? {})) {
    const field = findTruncatedField(Array.isArray(original) ? original[Number(key)] : toObject(original)[key], child);
    if (field) return { ...field, path: [key, ...field.path] };
  }
}
