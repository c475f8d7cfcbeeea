// deno-lint-ignore-file no-import-prefix
// The part of `@std/yaml` that Debrief uses, over `js-yaml` 3, from which it was ported. Later major versions read
// `010` as 10 and reject tab indentation, and version 5 rejects an unindented closing bracket.
import yaml from "npm:js-yaml@3.16.2";

// `@std/yaml` has no base-60 numbers, so `1:30` is text.
for (const type of yaml.JSON_SCHEMA.implicit) {
  const { resolve } = type;
  type.resolve = (text: string | null): boolean => !text?.includes(":") && resolve(text);
}

export function parse(content: string, options: { schema?: "core" } = {}): unknown {
  try {
    return yaml.safeLoad(content, options.schema && { schema: yaml.CORE_SCHEMA }) ?? null;
  } catch (cause) {
    throw cause instanceof Error ? new SyntaxError(cause.message, { cause }) : cause;
  }
}

export function stringify(data: unknown): string {
  return yaml.safeDump(data);
}
