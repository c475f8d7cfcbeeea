import { basename, DELIMITER, isAbsolute, join } from "@std/path";
import { catchError } from "./fs.ts";
import type { Host } from "./host.ts";

/** Lists the files named `command` on PATH. Relative directories are skipped, because a repository controls them. */
export function findOnPath(host: Host, command: string): string[] {
  const names = Deno.build.os === "windows" ? [`${command}.exe`, `${command}.cmd`] : [command];
  return (host.env.PATH ?? host.env.Path ?? "").split(DELIMITER).filter((directory) => isAbsolute(directory))
    .flatMap((directory) => names.map((name) => join(directory, name))).filter((path) =>
      catchError(() => Deno.statSync(path).isFile)
    );
}

/** Returns the link that Homebrew or Scoop points at each new version of the binary at `path`, if it is theirs. */
export function getPackageManagerLink(path: string): string | undefined {
  const link = path.replace(/\/Cellar\/([^/]+)\/[^/]+(?=\/bin\/[^/]+$)/, "/opt/$1")
    .replace(/([\\/]apps[\\/][^\\/]+[\\/])[^\\/]+(?=[\\/][^\\/]+$)/, "$1current");
  return link === path ? undefined : link;
}

/** Returns the path of this binary, preferring a package manager's link or one on PATH, which survives upgrades. */
export function getStableExecutablePath(host: Host): string {
  const realPath = Deno.realPathSync(host.executablePath);
  const path = [getPackageManagerLink(realPath), ...findOnPath(host, "debrief")]
    .find((path) => path && catchError(() => Deno.realPathSync(path)) === realPath) ?? host.executablePath;
  return Deno.build.os === "windows" ? path.replaceAll("\\", "/") : path;
}

/** Returns whether `path` names this binary or a previously installed Debrief binary. */
export function isDebriefExecutable(host: Host, path: string): boolean {
  return path === host.executablePath || /^debrief(-(linux|darwin|macos|windows)[\w-]*)?(\.exe)?$/.test(basename(path));
}
