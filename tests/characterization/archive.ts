// An archive is a text file that holds a directory tree: each file follows a `--- PATH` line. Unlike a real directory,
// it can hold `.git/info/exclude`, and no formatter changes its content.
import { join } from "@std/path";

/** File contents by relative path. */
export type FileTree = Record<string, string>;
export type Substitution = [placeholder: string, value: string];

const CHECKSUM_LINE = /\n(<!--|\/\/) debrief:(\w{14}|\{\{CHECKSUM\}\})( -->)?\n$/;

export function formatArchive(files: FileTree) {
  return Object.entries(files).map(([path, content]) => `--- ${path}\n${content}\n`).join("");
}

export function parseArchive(text: string): FileTree {
  const sections = text.matchAll(/^--- (\S+)\n(.*?)\n(?=--- \S+\n|(?!.))/gms);
  return Object.fromEntries([...sections].map(([, path, content]) => [path, content]));
}

/** Returns the sorted relative paths of the files under `directory`. Of `.git`, it includes only `info/exclude`. */
export function listFiles(directory: string, prefix = ""): string[] {
  return [...Deno.readDirSync(join(directory, prefix))].flatMap(({ name, isDirectory }) => {
    if (name === ".git") return `${prefix}.git/info/exclude`;
    return isDirectory ? listFiles(directory, `${prefix}${name}/`) : prefix + name;
  }).sort();
}

/** The hash function of format version 1. It is a deliberate copy, so that a change in the product fails the tests. */
export function hashText(text: string) {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (const code of text.split("").map((unit) => unit.charCodeAt(0))) {
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high ^ code, 0x85ebca6b);
    high ^= high >>> 15;
  }
  return ((high ^ low >>> 11) & 0x1fffff) * 2 ** 32 + (low >>> 0);
}

export const hashTextToHex = (text: string) => hashText(text).toString(16).padStart(14, "0");

/** Replaces each value in `text` with its placeholder, and a valid trailing checksum with `{{CHECKSUM}}`. */
export function insertPlaceholders(text: string, substitutions: Substitution[]) {
  const checksum = hashTextToHex(text.replace(CHECKSUM_LINE, ""));
  return substitutions.reduce(
    (result, [placeholder, value]) => result.replaceAll(value, placeholder),
    text.replace(checksum, "{{CHECKSUM}}"),
  );
}

/** The inverse of `insertPlaceholders`. */
export function expandPlaceholders(text: string, substitutions: Substitution[]) {
  const expanded = substitutions.reduce(
    (result, [placeholder, value]) => result.replaceAll(placeholder, () => value),
    text,
  );
  return expanded.replace("{{CHECKSUM}}", hashTextToHex(expanded.replace(CHECKSUM_LINE, "")));
}
