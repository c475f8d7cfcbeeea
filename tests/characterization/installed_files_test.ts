// Compares the files that `init` writes with testdata/installed. UPDATE_EXPECTED=1 rewrites those archives.
// A change in a Codex hook revokes every user's approval, and a change in the Pi extension makes `doctor` warn.
import { assertEquals } from "@std/assert";
import { dirname, join } from "@std/path";
import { POSIX } from "../support/sandbox.ts";
import { formatArchive, insertPlaceholders, listFiles, parseArchive } from "./archive.ts";
import { AGENTS, createSandbox, getTestdataPath } from "./testdata.ts";

const FLAGS_BY_SCOPE = { local: [], shared: ["--shared"], user: ["--user", "--live-tools", "--statusline"] };

/** Returns the parts of a skill that programs read: front matter except `description`, commands and the checksum. */
function removeSkillProse(text: string) {
  const [, frontMatter = "", body = ""] = /^---\n(.*?)\n---\n(.*)/s.exec(text) ?? [];
  const commands = body.match(/^.*(debrief skill |\$ARGUMENTS|<!-- debrief:).*$/gm) ?? [];
  return [frontMatter.replace(/^description:.*\n?( .*\n?)*/m, ""), ...commands].join("\n");
}

for (const agent of AGENTS) {
  for (const [scope, flags] of Object.entries(FLAGS_BY_SCOPE)) {
    Deno.test(`${["init", `--${agent}`, ...flags].join(" ")} writes the expected files`, POSIX, async () => {
      await using sandbox = createSandbox();
      await sandbox.runSuccessfully(["init", `--${agent}`, "--yes", ...flags]);
      const paths = listFiles(sandbox.home).filter((path) => !/^\.(cache|debrief)\//.test(path));
      const actual = Object.fromEntries(paths.map((path) => {
        const content = insertPlaceholders(sandbox.read(join(sandbox.home, path)) ?? "", [[
          "{{ROOT}}",
          sandbox.rootDir,
        ]]);
        return [path, path.endsWith("SKILL.md") ? removeSkillProse(content) : content];
      }));
      const expectedPath = getTestdataPath(`installed/${agent}-${scope}.txt`);
      if (Deno.env.get("UPDATE_EXPECTED")) {
        Deno.mkdirSync(dirname(expectedPath), { recursive: true });
        Deno.writeTextFileSync(expectedPath, formatArchive(actual));
      }
      assertEquals(actual, parseArchive(Deno.readTextFileSync(expectedPath)));
    });
  }
}
