import { assertEquals } from "@std/assert";
import { dirname, join, resolve } from "@std/path";
import { readText } from "../../core/system/fs.ts";
import { createHost } from "../../core/system/host.ts";
import { ROOT } from "../../tools/provide.ts";
import { runCommand } from "../../tools/run.ts";

export const BINARY = join(ROOT, "dist", Deno.build.os === "windows" ? "debrief.exe" : "debrief");

/** The options of a test that cannot run on Windows. */
export const POSIX = { ignore: Deno.build.os === "windows" };

export interface RunOptions {
  stdin?: string;
  cwd?: string;
  env?: Record<string, string>;
}

export type Sandbox = ReturnType<typeof createSandbox>;

/** Creates a temporary HOME with a git project, in which to run `binary`. Declare it with `await using`. */
export function createSandbox({ name = "project", binary = BINARY } = {}) {
  const rootDir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "debrief-" }));
  const home = join(rootDir, "home");
  const project = join(home, name);
  const store = join(home, ".debrief");
  Deno.mkdirSync(project, { recursive: true });
  const env: Record<string, string> = Deno.build.os === "windows"
    ? { USERPROFILE: home, PATH: Deno.env.get("PATH") ?? "", SystemRoot: Deno.env.get("SystemRoot") ?? "" }
    : { PATH: "/usr/bin:/bin" };
  Object.assign(env, { HOME: home, TMPDIR: rootDir, TZ: "UTC", LANG: "C.UTF-8", GIT_CONFIG_NOSYSTEM: "1" });

  const sandbox = {
    rootDir,
    home,
    project,
    store,
    env,
    binary,

    /** Returns a `Host` for calling `core` directly. */
    createHost: (now?: () => number) => createHost(env, project, binary, now),

    spawn: (program: string, args: string[], options: RunOptions = {}) =>
      new Deno.Command(program, {
        args,
        cwd: options.cwd ?? project,
        env: { ...env, ...options.env },
        clearEnv: true,
        stdin: "piped",
        stdout: "piped",
        stderr: "piped",
      }).spawn(),

    async exec(program: string, args: string[], options: RunOptions = {}) {
      const child = sandbox.spawn(program, args, options);
      const written = new Blob([options.stdin ?? ""]).stream().pipeTo(child.stdin).catch(() => {});
      const [{ code, stdout, stderr }] = await Promise.all([child.output(), written]);
      return { code, out: new TextDecoder().decode(stdout), err: new TextDecoder().decode(stderr) };
    },

    /** Runs Debrief. */
    run: (args: string[], options?: RunOptions) => sandbox.exec(binary, args, options),

    /** Runs Debrief, asserts exit code 0, and returns stdout. */
    async runSuccessfully(args: string[], options?: RunOptions) {
      const { code, out, err } = await sandbox.run(args, options);
      assertEquals(code, 0, `debrief ${args.join(" ")} exited with ${code}: ${err}`);
      return out;
    },

    runJson: async (args: string[], options?: RunOptions) =>
      JSON.parse(await sandbox.runSuccessfully([...args, "--json"], options)),

    /** Waits until the background work that hooks have queued is done. */
    waitForWorker: () => sandbox.runSuccessfully(["worker"]),

    git: (...args: string[]) =>
      runCommand("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
        cwd: project,
        env,
        clearEnv: true,
      }),

    /** Creates a commit and a linked worktree next to the project, and returns the worktree's directory. */
    createWorktree() {
      const worktreeDir = join(home, "side");
      sandbox.git("commit", "--quiet", "--allow-empty", "--message=start");
      sandbox.git("worktree", "add", "--quiet", worktreeDir);
      return worktreeDir;
    },

    /** Writes `content`, as JSON unless it is a string, to `path`, which is absolute or relative to the project. */
    write(path: string, content: unknown) {
      const fullPath = resolve(project, path);
      Deno.mkdirSync(dirname(fullPath), { recursive: true });
      Deno.writeTextFileSync(fullPath, typeof content === "string" ? content : JSON.stringify(content, null, 2) + "\n");
      return fullPath;
    },

    read: (path: string) => readText(resolve(project, path)),

    readLog: () => sandbox.read(join(store, "debrief.log")) ?? "",

    /** Writes Claude Code's user-level settings. */
    writeUserSettings: (settings: object) => sandbox.write(join(home, ".claude", "settings.json"), settings),

    async [Symbol.asyncDispose]() {
      // A detached worker may still be starting, and would write into the directory while it is being removed.
      for (let attempt = 0;; attempt++) {
        await sandbox.run(["worker"], { cwd: rootDir }).catch(() => {});
        try {
          return Deno.removeSync(rootDir, { recursive: true });
        } catch (error) {
          if (attempt > 3) throw error;
        }
      }
    },
  };
  sandbox.git("init", "--quiet", "--initial-branch=main");
  return sandbox;
}

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Polls `getValue` and returns its first truthy result. Throws after `timeoutMs`. */
export async function waitUntil<T>(
  description: string,
  getValue: () => T | Promise<T>,
  timeoutMs = 60_000,
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const value = await getValue();
    if (value) return value;
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}`);
}

/** Counts the occurrences of `substring` in `text`. */
export const countOccurrences = (text: string, substring: string) => text.split(substring).length - 1;
