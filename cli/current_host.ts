import { basename } from "@std/path";
import { removeRepositoryEnv } from "../core/config/environment.ts";
import { ignoreNotFound } from "../core/system/fs.ts";
import { createHost, type Host } from "../core/system/host.ts";

/** Returns the host of this process, without the environment variables that a repository set. */
export function getCurrentHost(): Host {
  const env = Deno.env.toObject();
  // Under `deno run`, the executable is the launcher script, which sets DEBRIEF_LAUNCHER to its own path.
  const executablePath = /^deno(\.exe)?$/.test(basename(Deno.execPath())) && env.DEBRIEF_LAUNCHER || Deno.execPath();
  const unfilteredHost = createHost(env, ignoreNotFound(Deno.cwd) ?? "/", executablePath);
  return createHost(removeRepositoryEnv(unfilteredHost), unfilteredHost.cwd, executablePath);
}
