// Maps a file to its entry in STORE_LAYOUT. DEBRIEF_HOME may contain other programs' files, so both the path and the
// content must match. No hook imports this module.
import { parse } from "jsonc-parser";
import { catchError, TEMP_SUFFIX } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { getSlashedRelativePath } from "../system/safe_paths.ts";
import { type JsonObject, toObject } from "../util/json.ts";
import { KEY_PATTERN, STORE_LAYOUT, type StoreFileType } from "./layout.ts";

export const STORE_FILE_TYPES: StoreFileType[] = Object.values(STORE_LAYOUT);

const HASH_PATTERN = "[0-9a-f]{14}";
const PLACEHOLDER_PATTERNS: Record<string, string> = {
  key: `(?<key>${KEY_PATTERN})`,
  job: `\\w+@(?<key>${KEY_PATTERN})(@taken)?`,
  project: `(?<projectHash>${HASH_PATTERN})`,
  outbox: `\\w+-${HASH_PATTERN}`,
  list: "(queued|refused)",
};

const PATH_MATCHERS = STORE_FILE_TYPES.map((type) => {
  const source = type.path.replaceAll(".", "\\.").replace(
    /\{(\w+)\}/g,
    (_, name) => PLACEHOLDER_PATTERNS[name] ?? "[^/]+",
  );
  return { type, pattern: new RegExp(`^${source}$`) };
});

const LEFTOVER_SUFFIX = new RegExp(`(\\.damaged|(\\.\\d+)?\\${TEMP_SUFFIX})$`);

export interface StorePathMatch {
  type: StoreFileType;
  /** The session key in the path. */
  key?: string;
  /** The hash of a project root in the path. */
  projectHash?: string;
  /** Whether the path is that of a quarantined or temporary copy of the file. */
  isLeftover: boolean;
}

/** Returns the file type that is declared for `path`, if there is one. */
export function matchStorePath(host: Host, path: string): StorePathMatch | undefined {
  const targetPath = getSlashedRelativePath(host.storeDir, path).replace(LEFTOVER_SUFFIX, "");
  const { type, pattern } = PATH_MATCHERS.find(({ pattern }) => pattern.test(targetPath)) ?? {};
  return type && { type, ...pattern?.exec(targetPath)?.groups, isLeftover: LEFTOVER_SUFFIX.test(path) };
}

/** Returns whether a file of `type` can be at any depth under `directory`. */
export function canContainType(host: Host, directory: string, type: StoreFileType): boolean {
  const parents = type.path.split("/").slice(0, -1);
  return getSlashedRelativePath(host.storeDir, directory).split("/")
    .every((segment, index) => parents[index] === segment || parents[index]?.startsWith("{"));
}

/** Returns the top-level fields of the JSON object in `text`. If it is corrupt, returns those that can be recovered. */
export function recoverFields(text: string): { fields: JsonObject; isCorrupt: boolean } {
  const data: unknown = catchError(() => JSON.parse(text));
  return { fields: toObject(data ?? catchError(() => parse(text))), isCorrupt: data === undefined };
}

/** Returns whether Debrief wrote the file at the matched path, given its `text` and the result of `recoverFields`. */
export function hasSignature(
  { type: { signature }, key, isLeftover }: StorePathMatch,
  text: string,
  { fields, isCorrupt }: ReturnType<typeof recoverFields>,
): boolean {
  if (!signature || isLeftover) return true;
  if (signature instanceof RegExp) return signature.test(text);
  if (signature.every((names) => names.split("|").some((name) => name in fields))) return true;
  // A session key in the name identifies a corrupt file. Any other must have been truncated before its first value.
  return isCorrupt && (key !== undefined || '{"version":1,'.startsWith(text.replace(/[\s\0]/g, "")));
}
