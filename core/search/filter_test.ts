import { assertEquals } from "@std/assert";
import { createBranchMatcher } from "./filter.ts";

Deno.test("createBranchMatcher() lets * match across slashes", async () => {
  const branches = ["main", "fix/login", "fix/ui/menu", "prefix/main", ""];
  const selectBranches = async (...globs: string[]) =>
    branches.filter(await createBranchMatcher(globs) ?? (() => true));
  assertEquals(await selectBranches("fix/*"), ["fix/login", "fix/ui/menu"]);
  assertEquals(await selectBranches("*login*", "main"), ["main", "fix/login"]);
  assertEquals(await selectBranches(), branches);
});
