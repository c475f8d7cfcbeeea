import { join } from "@std/path";
import { removeCopies } from "../../core/install/copies.ts";
import { updateRuleHooks } from "../../core/services/rule_hooks.ts";
import { readText } from "../../core/system/fs.ts";
import {
  getLauncherPluginDir,
  getManualPluginDir,
  HOOKS_FILE,
  installPlugin,
} from "../../hooks/claude/packaging/files.ts";
import type { Commands } from "../command.ts";
import { print } from "../io.ts";
import { ALREADY_INSTALLED, formatFileChanges } from "../view/install.ts";

export const commands: Commands = {
  "plugin install": {
    description: "Install Debrief as a Claude Code plugin, for all your projects",
    flags: { "live-tools": "Also log each tool call as it happens" },
    async run({ app, hasFlag }) {
      const directory = getManualPluginDir(app);
      const liveTools = hasFlag("live-tools") || readText(join(directory, HOOKS_FILE))?.includes('"PreToolUse"');
      print(await formatFileChanges(app, installPlugin(app, directory, { liveTools })) || ALREADY_INSTALLED);
      for (const note of await updateRuleHooks(app)) print(note);
      print("Claude Code loads the plugin at its next start. `debrief doctor` checks it.");
    },
  },
  "plugin uninstall": {
    description: "Remove the plugin, and the copy that `debrief claude` keeps",
    async run({ app }) {
      const changes = [getManualPluginDir(app), getLauncherPluginDir(app)].flatMap((directory) =>
        removeCopies(app, directory)
      );
      print(await formatFileChanges(app, changes) || "Debrief has not installed its plugin.");
      for (const note of await updateRuleHooks(app)) print(note);
    },
  },
};
