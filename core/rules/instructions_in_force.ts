import { isAbsolute, join } from "@std/path";
import type { AgentAdapter } from "../agent/adapter.ts";
import type { AppContext } from "../agent/registry.ts";
import { tryOrLog } from "../store/log.ts";
import { catchError, listDirectory, readText } from "../system/fs.ts";
import { normalizeLineEndings } from "../util/text.ts";
import { listLoadedFiles, readInstructionFile } from "./instruction_file.ts";
import { NATIVE_RULE_FILE_NAME } from "./native_rules.ts";

/** Lists the user's own instruction files of `agent`, and the hand-written files in its rule directories. */
function listAgentFiles(app: AppContext, { instructionFiles, pathRules }: AgentAdapter, checkout: string): string[] {
  const listRuleFiles = (directory: string): string[] =>
    (catchError(() => listDirectory(isAbsolute(directory) ? directory : join(checkout, directory))) ?? [])
      .filter(({ name }) => name.endsWith(".md") && !NATIVE_RULE_FILE_NAME.test(name))
      .map(({ name }) => join(directory, name)).sort();
  return [
    ...pathRules ? [pathRules.projectDirectory, pathRules.getUserDirectory(app)].flatMap(listRuleFiles) : [],
    ...instructionFiles.listPersonalFiles?.(app) ?? [],
  ];
}

/**
 * Reads the instruction files that any agent loads in `checkout`, and then those that only `agentName` loads. A file in
 * the checkout has a relative path. Without `agentName`, every agent's files are read.
 */
export function readInstructionsInForce(
  app: AppContext,
  checkout: string,
  agentName?: string,
): { file: string; text: string }[] {
  const files = new Set([
    ...app.agents.flatMap((agent) => tryOrLog(app, () => listLoadedFiles(agent, checkout)) ?? []),
    ...app.agents.filter(({ name }) => name === (agentName ?? name))
      .flatMap((agent) => listAgentFiles(app, agent, checkout)),
  ]);
  return [...files].flatMap((file) => {
    const text = isAbsolute(file) ? catchError(() => readText(file)) : readInstructionFile(checkout, file);
    return text ? { file, text: normalizeLineEndings(text) } : [];
  });
}
