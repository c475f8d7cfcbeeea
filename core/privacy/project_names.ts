import { basename, join } from "@std/path";
import type { Project } from "../projects/discovery.ts";
import { statIfExists } from "../system/fs.ts";

/** Names that identify no project, and that occur in ordinary sentences. */
const GENERIC_NAME =
  /^(.{0,2}|api|app|backend|cli|client|code|core|demo|docs?|frontend|main|project|repo|server|src|test|tool|web|work)s?$/i;

const MANIFEST_FILES = ["package.json", "deno.json", "Cargo.toml", "pyproject.toml", "go.mod"];

/** Returns the names that identify a project: its directories, manifests, remotes and their owners, and `branch`. */
export function listProjectNames({ root, checkout, git }: Project, branch = ""): string[] {
  const readFileOrEmpty = (path: string): string => statIfExists(path)?.isFile ? Deno.readTextFileSync(path) : "";
  const manifestNames = MANIFEST_FILES.map((name) =>
    /(?:\bname"?\s*[:=]\s*["']|^module )([^"'\s]+)/m.exec(readFileOrEmpty(join(root, name)))?.[1] ?? ""
  );
  const remotes = readFileOrEmpty(join(git ?? root, "config")).match(/(?<=^\s*url = )\S+/gm) ?? [];
  const nameSegments = [...manifestNames, ...remotes].flatMap((name) =>
    name.replace(/\.git$/, "").split(/[/:]/).slice(-2)
  );
  // A single-word branch or worktree name, such as "fix", rarely identifies a project.
  const multiWordNames = [basename(checkout), basename(branch)].filter((name) => /\w[-_]\w/.test(name));
  return [...new Set([basename(root), ...nameSegments, ...multiWordNames])].filter((name) => !GENERIC_NAME.test(name));
}
