// Writes the development plugin and the marketplace manifest. Their hooks run `debrief` from PATH.
import { join } from "@std/path";
import { removePath, writeFileDurably } from "../core/system/fs.ts";
import { buildPluginFiles, PLUGIN } from "../hooks/claude/packaging/files.ts";
import { ROOT } from "./provide.ts";

export const PLUGIN_DIR = "hooks/claude/plugin";

const { name, description, author } = PLUGIN;
const marketplace = { name, description, owner: author, plugins: [{ name, description, source: `./${PLUGIN_DIR}` }] };

/** File contents by path, relative to the checkout. */
export const GENERATED: Record<string, string> = {
  ".claude-plugin/marketplace.json": JSON.stringify(marketplace, null, 2) + "\n",
  ...Object.fromEntries(
    Object.entries(buildPluginFiles("debrief")).map(([path, text]) => [`${PLUGIN_DIR}/${path}`, text]),
  ),
};

if (import.meta.main) {
  removePath(join(ROOT, PLUGIN_DIR));
  for (const [path, text] of Object.entries(GENERATED)) writeFileDurably(join(ROOT, path), text);
}
