// A child process receives only `env`. It inherits no variables, because a repository may have set them.
import type { Environment, Host } from "./host.ts";
import { spawnWithoutHandles } from "./windows_process.ts";

export function createCommand(program: string, env: Environment, options: Deno.CommandOptions): Deno.Command {
  const entries = Object.entries(env).flatMap(([name, value]) => value === undefined ? [] : [[name, value]]);
  return new Deno.Command(program, { clearEnv: true, env: Object.fromEntries(entries), ...options });
}

/** Spawns `program` with `input` on stdin, and pipes its stdout and stderr. */
export function spawnWithInput(
  program: string,
  env: Environment,
  { args, cwd, input }: { args: string[]; cwd: string; input: string },
): Deno.ChildProcess {
  const child = createCommand(program, env, { args, cwd, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  // Ignore a broken pipe: a program that exits without reading reports a more specific error.
  new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  return child;
}

/** Creates a command that runs Debrief in the store directory, because the project directory may be deleted. */
export function createSelfCommand(host: Host, args: string[], options: Deno.CommandOptions): Deno.Command {
  return createCommand(host.executablePath, getSelfEnv(host), { args, cwd: host.storeDir, ...options });
}

/** Starts Debrief as a process that outlives this one and holds none of its streams. `args` must need no quoting. */
export function spawnSelfInBackground(host: Host, args: string[]): void {
  if (Deno.build.os === "windows") {
    return spawnWithoutHandles(host.executablePath, args, getSelfEnv(host), host.storeDir);
  }
  createSelfCommand(host, args, { stdin: "null", stdout: "null", stderr: "null", detached: true }).spawn().unref();
}

function getSelfEnv(host: Host): Environment {
  return { ...host.env, DEBRIEF_HOME: host.storeDir, CLAUDECODE: undefined };
}
