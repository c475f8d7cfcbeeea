import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import * as fc from "fast-check";
import { isPathTracked, parseGitIndex } from "../core/projects/git_index.ts";
import { createSandbox } from "./support/sandbox.ts";

const segment = fc.oneof(fc.stringMatching(/^[a-cé漢]{1,9}$/), fc.constant("d".repeat(150)));
const paths = fc.uniqueArray(fc.array(segment, { minLength: 1, maxLength: 3 }).map((parts) => `${parts.join("/")}.md`));

for (const [format, hashBytes] of [["sha1", 20], ["sha256", 32]] as const) {
  Deno.test(`parseGitIndex returns the paths that git wrote to a ${format} index`, async () => {
    await using sandbox = createSandbox();
    Deno.removeSync(join(sandbox.project, ".git"), { recursive: true });
    sandbox.git("init", "--quiet", `--object-format=${format}`);
    const blob = sandbox.git("hash-object", "-w", sandbox.write("blob", "")).trim();
    const property = fc.property(paths, fc.constantFrom(2, 3, 4), (expected, version) => {
      sandbox.git("read-tree", "--empty");
      const entries = expected.flatMap((path) => ["--cacheinfo", `100644,${blob},${path}`]);
      sandbox.git("update-index", "--add", `--index-version=${version}`, ...entries);
      // This flag is stored in the extended flags of version 3.
      if (version > 2 && expected[0]) sandbox.git("update-index", "--skip-worktree", expected[0]);
      const actual = parseGitIndex(Deno.readFileSync(join(sandbox.project, ".git", "index")), hashBytes, () => true);
      assertEquals(actual.sort(), expected.toSorted());
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });
}

Deno.test("isPathTracked reads a split index", async () => {
  await using sandbox = createSandbox();
  const [tracked, untracked] = [sandbox.write("a/tracked", ""), sandbox.write("a/untracked", "")];
  sandbox.git("add", tracked);
  sandbox.git("update-index", "--split-index");
  assertEquals([isPathTracked(tracked), isPathTracked(untracked)], [true, false]);
});

Deno.test("isPathTracked ignores case, as macOS and Windows do", async () => {
  await using sandbox = createSandbox();
  sandbox.git("add", sandbox.write("Docs/Notes.md", ""));
  assertEquals(isPathTracked(join(sandbox.project, "docs", "notes.md")), true);
});

Deno.test("isPathTracked reads the index of a linked worktree", async () => {
  await using sandbox = createSandbox();
  const path = sandbox.write(join(sandbox.createWorktree(), "file"), "");
  assertEquals(isPathTracked(path), false);
  sandbox.git("-C", join(path, ".."), "add", "file");
  assertEquals(isPathTracked(path), true);
});

Deno.test("isPathTracked returns undefined for a truncated index", async () => {
  await using sandbox = createSandbox();
  const path = sandbox.write("file", "");
  sandbox.git("add", path);
  Deno.truncateSync(join(sandbox.project, ".git", "index"), 76);
  assertEquals(isPathTracked(path), undefined);
});
