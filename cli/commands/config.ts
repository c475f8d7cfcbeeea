import { readAutoReflect } from "../../core/config/auto_reflect.ts";
import { isSettingKey } from "../../core/config/settings.ts";
import { findLocalProject, isHomeDirectory } from "../../core/projects/discovery.ts";
import { getEffectiveSettings } from "../../core/services/effective_settings.ts";
import { sanitizeLine } from "../../core/util/text.ts";
import { type Commands, getExclusiveFlag, type Invocation, JSON_FLAG, UsageError } from "../command.ts";
import { print, printError, printJson } from "../io.ts";
import { formatColumns } from "../view/columns.ts";

export const commands: Commands = {
  config: {
    description: "Show each setting with its source file, and any invalid values",
    flags: JSON_FLAG,
    async run({ app, hasFlag }) {
      const { root } = findLocalProject(app);
      const { settings, problems } = getEffectiveSettings(app, root);
      if (hasFlag("json")) return printJson({ project: root, store: app.storeDir, settings, problems });
      print(
        await formatColumns(Object.entries(settings).map(([key, { value, source }]) => [key, String(value), source])),
      );
      print(`\n${await formatColumns([["Project:", root], ["Store:", app.storeDir]])}`);
      if (settings["reflect.mode"]?.value === "auto" && !await readAutoReflect(app).catch(() => false)) {
        print("\nreflect.mode auto acts as remind until you run `debrief reflect on`.");
      }
      for (const problem of problems) print(`Problem: ${sanitizeLine(problem)}`);
    },
  },
  "config set": {
    description: "Validate a setting and write it to its file\n" +
      "A feedback or reflect setting applies to you, in this project, unless a flag says otherwise. " +
      "Any other setting applies to all your projects.",
    operands: "KEY VALUE",
    flags: { user: "Set it for all your projects", shared: "Set it for the team, in a file to commit", ...JSON_FLAG },
    run: runSet,
  },
};

async function runSet(invocation: Invocation): Promise<void> {
  const { app, operands: [key = "", text = ""], hasFlag } = invocation;
  const { InvalidSettingError, setProjectSetting, setUserSetting } = await import("../../core/services/set_setting.ts");
  const project = findLocalProject(app);
  const flag = getExclusiveFlag(invocation, ["user", "shared"]);
  if (flag === "shared" && !isSettingKey(key)) {
    throw new UsageError(`Cannot use --shared: expected a feedback or reflect setting, got "${key}"`);
  }
  const scope = isHomeDirectory(app, project) ? "user" : flag ?? "local";
  try {
    const { value, file } = isSettingKey(key)
      ? setProjectSetting(app, project, scope, key, text)
      : setUserSetting(app, key, text);
    if (hasFlag("json")) printJson({ key, value, file });
    else print(sanitizeLine(`Set ${key} to ${JSON.stringify(value)} in ${file}`));

    const { settings, problems } = getEffectiveSettings(app, project.root);
    const { value: effectiveValue, source = file } = settings[key] ?? {};
    if (source !== file && effectiveValue !== value) {
      printError(
        sanitizeLine(`Warning: ${source} overrides it with ${JSON.stringify(effectiveValue)} in this project.`),
      );
    }
    for (const problem of problems) printError(`Problem: ${sanitizeLine(problem)}`);
  } catch (cause) {
    throw cause instanceof InvalidSettingError ? new UsageError(cause.message, { cause }) : cause;
  }
}
