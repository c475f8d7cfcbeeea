import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join, relative } from "@std/path";
import * as fc from "fast-check";
import { installTemplates } from "../core/install/templates.ts";
import { registerProject } from "../core/projects/discovery.ts";
import { listFilesRecursively, readText, removePath, statIfExists } from "../core/system/fs.ts";
import { readTemplateSource } from "../hooks/claude/packaging/files.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";

const TEMPLATE_PATH = ".debrief/claude-templates/a.md";

/** Writes a plugin with templates beside the project, and returns the command that installs them. */
function writeSource(sandbox: Sandbox, config: unknown = {}, { version = "1.0.0", a = "first" } = {}) {
  const directory = join(sandbox.rootDir, "source");
  const files = {
    ".claude-plugin/plugin.json": { name: "team", version },
    ".claude-plugin/local-install.json": config,
    "claude-templates/a.md": a,
    "claude-templates/deep/b.md": "b",
    "claude-templates/deep/b.test.js": "test",
    "claude-templates/.DS_Store": "junk",
    "notes.md": "notes",
  };
  for (const [path, content] of Object.entries(files)) sandbox.write(join(directory, path), content);
  return ["templates", "install", "--from", directory];
}

const listCopiedFiles = (sandbox: Sandbox) =>
  listFilesRecursively(sandbox.project, "").map((path) => relative(sandbox.project, path).replaceAll("\\", "/"))
    .filter((path) => !path.startsWith(".git/")).sort();

const getTemplatePaths = (...names: string[]) => names.map((name) => `.debrief/claude-templates/${name}`);
const SELECTION_CASES: [config: unknown, files: string[]][] = [
  [{}, getTemplatePaths("a.md", "deep/b.md")],
  ["", getTemplatePaths("a.md", "deep/b.md")],
  [{ enabled: false }, []],
  [{ enabled: "false" }, []],
  [{ strategy: "whitelist" }, getTemplatePaths(".DS_Store", "a.md", "deep/b.md", "deep/b.test.js")],
  [{ strategy: "blacklist", excludes: ["claude-templates/", ".claude-plugin/*"] }, [".debrief/notes.md"]],
  [{ strategy: "hybrid", includes: "**/*.md", excludes: ["**/deep/**"] }, [TEMPLATE_PATH, ".debrief/notes.md"]],
  [{ includes: [] }, []],
  [{ includes: ["./claude-templates\\deep\\*.md"], targetDir: null }, getTemplatePaths("deep/b.md")],
  [{ targetDir: "docs\\my templates/", preserveStructure: false }, [
    "docs/my templates/a.md",
    "docs/my templates/b.md",
  ]],
  ['\uFEFF{\r\n// flat\r\n"enabled": "true", "preserveStructure": "False", "targetDir": ".",\r\n}\r\n', [
    "a.md",
    "b.md",
  ]],
];

for (const [config, files] of SELECTION_CASES) {
  Deno.test(`templates install copies ${files.length} git-ignored files for ${JSON.stringify(config)}`, async () => {
    await using sandbox = createSandbox();
    await sandbox.runSuccessfully(writeSource(sandbox, config));
    assertEquals([listCopiedFiles(sandbox), sandbox.git("status", "--porcelain")], [files, ""]);
  });
}

Deno.test("templates install rejects an invalid config, naming the cause", async () => {
  await using sandbox = createSandbox();
  sandbox.write(join(sandbox.rootDir, "source", "claude-templates", "deep", "A.md"), "clash");
  const cases: [unknown, RegExp][] = [
    [{ strategy: "all" }, /strategy: expected one of whitelist, blacklist, hybrid/],
    [{ enable: false }, /enable: no such field/],
    [{ enabled: "maybe" }, /enabled: expected true or false/],
    [{ includes: [3] }, /includes\.0: expected a glob pattern/],
    [[], /expected a JSON object/],
    ['{\n  "enabled": fals', /line 2, column 14/],
    ...["..", "/tmp/x", "a/../../b", "C:\\x", "~/x", ".git/hooks", ""].map((targetDir): [unknown, RegExp] => [
      { targetDir },
      /targetDir: expected a directory inside the project/,
    ]),
    [{ preserveStructure: false }, /both claude-templates\/a\.md and claude-templates\/deep\/A\.md/],
  ];
  for (const [config, message] of cases) {
    const { code, err } = await sandbox.run(writeSource(sandbox, config));
    assertMatch(err, message);
    assertEquals([code, listCopiedFiles(sandbox)], [1, []]);
  }
});

Deno.test("templates install with policy newer compares versions and content, not modification times", async () => {
  await using sandbox = createSandbox();
  const installVersion = async (
    version: string,
    a: string,
  ) => (await sandbox.runSuccessfully(writeSource(sandbox, {}, { version, a })), sandbox.read(TEMPLATE_PATH));
  assertEquals(await installVersion("1.9.0", "one\n"), "one\n");
  assertStringIncludes(
    await sandbox.runSuccessfully(writeSource(sandbox, {}, { version: "1.9.0", a: "one\n" })),
    "2 templates up to date",
  );
  sandbox.write(TEMPLATE_PATH, "\uFEFFone\r\n");
  assertEquals(await installVersion("1.10.0-rc.1", "two"), "two");
  assertEquals(await installVersion("1.10.0", "three"), "three");
  assertEquals(await installVersion("1.10.0-rc.2", "older"), "three");
  assertEquals(await installVersion("1.10.0", "same version"), "same version");
  assertEquals(await installVersion("v1.11", "partial version"), "partial version");
  assertEquals(await installVersion("dev", "no number"), "partial version");
  Deno.utimeSync(sandbox.write(TEMPLATE_PATH, "my edit"), 0, 0);
  assertEquals(await installVersion("2.0.0", "four"), "my edit");
  removePath(join(sandbox.project, TEMPLATE_PATH));
  assertEquals(await installVersion("2.0.0", "four"), "four");
});

