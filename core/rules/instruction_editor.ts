// Writes shared rules to instruction files.
import { createTwoFilesPatch } from "diff";
import type { AgentAdapter } from "../agent/adapter.ts";
import type { AppContext } from "../agent/registry.ts";
import { getLockName, withLock } from "../store/lock.ts";
import { isSymlink, readText, removePath, writeFileDurably } from "../system/fs.ts";
import { resolveWithinRoot } from "../system/safe_paths.ts";
import { decodeUtf8, formatInteger } from "../util/text.ts";
import { listInstructionFiles, listLoadedFiles, readInstructionFile, readSharedRules } from "./instruction_file.ts";
import { restatesRule } from "./resemblance.ts";
import { insertRule, listHandWrittenBlocks, removeRule, type RuleItem } from "./rule_block.ts";

export interface EditOptions {
  dryRun?: boolean;
}

/** Applies `transform` to `file`. Deletes a file that becomes empty, unless a symlink or an import names it. */
function editFile(
  app: AppContext,
  checkout: string,
  file: string,
  transform: (text: string) => string,
  { dryRun }: EditOptions,
): { diff: string; text: string } {
  if (!/\.md$/i.test(file)) throw new Error(`Cannot share a rule in "${file}": expected a Markdown file`);
  const path = resolveWithinRoot(checkout, file);
  const isReferenced = (): boolean =>
    isSymlink(path) || app.agents.some((agent) => {
      const loadedFiles = listLoadedFiles(agent, checkout);
      return loadedFiles.indexOf(file) > 0 ||
        loadedFiles.includes(file) &&
          agent.instructionFiles.searchOrder.some((name) => isSymlink(`${checkout}/${name}`));
    });
  return withLock(app, getLockName("instructions", checkout), () => {
    // `readText` rejects a pipe or device, but replaces invalid bytes, which the rewrite would lose.
    const before = readText(path) ? decodeUtf8(Deno.readFileSync(path), path) : "";
    const text = transform(before);
    if (text === before) return { diff: "", text };
    if (!dryRun) {
      if (text || isReferenced()) writeFileDurably(path, text);
      else removePath(path);
    }
    return { diff: createTwoFilesPatch(file, file, before, text).replace(/^[^]*?^(?=---)/m, ""), text };
  });
}

/** Writes `rule` to `file`, in place of the rule `replacedId` if that is there. Returns the diff and any warnings. */
export function writeSharedRule(
  app: AppContext,
  checkout: string,
  { file, replacedId, ...rule }: RuleItem & { file: string; replacedId?: string },
  options: EditOptions,
): { diff: string; warnings: string[] } {
  const { diff, text } = editFile(app, checkout, file, (text) => insertRule(text, file, rule, replacedId), options);
  const endOffset = new TextEncoder().encode(text.slice(0, text.indexOf(`<!-- ${rule.id}`))).length;
  const warnings = app.agents.flatMap(({ displayName, instructionFiles: { sizeLimit, searchOrder } }) =>
    sizeLimit && endOffset > sizeLimit.bytes && searchOrder.includes(file.split("/").at(-1) ?? "")
      ? `${displayName} reads only the first ${formatInteger(sizeLimit.bytes)} bytes of ${file} by default, and the ` +
        `rule ends at byte ${formatInteger(endOffset)}. Move the block up, or raise ${sizeLimit.setting}`
      : []
  );
  return { diff, warnings };
}

/** Removes the rule `id` from `file` and every other instruction file except `keptFile`. Returns the diff. */
export function deleteSharedRule(
  app: AppContext,
  checkout: string,
  { id, file }: { id: string; file: string },
  options: EditOptions & { keptFile?: string },
): string {
  return readSharedRules(checkout, listInstructionFiles(app.agents, checkout, [file]))
    .filter((rule) => rule.id === id && rule.file !== options.keptFile)
    .map(({ file }) => editFile(app, checkout, file, (text) => removeRule(text, file, id), options).diff).join("");
}

/** Returns one warning for each hand-written line in the instruction files that `ruleText` repeats. */
export function findRepeatedLines(agents: AgentAdapter[], checkout: string, ruleText: string): string[] {
  return listInstructionFiles(agents, checkout).flatMap((file) =>
    listHandWrittenBlocks(readInstructionFile(checkout, file) ?? "")
      .filter(({ text }) => restatesRule(ruleText, text))
      .map(({ lineNumber, text }) =>
        `the rule repeats a hand-written line, ${file}:${lineNumber}: ${text.slice(0, 200)}`
      )
  );
}
