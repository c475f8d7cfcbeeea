import { toArray, toObject, toText } from "../../core/util/json.ts";

/** OpenCode appends this to the text of a skill that the user runs as a command. */
const SKILL_TRAILER = "\n\nBase directory for this skill: ";

/** `opencode run` puts an argument that has a space in quotes, and escapes the quotes in it. */
function unquoteArgument(text: string): string {
  const argument = /^"(.*)"$/s.exec(text)?.[1];
  return argument?.includes(" ") && !/(?<!\\)"/.test(argument) ? argument.replaceAll('\\"', '"') : text;
}

/** Returns what the user typed in the `parts` of a message, or undefined if OpenCode or a command generated them. */
export function extractUserText(parts: unknown): string | undefined {
  // The plugin marks the parts that a command's template produced.
  const texts = toArray(parts).map(toObject)
    .filter(({ type, synthetic, ignored, metadata }) =>
      type === "text" && !synthetic && !ignored && !toObject(metadata).command
    )
    .map(({ text }) => unquoteArgument(toText(text))).filter((text) => !text.includes(SKILL_TRAILER));
  return texts.length ? texts.join("\n") : undefined;
}
