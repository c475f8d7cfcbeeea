// Shared by the tests of both installers: a release server on loopback, and the common test cases.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listDirectory, statIfExists } from "../../core/system/fs.ts";
import { quoteShellArg } from "../../core/util/text.ts";
import { createSandbox, type Sandbox } from "../../tests/support/sandbox.ts";
import { findExecutable } from "../provide.ts";
import { writeRelease } from "./write.ts";

/** Serves the files in `directory` on loopback. Archives under `/cut/` are truncated to half their length. */
export function serveDirectory(directory: string): AsyncDisposable & { url: string } {
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, onError: () => new Response() },
    (request) => {
      const { pathname } = new URL(request.url);
      const path = join(directory, pathname.replace(/^\/cut\//, ""));
      if (!statIfExists(path)?.isFile) return new Response("Not found", { status: 404 });
      const bytes = Deno.readFileSync(path);
      if (!/^\/cut\/.*gz$/.test(pathname)) return new Response(bytes);
      const half = new Blob([bytes.subarray(0, bytes.length >> 1)]).stream();
      return new Response(half, { headers: { "content-length": `${bytes.length}`, connection: "close" } });
    },
  );
  return { url: `http://127.0.0.1:${server.addr.port}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** The programs that install.sh requires besides a downloader and a checksum tool. */
export const REQUIRED_TOOLS: string[] = [
  "sh",
  "sed",
  "uname",
  "mkdir",
  "mktemp",
  "tar",
  "gzip",
  "chmod",
  "mv",
  "rm",
  "cp",
];

/** Creates a PATH directory that contains only `names`. With `program`, such as busybox, they are its applets. */
export function restrictPath(sandbox: Sandbox, names: string[], program?: string): string {
  const directory = Deno.makeTempDirSync({ dir: sandbox.rootDir });
  for (const name of names) {
    // Not symlinks: macOS's shasum looks for its code beside the path that it was called by.
    const words = program ? [program, name] : [findExecutable(name) ?? name];
    Deno.writeTextFileSync(join(directory, name), `#!/bin/sh\nexec ${words.map(quoteShellArg).join(" ")} "$@"\n`, {
      mode: 0o755,
    });
  }
  return directory;
}

export type Outcome = Awaited<ReturnType<Sandbox["exec"]>>;

export function assertRefused({ code, out, err }: Outcome, reason: RegExp): void {
  assertMatch(err, reason);
  assertMatch(err, /^install\.(sh|ps1): .*\n$/);
  assertEquals([out, code > 0], ["", true]);
}

export interface Installer {
  name: string;
  platform: string;
  binary: string;
  /** Runs the installer that is in `directory`. `args` are in install.sh's spelling. */
  run(sandbox: Sandbox, directory: string, args: string[]): Promise<Outcome>;
}

export interface ReleaseFixture extends AsyncDisposable {
  sandbox: Sandbox;
  url: string;
  bin: string;
  /** Publishes a release of a stub binary at `path`, and returns its directory. */
  publish(path: string, version: string, changes?: { script?: string; platform?: string; origin?: boolean }): string;
  /** Runs the installer that is in `directory`, into `bin`. */
  install(directory: string, ...args: string[]): Promise<Outcome>;
  /** Asserts that `bin` contains only a binary of `version`. */
  assertInstalledVersion(version: string): Promise<void>;
}

export function createReleaseFixture(installer: Installer): ReleaseFixture {
  const sandbox = createSandbox();
  const server = serveDirectory(join(sandbox.rootDir, "site"));
  const bin = join(sandbox.home, "zoë's [own] bin");
  return {
    sandbox,
    bin,
    url: server.url,
    publish(path, version, { script = `echo "debrief ${version} (stub)"`, platform, origin } = {}) {
      const binary = sandbox.write(join(sandbox.rootDir, installer.binary), `#!/bin/sh\n${script}\n`);
      Deno.chmodSync(binary, 0o755);
      const directory = join(sandbox.rootDir, "site", path);
      const env = origin ? { GITHUB_SERVER_URL: server.url, GITHUB_REPOSITORY: "some/one" } : {};
      writeRelease(binary, directory, env, platform ?? installer.platform);
      return directory;
    },
    install: (directory, ...args) => installer.run(sandbox, directory, ["--bin-dir", bin, ...args]),
    async assertInstalledVersion(version) {
      assertEquals(listDirectory(bin).map(({ name }) => name), [installer.binary]);
      assertStringIncludes((await sandbox.exec(join(bin, installer.binary), ["--version"])).out, `debrief ${version} `);
    },
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      await sandbox[Symbol.asyncDispose]();
    },
  };
}

/** Declares the tests that every installer must pass. */
export function testInstaller(installer: Installer): void {
  Deno.test(`${installer.name}: a published script upgrades from its repository's releases`, async () => {
    await using fixture = createReleaseFixture(installer);
    const script = fixture.publish("some/one/releases/download/v1.0.0", "1.0.0", { origin: true });
    fixture.publish("some/one/releases/latest/download", "2.0.0");
    const { out, err, code } = await fixture.install(script, "--version", "v1.0.0");
    assertEquals([code, err], [0, ""]);
    assertMatch(out, /^Installed debrief 1\.0\.0 .*\nTo put it on PATH.*\nNext.* init\n$/);
    await fixture.assertInstalledVersion("1.0.0");
    await fixture.install(script);
    await fixture.assertInstalledVersion("2.0.0");
  });

  Deno.test(`${installer.name}: a failed install keeps the old binary`, async () => {
    await using fixture = createReleaseFixture(installer);
    const { sandbox, url, publish } = fixture;
    const old = publish("old", "1.0.0");
    await fixture.install(old, "--base-url", old);

    const archive = `debrief-${installer.platform}.tar.gz`;
    publish("good", "2.0.0");
    publish("other", "2.0.0", { platform: "plan9-mips" });
    publish("crashes", "2.0.0", { script: "kill -SEGV $$" });
    publish("complains", "2.0.0", { script: "echo 'libc is too old' >&2; echo more >&2; exit 1" });
    publish("prompt", "2.0.0", { script: "echo deno 2.9.6" });
    Deno.truncateSync(join(publish("damaged", "2.0.0"), archive), 40);
    Deno.removeSync(join(publish("missing", "2.0.0"), archive));
    sandbox.write(join(publish("portal", "2.0.0"), "SHA256SUMS"), "<html>\nSign in\n</html>\n");
    const failures: [string, RegExp, ...string[]][] = [
      ["nowhere", /Cannot download .*nowhere\/SHA256SUMS/],
      ["missing", /Cannot download .*tar\.gz/],
      ["cut/good", /Cannot download .*tar\.gz|checksum .* is wrong/],
      ["damaged", /checksum .* is wrong/],
      ["other", /lists no debrief-/],
      ["portal", /lists no debrief-/],
      ["crashes", /does not run here/],
      ["complains", /does not run here: libc is too old/],
      ["prompt", /expected Debrief latest, got deno 2/],
      ["good", /expected Debrief 2\.0, got/, "--version", "2.0"],
    ];
    for (const [path, reason, ...args] of failures) {
      assertRefused(await fixture.install(old, "--base-url", `${url}/${path}/`, ...args), reason);
      await fixture.assertInstalledVersion("1.0.0");
    }
    assertRefused(await fixture.install(old), /no published release; pass -/);
    const blocked = join(sandbox.write("file", ""), "bin");
    assertRefused(await installer.run(sandbox, old, ["--base-url", old, "--bin-dir", blocked]), /Cannot write to/);
    assert(!statIfExists(join(sandbox.home, ".local", "bin")));
  });
}
