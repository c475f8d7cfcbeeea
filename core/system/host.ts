import { join, resolve } from "@std/path";

export type Environment = Record<string, string | undefined>;

/** The environment, paths and clock of one Debrief process. */
export interface Host {
  env: Environment;
  cwd: string;
  home: string;
  /** The directory that contains all stored data. */
  storeDir: string;
  /** The directory of the user's `settings.json`, which contains the settings for every agent. */
  claudeConfigDir: string;
  /** The path of the running binary. */
  executablePath: string;
  now(): number;
}

export function createHost(env: Environment, cwd: string, executablePath: string, now: () => number = Date.now): Host {
  const home = (Deno.build.os === "windows" && env.USERPROFILE) || env.HOME;
  if (!home) throw new Error("Cannot find the home directory: HOME is not set");
  const storeDir = resolve(cwd, env.DEBRIEF_HOME || join(home, ".debrief"));
  return {
    env,
    cwd,
    home,
    storeDir,
    claudeConfigDir: resolve(cwd, env.CLAUDE_CONFIG_DIR || join(home, ".claude")),
    executablePath,
    now,
  };
}

/** Returns whether `value`, as the value of `DEBRIEF_DISABLE`, disables the hooks. */
export function isDisableValue(value: unknown): boolean {
  return !/^(|0|false)$/.test(String(value ?? ""));
}
