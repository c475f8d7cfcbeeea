import { join, resolve } from "@std/path";
import * as v from "valibot";
import { logFailure } from "../store/log.ts";
import { OWNER_ONLY_MODE, readText, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { BooleanSchema, parseWithSchema } from "../util/schema.ts";
import { detectLineEnding } from "../util/text.ts";

const AutoReflectState = v.pipe(
  v.custom<unknown>((state) => !Array.isArray(state), "expected keys and values"),
  v.nullish(v.looseObject({ auto_reflect: v.nullish(BooleanSchema, false) }, "expected keys and values"), {}),
);

export const AUTO_REFLECT_FILE = "reflect-state.yaml";

/** Returns the default state directories. The first is used if it exists, and otherwise the second. */
export function listAutoReflectDirs(host: Host): [string, string] {
  return [join(host.claudeConfigDir, "session"), join(host.home, ".reflect")];
}

export function getAutoReflectPath(host: Host): string {
  const [sessionDir, fallbackDir] = listAutoReflectDirs(host);
  return resolve(
    host.cwd,
    host.env.REFLECT_STATE_DIR || (statIfExists(sessionDir)?.isDirectory ? sessionDir : fallbackDir),
    AUTO_REFLECT_FILE,
  );
}

async function parseState(text: string, path: string): Promise<v.InferOutput<typeof AutoReflectState>> {
  const { parseYaml } = await import("../util/yaml.ts");
  return parseWithSchema(AutoReflectState, parseYaml(text, path), path);
}

/** Returns whether auto-reflect is enabled. Throws if the state file cannot be parsed. */
export async function readAutoReflect(host: Host): Promise<boolean> {
  const path = getAutoReflectPath(host);
  const text = readText(path);
  return text ? (await parseState(text, path)).auto_reflect : false;
}

/** Like `readAutoReflect`, but logs an error and returns false, so that a hook does not fail. */
export function isAutoReflectEnabled(host: Host): Promise<boolean> {
  return readAutoReflect(host).catch((error) => (logFailure(host, error), false));
}

/** Sets `auto_reflect` to `value`, preserving the other keys and the comments of the state file. */
export async function setAutoReflect(host: Host, value: boolean): Promise<void> {
  const path = getAutoReflectPath(host);
  const text = readText(path) ?? "";
  await parseState(text, path);
  const newline = detectLineEnding(text);
  const candidates = [
    text.replace(/((?:^\uFEFF?|[{,]\s*)["']?auto_reflect["']?[ \t]*:)[ \t]*[\w"'~]*/m, `$1 ${value}`),
    text.replace(/^(\s+["']?auto_reflect["']?[ \t]*:)[ \t]*[\w"'~]*/m, `$1 ${value}`),
    `${text.replace(/^\{\s*\}/, "")}${/[^\n]$/.test(text) ? newline : ""}auto_reflect: ${value}${newline}`,
  ];
  for (const edited of candidates) {
    const state = await parseState(edited, path).catch(() => undefined);
    if (state?.auto_reflect === value && /auto_reflect/.test(edited)) {
      return writeFileDurably(path, edited, OWNER_ONLY_MODE);
    }
  }
  throw new Error(`Cannot edit ${path} safely: set auto_reflect to ${value} in it manually`);
}
