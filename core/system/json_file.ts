import { getNodeValue } from "jsonc-parser";
import { isObject, type JsonObject } from "../util/json.ts";
import { JSONC_SYNTAX, parseJsonTree } from "../util/jsonc.ts";
import { readText } from "./fs.ts";

/** Reads JSON that may have a BOM, comments and trailing commas. Returns undefined for a missing or empty file. */
export function readJsonc(path: string): unknown {
  const text = readText(path);
  if (!text) return undefined;
  try {
    // The built-in parser is many times faster in a short-lived process such as a hook.
    return JSON.parse(text);
  } catch {
    const tree = parseJsonTree(text, path, JSONC_SYNTAX);
    return tree && getNodeValue(tree);
  }
}

/** Like `readJsonc`, for a file that must hold an object. A missing or empty file gives an empty one. */
export function readJsoncObject(path: string): JsonObject {
  const data = readJsonc(path) ?? {};
  if (!isObject(data)) throw new Error(`Cannot use ${path}: expected a JSON object`);
  return data;
}
