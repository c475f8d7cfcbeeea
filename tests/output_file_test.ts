import { assertEquals, assertStringIncludes, assertThrows } from "@std/assert";
import { join, resolve } from "@std/path";
import { writeOutputFile } from "../cli/output_file.ts";
import { isSymlink } from "../core/system/fs.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

function createSymlinks(sandbox: Sandbox, links: Record<string, string>) {
  for (const [link, target] of Object.entries(links)) Deno.symlinkSync(target, resolve(sandbox.project, link));
}

const writeReport = (sandbox: Sandbox, name: string) =>
  writeOutputFile(sandbox.createHost(), name, "report", { overwrite: true });

const UNSAFE_CASES: [description: string, name: string, links: Record<string, string>, target: string][] = [
  ["a symlink out of the project", "report.html", { "report.html": "../notes.html" }, "../notes.html"],
  ["a symlinked parent directory", "out/notes.html", { out: ".." }, "../notes.html"],
  ["a symlink into .git", "out/config", { out: ".git" }, ".git/config"],
  ["a symlink to a project file of another type", "report.html", { "report.html": ".env" }, ".env"],
  [
    "a project symlink behind the user's symlink",
    "../a.html",
    { "../a.html": "project/b.html", "b.html": "../c.html" },
    "../c.html",
  ],
  ["a symlink in a project opened through a symlink", "../alias/a.html", {
    "../alias": "project",
    "a.html": "../b.html",
  }, "../b.html"],
];

for (const [description, name, links, target] of UNSAFE_CASES) {
  Deno.test(`writeOutputFile rejects ${description}`, POSIX, async () => {
    await using sandbox = createSandbox();
    sandbox.write(target, "# user data");
    createSymlinks(sandbox, links);
    assertThrows(() => writeReport(sandbox, name), Error, `to write to ${sandbox.home}`);
    assertEquals(sandbox.read(target), "# user data");
  });
}

Deno.test("writeOutputFile rejects a symlink out of a project that has no .git", POSIX, async () => {
  await using sandbox = createSandbox();
  Deno.removeSync(join(sandbox.project, ".git"), { recursive: true });
  createSymlinks(sandbox, { out: ".." });
  assertThrows(() => writeReport(sandbox, "out/new/report.html"), Error, "leads outside");
});

Deno.test("writeOutputFile rejects a dangling symlink", POSIX, async () => {
  await using sandbox = createSandbox();
  createSymlinks(sandbox, { "report.html": "../new.html" });
  assertThrows(() => writeReport(sandbox, "report.html"), Error, "does not exist");
});

Deno.test("writeOutputFile follows a symlink within the project", POSIX, async () => {
  await using sandbox = createSandbox();
  sandbox.write("docs/report.html", "old");
  createSymlinks(sandbox, { "report.html": "docs/report.html" });
  writeReport(sandbox, "report.html");
  assertEquals([sandbox.read("docs/report.html"), isSymlink(join(sandbox.project, "report.html"))], ["report", true]);
});

Deno.test("writeOutputFile follows the user's symlink outside any project", POSIX, async () => {
  await using sandbox = createSandbox();
  createSymlinks(sandbox, { "../reports": sandbox.rootDir });
  writeReport(sandbox, "../reports/new/report.html");
  assertEquals(sandbox.read(join(sandbox.rootDir, "new", "report.html")), "report");
});

Deno.test("commands that take an output file reject a symlinked parent directory", POSIX, async () => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow("hello");
  await session.runHook("UserPromptSubmit", { prompt: "hello" });
  await sandbox.runSuccessfully(["feedback", "add"], { stdin: "worked: [The search was quick.]\nhurt: []" });
  createSymlinks(sandbox, { out: ".." });
  for (const args of [["report", "--html"], ["feedback", "anonymize", "--output"]]) {
    const { code, err } = await sandbox.run([...args, "out/result"]);
    assertStringIncludes(err, "leads outside");
    assertEquals([code, sandbox.read("../result")], [1, undefined]);
  }
});
