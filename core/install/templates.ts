import { basename, join } from "@std/path";
import picomatch from "picomatch";
import type { Project } from "../projects/discovery.ts";
import { listDirectory, statIfExists } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { decodeUtf8 } from "../util/text.ts";
import { copyFiles, type CopyRequest } from "./copies.ts";
import type { FileChange } from "./plan.ts";
import type { TemplateConfig } from "./template_config.ts";

/** A plugin directory that templates are selected from. */
export interface TemplateSource {
  directory: string;
  version: string;
  config: TemplateConfig;
}

/** Lists the regular files below `directory` as slash-separated paths. A symlink could expose any file of the user. */
function listRelativePaths(directory: string, prefix = ""): string[] {
  return listDirectory(directory).filter(({ name }) => name !== ".git").flatMap(({ name, isFile, isDirectory }) => {
    if (isDirectory) return listRelativePaths(join(directory, name), `${prefix}${name}/`);
    return isFile ? prefix + name : [];
  }).sort();
}

/** Lists the templates that `config` selects, with each one's path in the source (`from`) and in the project (`name`). */
export function selectTemplates({ directory, config }: TemplateSource): { from: string; name: string }[] {
  const { enabled, strategy, includes, excludes, targetDir, preserveStructure } = config;
  if (!enabled) return [];
  const [isIncluded, isExcluded] = [picomatch(includes, { dot: true }), picomatch(excludes, { dot: true })];
  const sourcesByTarget = new Map<string, string>();
  return listRelativePaths(directory)
    .filter((from) => (strategy === "blacklist" || isIncluded(from)) && (strategy === "whitelist" || !isExcluded(from)))
    .map((from) => {
      const name = join(targetDir, preserveStructure ? from : basename(from));
      // On macOS and Windows, names that differ only in case refer to the same file.
      const conflict = sourcesByTarget.get(name.toLowerCase());
      if (conflict) throw new Error(`Cannot copy both ${conflict} and ${from} to ${name}: rename or exclude one`);
      sourcesByTarget.set(name.toLowerCase(), from);
      return { from, name };
    });
}

export function installTemplates(
  host: Host,
  project: Project,
  source: TemplateSource,
  options: Pick<CopyRequest, "shared" | "isAutomatic">,
): FileChange[] {
  const { directory, version, config } = source;
  const files = selectTemplates(source).map(({ from, name }) => {
    const path = join(directory, from);
    return { name, text: readTemplate(path), mode: (statIfExists(path)?.mode ?? 0) & 0o100 ? 0o755 : undefined };
  });
  return copyFiles(host, {
    directory: project.checkout,
    project,
    version,
    files,
    policy: config.overwritePolicy,
    ...options,
  });
}

function readTemplate(path: string): string {
  const bytes = Deno.readFileSync(path);
  try {
    return decodeUtf8(bytes, path);
  } catch (cause) {
    throw new Error(`Cannot copy ${path}: expected UTF-8 text; add this file to excludes`, { cause });
  }
}
