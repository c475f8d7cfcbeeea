import { dirname, join, SEPARATOR } from "@std/path";
import { catchError, type ErrorHandler } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { readJsonc } from "../../core/system/json_file.ts";
import { resolveUserPath } from "../../core/transcripts/discovery.ts";
import { type JsonObject, toObject, toText } from "../../core/util/json.ts";
import { getPiHome } from "./paths.ts";

const DEFAULT_RESERVE_TOKENS = 16_384;

export function readUserSettings(host: Host): JsonObject {
  return toObject(readJsonc(join(getPiHome(host), "settings.json")));
}

/** Returns the user's saved trust decision for `directory` or its nearest parent that has one, and that directory. */
export function findTrustDecision(
  host: Host,
  directory: string,
): { directory: string; isTrusted: boolean } | undefined {
  const decisions = toObject(readJsonc(join(getPiHome(host), "trust.json")));
  for (;; directory = dirname(directory)) {
    const isTrusted = decisions[directory];
    if (typeof isTrusted === "boolean") return { directory, isTrusted };
    if (dirname(directory) === directory) return undefined;
  }
}

/** Returns the settings in `host.cwd`, unless the user distrusts it. Trust for a single run leaves no record. */
function readProjectSettings(host: Host): JsonObject {
  const settings = readJsonc(join(host.cwd, ".pi", "settings.json"));
  if (!settings) return {};
  const isTrusted = findTrustDecision(host, host.cwd)?.isTrusted ??
    readUserSettings(host).defaultProjectTrust !== "never";
  return isTrusted ? toObject(settings) : {};
}

export function listSessionDirectories(host: Host, onError: ErrorHandler): string[] {
  const resolvePaths = (...paths: unknown[]): string[] =>
    paths.flatMap((path) => toText(path) ? resolveUserPath(host, host.cwd, toText(path)) : []);
  const userPath = catchError(() => readUserSettings(host).sessionDir, onError);
  const projectPath = catchError(() => readProjectSettings(host).sessionDir, onError);
  return [
    ...resolvePaths(join(getPiHome(host), "sessions"), host.env.PI_CODING_AGENT_SESSION_DIR, userPath),
    // A file that a repository can commit must not make Debrief read outside that repository.
    ...resolvePaths(projectPath).filter((directory) => directory.startsWith(host.cwd + SEPARATOR)),
  ];
}

/** Returns the number of free tokens at which Pi compacts. A model's override precedes either file's general value. */
export function readReserveTokens(host: Host, model: string, provider = ""): number {
  const sections = [readProjectSettings(host), readUserSettings(host)].map(({ compaction }) => toObject(compaction));
  const overrides = sections.map(({ modelOverrides }) => toObject(toObject(modelOverrides)[`${provider}/${model}`]));
  const values = [...overrides, ...sections].map(({ reserveTokens }) => reserveTokens);
  return values.find((value): value is number => typeof value === "number" && value >= 0) ?? DEFAULT_RESERVE_TOKENS;
}
