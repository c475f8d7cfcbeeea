import { assertEquals, assertMatch, assertStringIncludes, assertThrows } from "@std/assert";
import { dirname, join } from "@std/path";
import { listDirectory, readText, statIfExists } from "../core/system/fs.ts";
import { VERSION } from "../core/version.ts";
import { IMPORT_MAP } from "../tools/compile.ts";
import { findExecutable, ROOT } from "../tools/provide.ts";
import {
  assertRefused,
  createReleaseFixture,
  type Installer,
  REQUIRED_TOOLS,
  restrictPath,
  testInstaller,
} from "../tools/release/fixture.ts";
import { validateTag } from "../tools/release/tag.ts";
import { gatherReleases, PLATFORM, RELEASE_DIR } from "../tools/release/write.ts";
import { runCommand } from "../tools/run.ts";
import type { Sandbox } from "./support/sandbox.ts";

const PACKAGE_ARGS = ["run", "-A", ...IMPORT_MAP, join(ROOT, "tools", "package.ts")];

Deno.test("package rejects a tag that differs from the version", () => {
  const env = { GITHUB_REF_TYPE: "tag", GITHUB_REF_NAME: "v99.0.0" };
  const refused = new Deno.Command(Deno.execPath(), { args: PACKAGE_ARGS, env }).outputSync();
  assertEquals(refused.code, 1);
  assertStringIncludes(
    new TextDecoder().decode(refused.stderr),
    `expected tag v${VERSION} from core/version.ts, got v99.0.0`,
  );
});

Deno.test("package writes a verified release", () => {
  runCommand(Deno.execPath(), PACKAGE_ARGS, { env: { GITHUB_REF_TYPE: "branch" } });
  const names = listDirectory(RELEASE_DIR).map(({ name }) => name).sort();
  assertEquals(names, [
    "SHA256SUMS",
    `debrief-${PLATFORM}.tar.gz`,
    "debrief.json",
    "debrief.rb",
    "install.ps1",
    "install.sh",
  ]);
});

Deno.test("validateTag requires current Deno with @std from JSR", () => {
  const tag = { GITHUB_REF_TYPE: "tag", GITHUB_REF_NAME: `v${VERSION}` };
  const formatVersionLine = (deno: string) => `debrief ${VERSION} (Deno ${deno}, ${Deno.build.target})`;
  assertEquals(validateTag(tag, formatVersionLine(Deno.version.deno)), undefined);
  assertMatch(validateTag(tag, formatVersionLine("1.41.0")) ?? "", /needs Deno/);
  assertMatch(
    validateTag({ ...tag, IMPORT_MAP: "--import-map=x" }, formatVersionLine(Deno.version.deno)) ?? "",
    /from JSR/,
  );
});

const isPosix = Deno.build.os !== "windows";
const definePosixTest = (name: string, fn: () => Promise<void>) => Deno.test({ name, fn, ignore: !isPosix });
const PLATFORMS = ["linux-x86_64", "linux-aarch64", "darwin-x86_64", "darwin-aarch64", "windows-x86_64"];

/** Returns an installer that pipes install.sh to `sh`, with PATH set to the directory that `tools` creates. */
function createPipedInstaller(name: string, tools: (sandbox: Sandbox) => string): Installer {
  return {
    name: `install.sh with ${name}`,
    platform: PLATFORM,
    binary: "debrief",
    run(sandbox, directory, args) {
      const PATH = tools(sandbox);
      const stdin = readText(join(directory, "install.sh"));
      return sandbox.exec(join(PATH, "sh"), ["-s", "--", ...args], { stdin, env: { PATH } });
    },
  };
}

const DEFAULT_TOOLS = [...REQUIRED_TOOLS, "curl", findExecutable("sha256sum") ? "sha256sum" : "shasum"];
const defaultInstaller = createPipedInstaller("curl", (sandbox) => restrictPath(sandbox, DEFAULT_TOOLS));
const busybox = findExecutable("busybox");
if (isPosix) testInstaller(defaultInstaller);
if (isPosix && findExecutable("wget") && findExecutable("shasum")) {
  testInstaller(
    createPipedInstaller("wget and shasum", (sandbox) => restrictPath(sandbox, [...REQUIRED_TOOLS, "wget", "shasum"])),
  );
}
if (isPosix && busybox) {
  testInstaller(
    createPipedInstaller(
      "busybox",
      (sandbox) => restrictPath(sandbox, [...REQUIRED_TOOLS, "wget", "sha256sum"], busybox),
    ),
  );
}

