import { basename, dirname, join } from "@std/path";
import { createHash } from "node:crypto";
import { removePath } from "../../core/system/fs.ts";
import type { Environment } from "../../core/system/host.ts";
import { ROOT } from "../provide.ts";
import { runCommand } from "../run.ts";
import { writeManifests } from "./manifests.ts";

/** The output directory of this platform's release. */
export const RELEASE_DIR: string = join(ROOT, "dist", "release");

/** This platform's name in archive names. */
export const PLATFORM = `${Deno.build.os}-${Deno.build.arch}`;

/** Writes a release of `binary` to `directory`: the archive, its checksum, and installers and manifests with the URL from `env`. */
export function writeRelease(
  binary: string,
  directory: string,
  env: Environment = {},
  platform: string = PLATFORM,
): void {
  removePath(directory);
  Deno.mkdirSync(directory, { recursive: true });
  const archive = `debrief-${platform}.tar.gz`;
  // Git's tar on Windows misreads a drive letter in the archive's name and backslashes; macOS's adds `._` files.
  const sourceDir = Deno.build.os === "windows" ? dirname(binary).replaceAll("\\", "/") : dirname(binary);
  runCommand("tar", ["-czf", archive, "-C", sourceDir, basename(binary)], {
    cwd: directory,
    env: { COPYFILE_DISABLE: "1" },
  });
  Deno.writeTextFileSync(join(directory, "SHA256SUMS"), formatChecksumLine(join(directory, archive)));
  writeInstallers(directory, env);
}

/** Merges the releases in `buildDirectories` into the new `directory`. Throws if an archive has a wrong checksum. */
export function gatherReleases(buildDirectories: string[], directory: string, env: Environment = {}): void {
  Deno.mkdirSync(directory);
  const checksumLines = buildDirectories.map((buildDirectory) => {
    const line = Deno.readTextFileSync(join(buildDirectory, "SHA256SUMS"));
    const archive = line.trim().replace(/^\w+ +/, "");
    Deno.copyFileSync(join(buildDirectory, archive), join(directory, archive));
    if (formatChecksumLine(join(directory, archive)) !== line) {
      throw new Error(`Cannot gather ${buildDirectory}: the checksum of ${archive} differs from SHA256SUMS`);
    }
    return line;
  });
  Deno.writeTextFileSync(join(directory, "SHA256SUMS"), checksumLines.join(""));
  writeInstallers(directory, env);
}

function formatChecksumLine(path: string): string {
  return `${createHash("sha256").update(Deno.readFileSync(path)).digest("hex")}  ${basename(path)}\n`;
}

function writeInstallers(directory: string, env: Environment): void {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = env;
  const repositoryUrl = server && repository ? `${server}/${repository}` : undefined;
  writeManifests(directory, repositoryUrl);
  const releases = repositoryUrl ? `${repositoryUrl}/releases` : "";
  for (const name of ["install.sh", "install.ps1"]) {
    const script = Deno.readTextFileSync(join(ROOT, name)).replace("published=''", `published='${releases}'`);
    Deno.writeTextFileSync(join(directory, name), script, { mode: 0o755 });
  }
}
