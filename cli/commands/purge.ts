import type { AppContext } from "../../core/agent/registry.ts";
import { getUserConfigPath } from "../../core/config/user_config.ts";
import { findProject } from "../../core/projects/discovery.ts";
import type { PurgeItem } from "../../core/purge/item.ts";
import { listStoredData, purgeData, type PurgeOptions } from "../../core/purge/purge.ts";
import { removeUnusedRegistry } from "../../core/purge/registry.ts";
import { removeNativeRules } from "../../core/rules/native_rules.ts";
import { updateRuleHooks } from "../../core/services/rule_hooks.ts";
import { statIfExists } from "../../core/system/fs.ts";
import { formatCount, getErrorMessage } from "../../core/util/text.ts";
import { type Commands, type Invocation, JSON_FLAG } from "../command.ts";
import { askConfirmation, print, printDiagnostic, printJson } from "../io.ts";
import { formatPurgeItems } from "../view/purge.ts";

export const commands: Commands = {
  purge: {
    description: "Erase this project's history, quotes, personal rules and feedback, after asking\n" +
      "Installs, your settings and the agents' own transcripts stay.",
    flags: {
      all: "Erase the data of every project",
      "dry-run": "Only list what would be erased",
      reread: "Write no bookmarks, so that the history is rebuilt from the transcripts that still exist",
      yes: "Skip the confirmation prompt",
      ...JSON_FLAG,
    },
    run: runPurge,
  },
};

async function runPurge({ app, hasFlag }: Invocation): Promise<void> {
  const options = { root: hasFlag("all") ? undefined : findProject(app).root, reread: hasFlag("reread") };
  const printText = (text: string): unknown => hasFlag("json") || print(text);
  let items = listStoredData(app, options);
  const hasData = items.some(({ skipReason }) => !skipReason);
  const subject = options.root ?? "all projects";
  printText(hasData ? `Stored data for ${subject}:` : `No stored data for ${subject}.`);
  if (items.length) printText(await formatPurgeItems(items));
  const erased = hasData && !hasFlag("dry-run");
  if (erased) {
    if (!hasFlag("yes") && !askConfirmation("Erase it? This cannot be undone.")) {
      throw new Error("Nothing was erased: answer yes at a terminal, or add --yes");
    }
    items = eraseData(app, options, items);
    (await updateRuleHooks(app)).forEach(printText);
    removeUnusedRegistry(app);
    const outcome = options.reread ? "will be read again" : "a bookmark for each keeps its past out of the history";
    printText(`Erased. The agents' own transcripts stay, and ${outcome}.`);
    const configPath = getUserConfigPath(app);
    if (hasFlag("all") && statIfExists(configPath)) printText(`Your settings and sync login stay in ${configPath}.`);
  } else if (hasData) printText("Nothing was erased: this is a dry run.");
  if (hasFlag("json")) {
    printJson({ erased, files: items.map(({ kind, path, skipReason }) => ({ kind, path, left: skipReason })) });
  }
}

/** Returns the processed items, and prints each skipped one that `listedItems` does not show. Throws if one fails. */
function eraseData(app: AppContext, options: PurgeOptions, listedItems: PurgeItem[]): PurgeItem[] {
  const warnings = new Set<string>();
  removeNativeRules(app, options.root);
  const { items, failureCount } = purgeData(app, options, (error) => warnings.add(getErrorMessage(error)));
  for (const { path, skipReason } of items) {
    if (skipReason && !listedItems.some((item) => item.path === path && item.skipReason)) {
      warnings.add(`${path}: ${skipReason}`);
    }
  }
  for (const warning of warnings) printDiagnostic(`skipped ${warning}`);
  if (failureCount) throw new Error(`Cannot erase ${formatCount(failureCount, "file")}; the others were erased`);
  return items;
}