definePosixTest("install.sh names a missing tool", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const directory = fixture.publish("new", "1.0.0");
  for (const tool of DEFAULT_TOOLS.filter((tool) => !["sh", "cp"].includes(tool))) {
    const installer = createPipedInstaller(
      "less",
      (sandbox) => restrictPath(sandbox, DEFAULT_TOOLS.filter((name) => name !== tool)),
    );
    const outcome = await installer.run(fixture.sandbox, directory, ["--base-url", `${fixture.url}/new`]);
    assertRefused(outcome, new RegExp(`${tool}.* on PATH`));
  }
});

definePosixTest("install.sh selects the build by operating system and architecture", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const [script = "", ...builds] = PLATFORMS.map((platform) => fixture.publish(platform, platform, { platform }));
  const all = join(fixture.sandbox.rootDir, "all");
  gatherReleases([script, ...builds], all);
  assertEquals(listDirectory(all).length, 10);
  assertEquals(readText(join(all, "SHA256SUMS"))?.match(/(?<= debrief-).*(?=\.tar)/g), PLATFORMS);

  const machines: [string, string, string | RegExp, Record<string, string>?][] = [
    ["Linux", "x86_64", "linux-x86_64", { ldd: "echo 'ldd (GNU libc) 2.36'" }],
    ["Linux", "aarch64", "linux-aarch64"],
    ["Darwin", "arm64", "darwin-aarch64"],
    ["Darwin", "x86_64", "darwin-x86_64", { sysctl: "echo 'unknown oid' >&2; exit 1" }],
    ["Darwin", "x86_64", "darwin-aarch64", { sysctl: "echo 1" }],
    ["Linux", "x86_64", /musl/, { ldd: "echo 'musl libc (x86_64)' >&2; exit 1" }],
    ["Linux", "armv7l", /no build for Linux on armv7l/],
    ["FreeBSD", "amd64", /no build for FreeBSD/],
    ["MINGW64_NT-10.0", "x86_64", /install\.ps1/],
  ];
  for (const [system, machine, expected, programs] of machines) {
    const installer = createPipedInstaller(system, (sandbox) => {
      const directory = restrictPath(sandbox, DEFAULT_TOOLS.filter((name) => name !== "uname"));
      const uname = `[ "$1" = -s ] && echo ${system} || echo ${machine}`;
      for (const [name, line] of Object.entries({ uname, ...programs })) {
        Deno.writeTextFileSync(join(directory, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
      }
      return directory;
    });
    const outcome = await installer.run(fixture.sandbox, all, ["--base-url", all, "--bin-dir", fixture.bin]);
    if (typeof expected === "string") await fixture.assertInstalledVersion(expected);
    else assertRefused(outcome, expected);
  }
});

definePosixTest("gatherReleases rejects a corrupted archive", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const build = fixture.publish("build", "1.0.0");
  Deno.truncateSync(join(build, `debrief-${PLATFORM}.tar.gz`), 40);
  assertThrows(() => gatherReleases([build], join(fixture.sandbox.rootDir, "all")), Error, "differs from SHA256SUMS");
});

definePosixTest("gatherReleases writes each platform's URL and checksum into the manifests", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const builds = PLATFORMS.map((platform) => fixture.publish(platform, platform, { platform }));
  const directory = join(fixture.sandbox.rootDir, "all");
  gatherReleases(builds, directory, { GITHUB_SERVER_URL: "https://example.com", GITHUB_REPOSITORY: "some/one" });
  const [linuxIntel, linuxArm, macIntel, macArm, windows] = builds.map((build, index) => ({
    url: `https://example.com/some/one/releases/download/v${VERSION}/debrief-${PLATFORMS[index]}.tar.gz`,
    hash: readText(join(build, "SHA256SUMS"))?.slice(0, 64),
  }));
  assertEquals(JSON.parse(readText(join(directory, "debrief.json")) ?? "").architecture, { "64bit": windows });
  const formatBlocks = (arm: typeof windows, intel: typeof windows) =>
    `on_arm do url "${arm?.url}" sha256 "${arm?.hash}" end on_intel do url "${intel?.url}" sha256 "${intel?.hash}" end`;
  assertStringIncludes(
    readText(join(directory, "debrief.rb"))?.replace(/\s+/g, " ") ?? "",
    `on_macos do ${formatBlocks(macArm, macIntel)} end on_linux do ${formatBlocks(linuxArm, linuxIntel)} end`,
  );
});

