import { isHomeDirectory, registerProject } from "../../core/projects/discovery.ts";
import { mergeProjects } from "../../core/projects/merge.ts";
import { syncNativeRules } from "../../core/rules/native_rules.ts";
import { listProjects, resolveProjectRoot } from "../../core/services/list_projects.ts";
import { updateRuleHooks } from "../../core/services/rule_hooks.ts";
import { getProjectConsentTime, readSyncConfig } from "../../core/sync/config.ts";
import { catchError, isPresent } from "../../core/system/fs.ts";
import { quoteShellArg, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalDay } from "../../core/util/time.ts";
import { type Command, type Commands, type Invocation, JSON_FLAG, UsageError } from "../command.ts";
import { print, printJson, printWarning } from "../io.ts";
import { formatColumns } from "../view/columns.ts";

const listCommand: Command = {
  description: "List the projects that have sessions or rules, and mark those whose directory is missing\n" +
    "`debrief projects merge FROM INTO` joins two.",
  flags: JSON_FLAG,
  async run({ app, hasFlag }) {
    const projects = await listProjects(app, printWarning);
    if (hasFlag("json")) return printJson({ projects });
    if (!projects.length) return print("No project has sessions or rules yet.");
    const rows = projects.map(({ root, exists, session_count, rule_count, last_active }) => [
      String(session_count),
      String(rule_count ?? "unknown"),
      last_active ? formatLocalDay(Date.parse(last_active)) : "never",
      exists ? root : `${root} (missing)`,
    ]);
    print(await formatColumns([["Sessions", "Rules", "Last active", "Project"], ...rows], (column) => column < 2));
    if (projects.some(({ exists }) => !exists)) {
      print("\nIf a missing project has moved, run `debrief projects merge OLD_PATH NEW_PATH`.");
    }
  },
};

export const commands: Commands = {
  projects: listCommand,
  "projects list": listCommand,
  "projects merge": {
    description: "Join two projects: the rules, inbox and history of FROM become those of INTO\n" +
      "If FROM still exists, its later sessions belong to INTO too. This cannot be undone.",
    operands: "FROM INTO",
    flags: JSON_FLAG,
    run: runMerge,
  },
};

async function runMerge({ app, operands, hasFlag }: Invocation): Promise<void> {
  const projects = await listProjects(app, printWarning);
  const [from = "", into = ""] = operands.map((path) => resolveProjectRoot(app, projects, path));
  const merged = from !== into;
  if (merged) {
    if (isPresent(from) && !isPresent(into)) {
      throw new UsageError(`Cannot merge into ${into}: expected a directory that exists; swap FROM and INTO`);
    }
    if ([from, into].some((root) => isHomeDirectory(app, { root, checkout: root }))) {
      throw new UsageError("Cannot merge: expected two projects, got the home directory");
    }
    for (const root of [from, into].filter(isPresent)) registerProject(app, root);
    mergeProjects(app, from, into);
  }
  // These also run when the merge is repeated, in case it was interrupted.
  const notes = [...syncNativeRules(app, into, "project"), ...await updateRuleHooks(app)];
  if (hasFlag("json")) return printJson({ from, into, merged, notes });
  print(sanitizeLine(merged ? `Merged ${from} into ${into}.` : `Both paths already belong to the project ${into}.`));
  for (const note of notes) print(sanitizeLine(note));
  const config = catchError(() => readSyncConfig(app), printWarning);
  if (config && getProjectConsentTime(config, from) && !getProjectConsentTime(config, into)) {
    print(sanitizeLine(`Sync is off for this project. To turn it on: debrief setup --project ${quoteShellArg(into)}`));
  }
}
