// The Homebrew formula and the Scoop manifest of a release.
import { join } from "@std/path";
import { pathToFileURL } from "node:url";
import { VERSION } from "../../core/version.ts";

const DESCRIPTION = "Turn corrections of coding agents into enforced rules";

/** The checksum of each platform's archive, and where the archives are. */
interface ReleaseInfo {
  checksums: Map<string, string>;
  homepage: string;
  downloadUrl: string;
}

function formatFormula({ checksums, homepage, downloadUrl }: ReleaseInfo): string {
  // Ruby would interpolate "#{", "#$" and "#@" in a URL.
  const quote = (text: string): string => JSON.stringify(text).replaceAll("#", "\\#");
  const systemBlocks = Object.entries({ darwin: "macos", linux: "linux" }).flatMap(([os, system]) => {
    const cpuBlocks = Object.entries({ aarch64: "arm", x86_64: "intel" }).flatMap(([arch, cpu]) => {
      const checksum = checksums.get(`${os}-${arch}`);
      const url = quote(`${downloadUrl}/debrief-${os}-${arch}.tar.gz`);
      return checksum ? `    on_${cpu} do\n      url ${url}\n      sha256 "${checksum}"\n    end\n` : [];
    });
    return cpuBlocks.length ? `  on_${system} do\n${cpuBlocks.join("")}  end\n\n` : [];
  });
  return `class Debrief < Formula
  desc "${DESCRIPTION}"
  homepage ${quote(homepage)}
  version "${VERSION}"

${systemBlocks.join("")}  def install
    bin.install "debrief"
  end

  test do
    assert_match "debrief #{version} ", shell_output("#{bin}/debrief --version")
  end
end
`;
}

function formatScoopManifest({ checksums, homepage, downloadUrl }: ReleaseInfo): string {
  const hash = checksums.get("windows-x86_64");
  const manifest = {
    version: VERSION,
    description: DESCRIPTION,
    homepage,
    license: "Unknown",
    // On Arm, Scoop falls back to the x64 build.
    architecture: hash ? { "64bit": { url: `${downloadUrl}/debrief-windows-x86_64.tar.gz`, hash } } : {},
    bin: "debrief.exe",
  };
  return JSON.stringify(manifest, null, 2) + "\n";
}

/**
 * Writes `debrief.rb` and `debrief.json` for the archives that the SHA256SUMS in `directory` lists. Without
 * `repositoryUrl`, they refer to `directory` itself.
 */
export function writeManifests(directory: string, repositoryUrl?: string): void {
  const lines = Deno.readTextFileSync(join(directory, "SHA256SUMS")).matchAll(/^(\w{64}) {2}debrief-(.+)\.tar\.gz$/gm);
  const directoryUrl = pathToFileURL(directory).href;
  const release = {
    checksums: new Map(lines.map(([, checksum = "", platform = ""]) => [platform, checksum])),
    homepage: repositoryUrl ?? directoryUrl,
    downloadUrl: repositoryUrl ? `${repositoryUrl}/releases/download/v${VERSION}` : directoryUrl,
  };
  Deno.writeTextFileSync(join(directory, "debrief.rb"), formatFormula(release));
  Deno.writeTextFileSync(join(directory, "debrief.json"), formatScoopManifest(release));
}