definePosixTest("install.sh validates its options", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const { sandbox } = fixture;
  const directory = fixture.publish("new", "1.0.0");
  const runInstaller = (...args: string[]) =>
    defaultInstaller.run(sandbox, directory, [`--base-url=${directory}`, ...args]);
  assertRefused(await runInstaller("--force"), /Unknown option --force/);
  assertRefused(await runInstaller("--bin-dir"), /--bin-dir needs a value/);
  assertRefused(await runInstaller("--bin-dir", "--version", "1"), /--bin-dir needs a value/);
  assertStringIncludes((await runInstaller("--help")).out, "--base-url");
  sandbox.write("taken/debrief/mine", "");
  assertRefused(await runInstaller("--bin-dir", "taken"), /is a directory/);
});

definePosixTest("install.sh prints follow-up commands that work for each --bin-dir", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const { sandbox } = fixture;
  const directory = fixture.publish("new", "1.0.0");
  const runInstaller = (...args: string[]) =>
    defaultInstaller.run(sandbox, directory, [`--base-url=${directory}`, ...args]);
  const cases: [string[], string][] = [
    [[], join(sandbox.home, ".local", "bin")],
    [["--bin-dir=~/tools/"], join(sandbox.home, "tools")],
    [["--bin-dir", "./near by"], join(sandbox.project, "near by")],
    [["--bin-dir", fixture.bin], fixture.bin],
  ];
  for (const [args, bin] of cases) {
    const [, setPath, init] = /profile: (.*)\n.*run: (.*)/.exec((await runInstaller(...args)).out) ?? [];
    const { out } = await sandbox.exec("sh", ["-c", `${init} && ${setPath} && command -v debrief`]);
    assertEquals(out, `debrief 1.0.0 (stub)\n${bin}/debrief\n`);
  }

  const env = { PATH: `${fixture.bin}:${sandbox.env.PATH}` };
  const rerunInstaller = (...args: string[]) =>
    sandbox.exec("sh", [join(directory, "install.sh"), "--base-url", directory, ...args], { env });
  assertMatch((await rerunInstaller("--bin-dir", fixture.bin)).out, /^Installed.*\nNext.*run: debrief init\n$/);
  assertStringIncludes((await rerunInstaller()).out, `${fixture.bin}/debrief comes first on PATH`);
});

definePosixTest("install.sh runs no command when truncated at any byte", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const directory = fixture.publish("some/one/releases/latest/download", "1.0.0", { origin: true });
  const script = join(directory, "install.sh");
  // Only the final newline is optional. `sh -x` traces any command that runs.
  const scriptLength = Deno.statSync(script).size - 1;
  const truncationLoop = `n=1; while [ $n -lt ${scriptLength} ]; do head -c $n "$0" | sh -x; n=$((n + 1)); done`;
  const { out, err } = await fixture.sandbox.exec("sh", ["-c", truncationLoop, script]);
  assertEquals([out, err.match(/^\+.*/m), statIfExists(join(fixture.sandbox.home, ".local"))], ["", null, undefined]);
  assertMatch(
    (await fixture.sandbox.exec("sh", ["-c", `head -c ${scriptLength} "$0" | sh`, script])).out,
    /^Installed/,
  );
});

definePosixTest("install.sh terminated during a download keeps only the old binary", async () => {
  await using fixture = createReleaseFixture(defaultInstaller);
  const directory = fixture.publish("old", "1.0.0");
  await fixture.install(directory, "--base-url", directory);
  const terminatedInstaller = createPipedInstaller("a signal", (sandbox) => {
    const tools = restrictPath(sandbox, DEFAULT_TOOLS.filter((name) => name !== "curl"));
    Deno.writeTextFileSync(join(tools, "curl"), '#!/bin/sh\nkill -TERM "$INSTALLER"\n', { mode: 0o755 });
    return tools;
  });
  const script = fixture.sandbox.write(
    "stopped/install.sh",
    `export INSTALLER=$$\n${readText(join(directory, "install.sh"))}`,
  );
  const outcome = await terminatedInstaller.run(fixture.sandbox, dirname(script), [
    "--base-url",
    fixture.url,
    "--bin-dir",
    fixture.bin,
  ]);
  assertEquals(outcome, { code: 1, out: "", err: "" });
  await fixture.assertInstalledVersion("1.0.0");
});
