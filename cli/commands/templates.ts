import { join, resolve } from "@std/path";
import { installTemplates, selectTemplates } from "../../core/install/templates.ts";
import { findLocalProject, isHomeDirectory } from "../../core/projects/discovery.ts";
import { formatCount } from "../../core/util/text.ts";
import {
  getLauncherPluginDir,
  installPlugin,
  readTemplateSource,
  TEMPLATE_CONFIG,
} from "../../hooks/claude/packaging/files.ts";
import { type Commands, JSON_FLAG, UsageError } from "../command.ts";
import { print, printJson } from "../io.ts";
import { formatFileChanges } from "../view/install.ts";

export const commands: Commands = {
  "templates install": {
    description: "Copy the plugin's templates into this project, as configured in its local-install.json",
    flags: {
      shared: "Do not exclude the copies from git, so that you can commit them",
      "from DIR": "Copy from this plugin, and not from Debrief's own",
      ...JSON_FLAG,
    },
    async run({ app, hasFlag, getFlag }) {
      const project = findLocalProject(app);
      if (isHomeDirectory(app, project)) {
        throw new UsageError("Cannot install templates: expected a project, got the home directory");
      }
      const directory = resolve(app.cwd, getFlag("from") ?? getLauncherPluginDir(app));
      if (!getFlag("from")) installPlugin(app, directory);
      const source = readTemplateSource(directory);
      const changes = installTemplates(app, project, source, { shared: hasFlag("shared") });
      if (hasFlag("json")) return printJson({ version: source.version, config: source.config, steps: changes });

      const count = selectTemplates(source).length;
      const unchanged = count ? `${formatCount(count, "template")} up to date.` : "No file matches the patterns.";
      print(
        await formatFileChanges(app, changes) ||
          (source.config.enabled ? unchanged : "Templates are off: enabled is false."),
      );
      print(`Options: ${join(directory, TEMPLATE_CONFIG)}`);
    },
  },
};
