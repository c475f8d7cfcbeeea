import { assertEquals } from "@std/assert";
import { createCallFilter } from "./call_filter.ts";

Deno.test("createCallFilter covers the aliases of each valid command pattern", () => {
  const checks = ["npm install", "git push -f", "rm -rf", "sudo", "a | b"].map((command) => ({
    kind: "deny_command",
    command,
  }));
  assertEquals(createCallFilter(checks).commands, ["*git*push*", "*npm* add*", "*npm* i*", "*rm *-*", "*sudo*"]);
});

Deno.test("createCallFilter passes a script with and without its optional run", () => {
  assertEquals(createCallFilter([{ kind: "deny_command", command: "pnpm run lint" }]).commands, ["*pnpm*lint*"]);
});

Deno.test("createCallFilter reduces a glob to globs with only asterisks", () => {
  const checks = ["./generated/**", "{a/b,c}/*.{js,map}", "v[0-9]?/(x)"].map((glob) => ({ kind: "deny_path", glob }));
  assertEquals(createCallFilter(checks).paths, [
    "a/b/*.js",
    "a/b/*.map",
    "c/*.js",
    "c/*.map",
    "generated/**",
    "v*/*x*",
  ]);
});
