import { parse } from "@std/yaml";
import { getErrorMessage, normalizeLineEndings } from "./text.ts";

/** Parses YAML, keeping dates as strings. Throws an error that names `source` and the position. */
export function parseYaml(text: string, source: string): unknown {
  try {
    return parse(normalizeLineEndings(text), { schema: "core" });
  } catch (error) {
    throw new SyntaxError(
      `Cannot parse ${source} as YAML: ${getErrorMessage(error).split("\n")[0]?.replace(/:$/, "")}`,
      { cause: error },
    );
  }
}