Deno.test("templates install overwrites a user's file only with policy always", async () => {
  await using sandbox = createSandbox();
  sandbox.write(TEMPLATE_PATH, "mine");
  assertMatch(await sandbox.runSuccessfully(writeSource(sandbox)), /left .*a\.md \(Debrief did not write it/);
  assertEquals([sandbox.read(TEMPLATE_PATH), sandbox.git("status", "--porcelain", "-uall")], [
    "mine",
    `?? ${TEMPLATE_PATH}\n`,
  ]);
  await sandbox.runSuccessfully(writeSource(sandbox, { overwritePolicy: "always" }));
  assertEquals(sandbox.read(TEMPLATE_PATH), "first");
});

Deno.test("templates install with policy never keeps a managed copy", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(writeSource(sandbox));
  await sandbox.runSuccessfully(writeSource(sandbox, { overwritePolicy: "never" }, { version: "2.0.0", a: "second" }));
  assertEquals(sandbox.read(TEMPLATE_PATH), "first");
});

Deno.test("templates install with the bundled templates", async (t) => {
  await using sandbox = createSandbox();
  Deno.mkdirSync(join(sandbox.project, "src"));
  const { steps } = await sandbox.runJson(["templates", "install"], { cwd: join(sandbox.project, "src") });
  await t.step("copies them to the checkout root", () => {
    assertEquals([steps.length, sandbox.git("status", "--porcelain")], [5, ""]);
  });
  await t.step("includes a valid settings example", async () => {
    sandbox.writeUserSettings(JSON.parse(sandbox.read(".debrief/claude-templates/settings.example.json") ?? ""));
    assertEquals((await sandbox.runJson(["config"])).problems, []);
  });
  await t.step("keeps them visible to git after --shared", async () => {
    await sandbox.runSuccessfully(["templates", "install", "--shared"]);
    await sandbox.runSuccessfully(["templates", "install"]);
    assertEquals(sandbox.git("status", "--porcelain"), "?? .debrief/\n");
  });
});

Deno.test("templates install with special files", POSIX, async (t) => {
  await using sandbox = createSandbox();
  const command = writeSource(sandbox);
  const directory = join(sandbox.rootDir, "source", "claude-templates");
  Deno.chmodSync(join(directory, "a.md"), 0o755);
  Deno.symlinkSync(sandbox.write(join(sandbox.home, "private"), "secret"), join(directory, "link.md"));
  await sandbox.runSuccessfully(command);
  await t.step("skips a symlink", () => assertEquals(listCopiedFiles(sandbox), getTemplatePaths("a.md", "deep/b.md")));
  await t.step("preserves the executable bit", () => {
    assert((statIfExists(join(sandbox.project, TEMPLATE_PATH))?.mode ?? 0) & 0o100);
  });
  await t.step("rejects a binary file", async () => {
    Deno.writeFileSync(join(directory, "logo.png"), new Uint8Array([0x89, 0x50]));
    assertMatch((await sandbox.run(command)).err, /logo\.png: expected UTF-8 text/);
  });
});

Deno.test(
  "installTemplates writes nothing outside the project for any targetDir",
  POSIX,
  async () => {
    await using sandbox = createSandbox();
    const outside = sandbox.write(join(sandbox.home, "outside", "a.md"), "untouched");
    const links = { out: "../outside", up: "..", hooks: ".git/hooks", gone: "../gone", "flat/a.md": outside };
    Deno.mkdirSync(join(sandbox.project, "flat"));
    for (const [path, target] of Object.entries(links)) Deno.symlinkSync(target, join(sandbox.project, path));
    const isAllowed = (path: string) =>
      [sandbox.store, join(sandbox.rootDir, "source"), sandbox.project].some((directory) =>
        path.startsWith(directory + "/")
      ) &&
      !/\/\.git\/(?!info\/exclude$)/i.test(path);
    const snapshotProtectedFiles = () =>
      listFilesRecursively(sandbox.rootDir, "").filter((path) => !isAllowed(path)).map((
        path,
      ) => [path, readText(path)]);
    // Registering the project writes `.git/debrief-id`, so it precedes the snapshot.
    const project = registerProject(sandbox.createHost());
    const before = snapshotProtectedFiles();

    const segment = fc.constantFrom(
      "..",
      ".",
      "",
      " ",
      "a",
      "é",
      "flat",
      "out",
      "up",
      "hooks",
      "gone",
      ".git",
      ".GIT",
      "~",
    );
    const targetPath = fc.tuple(
      fc.constantFrom("", "", "", " ", sandbox.home + "/"),
      fc.array(segment, { maxLength: 4 }),
    );
    let writtenCount = 0;
    await fc.assert(
      fc.property(
        targetPath,
        fc.constantFrom("/", "\\", "//"),
        fc.boolean(),
        ([start, segments], slash, preserveStructure) => {
          writeSource(sandbox, {
            targetDir: start + segments.join(slash),
            preserveStructure,
            overwritePolicy: "always",
          });
          try {
            writtenCount += installTemplates(
              sandbox.createHost(),
              project,
              readTemplateSource(join(sandbox.rootDir, "source")),
              {},
            ).length;
          } catch (error) {
            assertMatch(String(error), /Refusing|expected a directory inside the project/);
          }
          assertEquals(snapshotProtectedFiles(), before);
        },
      ),
      { seed: 7, numRuns: 400 },
    );
    assert(writtenCount > 20, `only ${writtenCount} files were written`);
  },
);
