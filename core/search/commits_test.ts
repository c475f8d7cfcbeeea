import { assertEquals } from "@std/assert";
import { findCommits } from "./commits.ts";

Deno.test("findCommits() reads git's summary line, even if a later command failed", () => {
  const output = "[fix/a (root-commit) 1a2b3c4] Add [x] flag\n 1 file changed\nerror: failed to push";
  assertEquals(findCommits("git commit -m x && git push", { output, isSuccess: false }), [
    { hash: "1a2b3c4", subject: "Add [x] flag" },
  ]);
});

Deno.test("findCommits() reads the message of a quiet commit", () => {
  const line = `git -C web commit -qam "$(cat <<'EOF'\nAdd a flag\n\nBody\nEOF\n)"`;
  assertEquals(findCommits(line, { output: "", isSuccess: true }), [{ hash: null, subject: "Add a flag" }]);
});

Deno.test("findCommits() ignores a commit that did not happen", () => {
  assertEquals(findCommits("git commit -m x", { output: "nothing to commit", isSuccess: false }), []);
  for (const line of ["echo git commit", "git commit --dry-run", "git log --grep commit", "git commit -qm x || true"]) {
    assertEquals(findCommits(line, { output: "", isSuccess: true }), [], line);
  }
});
