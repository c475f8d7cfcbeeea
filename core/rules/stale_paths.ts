// Finds paths that instruction files name but that do not exist. An agent that follows one wastes failed calls.
import { dirname, extname, join } from "@std/path";
import { createWarning, type Diagnostic } from "../agent/diagnostic.ts";
import { listTrackedPaths } from "../projects/git_index.ts";
import { catchError, isPresent } from "../system/fs.ts";
import { createCommand } from "../system/process.ts";
import type { AppContext } from "../agent/registry.ts";
import { listInstructionFiles, readInstructionFile } from "./instruction_file.ts";
import { splitProseLines } from "./rule_block.ts";

/** A relative path without a glob, a variable or a placeholder in brackets. */
const PLAIN_PATH = /^(?:\.{1,2}\/)*[\p{L}\p{N}_.][\p{L}\p{N}_.+-]*(?:\/[\p{L}\p{N}_.+-]+)*\/?$/u;
const PLACEHOLDER = /\.\.\.|path\/to|(?:^|[/_.-])(?:[Ff]oo|bar|[Xx]{3,}|YYYY|NNN+|NAME|ID|my|your|example)(?:$|[/_.-])/;
/** Wording before a path that shows that the path need not exist. */
const HYPOTHETICAL =
  /\b(?:never|not|no|don.t|avoid|instead of|example|such as|if|optional(?:ly)?|creates?|generate[sd]?|writes?|written|outputs?|removed|deleted|formerly|(?:git)?ignored)\b/i;
const FILE_EXTENSION = /^\.[a-z][a-z\d]{0,5}$/;

interface Reference {
  lineNumber: number;
  path: string;
  /** Whether the syntax shows that it is a path: a link or an import. */
  isExplicit: boolean;
}

/** Lists the relative paths in the links, imports and code spans of the Markdown `text`, outside fenced code. */
function listPathReferences(text: string): Reference[] {
  return splitProseLines(text).flatMap((line, index) => {
    const prose = line.replace(/`[^`]+`|<!--.*?-->/g, (code) => " ".repeat(code.length));
    const explicitPaths = prose.match(/(?<=\]\()[^\s)#]+|(?<=(?<!\S)@)\S+\.md\b/g) ?? [];
    const codePaths = [...line.matchAll(/`([^`]+)`/g)].flatMap(({ 1: code = "", index }) => {
      const clause = prose.slice(0, index).replace(/\be\.g\./g, "example").split(/[.;:] /).at(-1) ?? "";
      return HYPOTHETICAL.test(clause) ? [] : code.split(" ").map((word) => word.replace(/(?::\d+)+$/, ""));
    }).filter((word) => /\/|\w\.(?:md|sh)$/.test(word) && !PLACEHOLDER.test(word));
    return [...new Set([...explicitPaths, ...codePaths])].filter((path) => PLAIN_PATH.test(path))
      .map((path) => ({ lineNumber: index + 1, path, isExplicit: explicitPaths.some((other) => other === path) }));
  });
}

/** Returns the subset of `paths` that git ignores, such as build output. Without git, it is empty. */
function listIgnoredPaths(app: AppContext, checkout: string, paths: string[]): string[] {
  // A pattern that ends in a slash matches a missing directory only if the path ends in one too.
  const candidates = paths.filter((path) => !path.startsWith("..")).flatMap((
    path,
  ) => [path, path.replace(/\/?$/, "/")]);
  if (!candidates.length) return [];
  const args = [
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.quotePath=false",
    "check-ignore",
    "--no-index",
    "--",
    ...candidates,
  ];
  const output = catchError(() => createCommand("git", app.env, { args, cwd: checkout }).outputSync());
  return new TextDecoder().decode(output?.stdout).split("\n").flatMap((path) => [path, path.replace(/\/$/, "")]);
}

/** Returns one warning for each path in the instruction files of `checkout` that does not exist. */
export function checkInstructionPaths(app: AppContext, checkout: string): Diagnostic[] {
  const trackedPaths = (catchError(() => listTrackedPaths(checkout, () => true)) ?? []).map((path) => `/${path}/`);
  const missing = listInstructionFiles(app.agents, checkout).flatMap((file) =>
    listPathReferences(readInstructionFile(checkout, file) ?? "").filter(({ path, isExplicit }) => {
      const exists = (relativePath: string): boolean =>
        [dirname(file), "."].some((base) => isPresent(join(checkout, base, relativePath)));
      if (exists(path)) return false;
      if (isExplicit) return true;
      // `origin/main` and `github.com/x/y.git` are not paths, and a path may be relative to a package's directory.
      const [firstSegment = ""] = path.split("/");
      const isPathLike = firstSegment === path || exists(firstSegment) ||
        !firstSegment.slice(1).includes(".") && (path.endsWith("/") || FILE_EXTENSION.test(extname(path)));
      const suffix = `/${path.replace(/^(?:\.+\/)+|\/$/g, "")}/`;
      return isPathLike &&
        !trackedPaths.some((tracked) => tracked.includes(suffix) && isPresent(join(checkout, tracked.slice(0, -1))));
    }).map((reference) => ({ ...reference, file }))
  );
  const ignoredPaths = listIgnoredPaths(app, checkout, missing.map(({ path }) => path));
  return missing.filter(({ path }) => !ignoredPaths.includes(path)).map(({ file, lineNumber, path }) =>
    createWarning(`${file}:${lineNumber} names ${path}, which does not exist`, "Correct or remove that line")
  );
}
