import picomatch from "picomatch";
import { getErrorMessage } from "../../util/text.ts";
import { CONTROL_CHARACTER } from "./check.ts";

const INVALID_GLOBS: [RegExp, string][] = [
  [/^[\s./]*$/, "expected a file, a directory or a glob"],
  [CONTROL_CHARACTER, "expected no control character"],
  [/^(?:\/|~\/|[a-z]:[/\\])/i, "expected a path relative to the repository's root"],
  [/(?:^|\/)\.\.(?:\/|$)/, 'expected a path inside the repository, without ".."'],
  [/^!/, "a glob cannot be negated"],
  [/\\[\w*]/, 'expected "/" between directories'],
];

/** Returns `glob` relative to the root. As in `.gitignore`, a name without a directory applies at any depth. */
export function normalizeGlob(glob: string): string {
  const path = glob.normalize().replace(/\/+$/, "");
  return path.includes("/") ? path.replace(/^(?:\.\/)+/, "") : `**/${path}`;
}

/**
 * Returns a predicate for paths that are relative to the checkout and use `/`. A glob that matches a directory matches
 * the files in it. Throws an error that names the cause if `glob` is invalid.
 */
export function compilePathGlob(glob: string): (path: string) => boolean {
  try {
    const reason = INVALID_GLOBS.find(([pattern]) => pattern.test(glob))?.[1];
    if (reason) throw new Error(reason);
    // Parentheses are literal, because frameworks use them in directory names, as in `app/(admin)`.
    const source = normalizeGlob(glob).replace(/(?<!\\)[()]/g, "\\$&");
    // Without `debug`, picomatch compiles an invalid range to a pattern that matches nothing.
    const isMatch = picomatch([source, `${source}/**`], { dot: true, strictBrackets: true, debug: true });
    return (path) => isMatch(path.normalize());
  } catch (cause) {
    throw new Error(`Cannot use the glob ${JSON.stringify(glob)}: ${getErrorMessage(cause)}`, { cause });
  }
}
