// Finds the instruction files of a checkout, and the shared rules in them.
import { basename, dirname, join, resolve } from "@std/path";
import type { AgentAdapter } from "../agent/adapter.ts";
import { listTrackedPaths } from "../projects/git_index.ts";
import { catchError, readText, statIfExists } from "../system/fs.ts";
import { getSlashedRelativePath, resolveWithinRoot } from "../system/safe_paths.ts";
import { parseRules, type RuleItem, splitProseLines } from "./rule_block.ts";

export type SharedRule = RuleItem & { file: string };

/** Returns the text of `file` in `checkout`, or undefined if it is missing, unreadable or outside the checkout. */
export function readInstructionFile(checkout: string, file: string): string | undefined {
  return catchError(() => readText(resolveWithinRoot(checkout, file)));
}

/** Returns `file` with its symlinks resolved, or undefined if it is not a regular file inside `checkout`. */
export function resolveInstructionFile(checkout: string, file: string): string | undefined {
  return catchError(() => {
    const path = Deno.realPathSync(resolveWithinRoot(checkout, file));
    return Deno.statSync(path).isFile ? getSlashedRelativePath(Deno.realPathSync(checkout), path) : undefined;
  });
}

/** Returns the existing `files` and the Markdown files that they import with `@path`, resolved and deduplicated. */
function expandImports(checkout: string, files: string[]): string[] {
  const foundFiles = new Set(files.flatMap((file) => resolveInstructionFile(checkout, file) ?? []));
  for (const file of foundFiles) {
    const prose = splitProseLines(readInstructionFile(checkout, file) ?? "").join("").replace(/`[^`\n]+`/g, "");
    for (const [path] of prose.matchAll(/(?<=(?<!\S)@)\S+\.md\b/gi)) {
      const importedFile = resolveInstructionFile(checkout, resolve(checkout, dirname(file), path));
      if (importedFile) foundFiles.add(importedFile);
    }
  }
  return [...foundFiles];
}

function findFirstFile({ instructionFiles }: AgentAdapter, checkout: string): string | undefined {
  return instructionFiles.searchOrder.find((file) => statIfExists(join(checkout, file)));
}

/** Lists the resolved instruction files that `agent` loads when it starts in the root of `checkout`. */
export function listLoadedFiles(agent: AgentAdapter, checkout: string): string[] {
  const { searchOrder, loadsAll, supportsImports } = agent.instructionFiles;
  const files = searchOrder.filter((file) => statIfExists(join(checkout, file))).slice(0, loadsAll ? undefined : 1);
  return supportsImports
    ? expandImports(checkout, files)
    : [...new Set(files.map((file) => resolveInstructionFile(checkout, file) ?? file))];
}

/** Lists every instruction file of `checkout`: in its root, tracked in a subdirectory, imported, or in `extraFiles`. */
export function listInstructionFiles(agents: AgentAdapter[], checkout: string, extraFiles: string[] = []): string[] {
  const rootFiles = agents.flatMap(({ instructionFiles }) => instructionFiles.searchOrder);
  const ruleDirectories = agents.flatMap(({ pathRules }) => pathRules?.projectDirectory ?? []);
  const trackedFiles = (catchError(() => listTrackedPaths(checkout, () => true)) ?? []).filter((path) =>
    path.endsWith(".md") &&
    (rootFiles.includes(basename(path)) || ruleDirectories.some((directory) => path.startsWith(`${directory}/`)))
  );
  return expandImports(checkout, [...rootFiles, ...trackedFiles, ...extraFiles]);
}

/** Returns the rules in `files` of `checkout`. A rule that is in several files is returned for each. */
export function readSharedRules(checkout: string, files: string[]): SharedRule[] {
  return files.flatMap((file) =>
    parseRules(readInstructionFile(checkout, file) ?? "").map((rule) => ({ ...rule, file }))
  );
}

/** Returns the rules in the instruction files of `checkout`, including those that other users added. */
export function listSharedRules(agents: AgentAdapter[], checkout: string, extraFiles?: string[]): SharedRule[] {
  return readSharedRules(checkout, listInstructionFiles(agents, checkout, extraFiles))
    .filter((rule, index, rules) => rules.findIndex(({ id }) => id === rule.id) === index);
}

/**
 * Returns the file, among those that `agent` loads, that the most agents load. Throws if `agent` loads none, and
 * creating its default file would shadow a file that another agent loads.
 */
export function chooseInstructionFile(agents: AgentAdapter[], agent: AgentAdapter, checkout: string): string {
  const allLoadedFiles = agents.flatMap((other) => listLoadedFiles(other, checkout));
  const countReaders = (file: string): number => allLoadedFiles.filter((other) => other === file).length;
  const [loadedFile] = listLoadedFiles(agent, checkout).sort((a, b) => countReaders(b) - countReaders(a));
  const existingFile = loadedFile ?? findFirstFile(agent, checkout);
  if (existingFile) return existingFile;
  const file = agent.instructionFiles.defaultFile;
  for (const other of agents) {
    const { searchOrder, loadsAll } = other.instructionFiles;
    const shadowedFile = !loadsAll && findFirstFile(other, checkout);
    if (!shadowedFile || !searchOrder.slice(0, searchOrder.indexOf(shadowedFile)).includes(file)) continue;
    throw new Error(
      `Cannot create ${file}: it would hide ${shadowedFile} from ${other.displayName}. Keep the rule personal, or choose with --file ${file} or --file ${shadowedFile}`,
    );
  }
  return file;
}
