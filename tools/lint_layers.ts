// The lint rule for the import layers of docs/architecture.md.
const ROOT = new URL("..", import.meta.url).pathname;

/** The modules of `core/`, lowest layer first. A module imports only modules of lower layers. */
const CORE_LAYERS = [
  ["version.ts"],
  ["util"],
  ["system"],
  ["store"],
  ["projects"],
  ["agent", "config"],
  ["transcripts", "signals"],
  ["sessions", "privacy"],
  ["history"],
  ["reminders", "rules", "compaction", "feedback", "sync", "install", "search"],
  ["services"],
  ["events", "jobs", "doctor", "purge"],
];

/** The directories of `hooks/` that every adapter may import. */
const SHARED_HOOK_DIRS = ["common", "skills"];

function getCoreLayer(module: string): number {
  return CORE_LAYERS.findIndex((modules) => modules.includes(module));
}

/** Returns whether the product file at `source` may import `target`. Both paths are relative to the repository. */
export function canImport(source: string, target: string): boolean {
  const [sourcePackage, sourceModule = ""] = source.split("/");
  const [targetPackage = "", targetModule = ""] = target.split("/");
  if (sourcePackage === "cli") return ["cli", "hooks", "core"].includes(targetPackage);
  if (sourcePackage === targetPackage && sourceModule === targetModule) return true;
  if (targetPackage === "hooks") {
    return sourcePackage === "hooks" && (sourceModule === "registry.ts" || SHARED_HOOK_DIRS.includes(targetModule));
  }
  const layer = targetPackage === "core" ? getCoreLayer(targetModule) : -1;
  if (layer < 0) return false;
  if (sourcePackage === "core") return layer < getCoreLayer(sourceModule);
  return layer <= getCoreLayer("transcripts") || targetModule === "install" ||
    sourceModule === "skills" && targetModule === "feedback";
}

const importsByFile = new Map<string, string[]>();

/** Lists the relative imports of the file at `url`, type imports and dynamic imports included. */
function listImports(url: string): string[] {
  let imports = importsByFile.get(url);
  if (imports) return imports;
  let text = "";
  try {
    text = Deno.readTextFileSync(new URL(url));
  } catch {
    // The type checker reports a missing file.
  }
  imports = [...text.matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g)].map(([, path = ""]) => new URL(path, url).href);
  importsByFile.set(url, imports);
  return imports;
}

/** Returns whether the file at `start` imports the file at `goal`, directly or transitively. */
function isReachable(start: string, goal: string): boolean {
  const visited = new Set([start]);
  for (const url of visited) for (const next of listImports(url)) visited.add(next);
  return visited.has(goal);
}

const plugin: Deno.lint.Plugin = {
  name: "debrief",
  rules: {
    layers: {
      create(context): Deno.lint.LintVisitor {
        const file = new URL(`file:///${context.filename.replaceAll("\\", "/").replace(/^\//, "")}`);
        const path = file.pathname.slice(ROOT.length);
        if (!/^(core|hooks|cli)\//.test(path) || path.endsWith("_test.ts")) return {};
        const checkImport = ({ source: node }: { source: Deno.lint.Expression | null }): void => {
          if (node?.type !== "Literal" || typeof node.value !== "string" || !node.value.startsWith(".")) return;
          const target = new URL(node.value, file);
          if (!canImport(path, target.pathname.slice(ROOT.length))) {
            context.report({ node, message: `Cannot import "${node.value}" from ${path}: expected a lower layer` });
          } else if (isReachable(target.href, file.href)) {
            context.report({ node, message: `Cannot import "${node.value}" from ${path}: it forms an import cycle` });
          }
        };
        return {
          ImportDeclaration: checkImport,
          ImportExpression: checkImport,
          ExportAllDeclaration: checkImport,
          ExportNamedDeclaration: checkImport,
        };
      },
    },
  },
};

export default plugin;
