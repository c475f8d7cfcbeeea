import { join } from "@std/path";
import { catchError, readText } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { type JsonObject, toObject } from "../../core/util/json.ts";
import { normalizeLineEndings } from "../../core/util/text.ts";
import { getCodexHome } from "./paths.ts";

const LIMIT_KEY = "model_auto_compact_token_limit";

let toml: typeof import("smol-toml") | undefined;

const getConfigPath = (host: Host): string => join(getCodexHome(host), "config.toml");

/** Imports the TOML parser only if the config mentions the limit, so that most hooks start without it. */
export async function preloadTomlParser(host: Host): Promise<void> {
  if (catchError(() => readText(getConfigPath(host)))?.includes(LIMIT_KEY)) toml = await import("smol-toml");
}

/** Returns the configured compaction limit in tokens. Call `preloadTomlParser` first. */
export function readCompactionLimit(host: Host): number | undefined {
  if (!readText(getConfigPath(host))?.includes(LIMIT_KEY)) return undefined;
  return Number(parseConfig(host)[LIMIT_KEY]) || undefined;
}

/** Reads the user's `config.toml`. A missing file gives an empty object. */
export async function readConfig(host: Host): Promise<JsonObject> {
  toml ??= await import("smol-toml");
  return parseConfig(host);
}

function parseConfig(host: Host): JsonObject {
  const path = getConfigPath(host);
  const text = normalizeLineEndings(readText(path) ?? "");
  if (!toml) throw new Error(`Cannot parse ${path}: the TOML parser was not preloaded`);
  try {
    return toml.parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The parser's message quotes the adjacent lines, which may contain API keys, so it is not passed as `cause`.
    const { line, column } = toObject(error);
    throw new SyntaxError(`Cannot parse ${path}: invalid TOML at line ${line}, column ${column}`);
  }
}
