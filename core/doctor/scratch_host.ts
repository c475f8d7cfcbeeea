// Runs hook commands with a scratch HOME, so that the real one is unchanged.
import type { InstalledHook } from "../agent/inspector.ts";
import { readLastFailure } from "../store/log.ts";
import { statIfExists } from "../system/fs.ts";
import { createHost, type Host } from "../system/host.ts";
import { createSelfCommand, spawnWithInput } from "../system/process.ts";
import { withTimeout } from "../util/time.ts";

/** Runs `action` with a host whose HOME is an empty temporary directory. */
export async function withScratchHost<T>(host: Host, action: (scratchHost: Host) => Promise<T>): Promise<T> {
  const home = Deno.makeTempDirSync({ prefix: "debrief-doctor-" });
  const { PATH, Path, SystemRoot } = host.env;
  const scratchHost = createHost(
    { PATH, Path, SystemRoot, HOME: home, USERPROFILE: home, TMPDIR: home },
    home,
    host.executablePath,
  );
  try {
    return await action(scratchHost);
  } finally {
    await removeScratchHome(scratchHost);
  }
}

/** Deletes the scratch HOME, with retries: a worker that starts late recreates the lock directory. */
async function removeScratchHome(scratchHost: Host): Promise<void> {
  if (statIfExists(scratchHost.storeDir)) await createSelfCommand(scratchHost, ["worker"], {}).output();
  for (let attemptCount = 0; attemptCount < 20 && statIfExists(scratchHost.home); attemptCount++) {
    await Deno.remove(scratchHost.home, { recursive: true }).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

/** Returns the stdout of a hook. Throws if it exceeds `timeoutMs`, exits with an error or logs a failure. */
export async function runHookCommand(
  scratchHost: Host,
  { command: [program = "", ...args], payload, timeoutMs }: Pick<InstalledHook, "command" | "payload" | "timeoutMs">,
): Promise<string> {
  const child = spawnWithInput(program, scratchHost.env, {
    args,
    cwd: scratchHost.cwd,
    input: JSON.stringify(payload),
  });
  const output = await withTimeout(timeoutMs, child.output());
  if (!output) {
    child.kill("SIGKILL");
    throw new Error(`it did not finish within its timeout of ${timeoutMs / 1000} s`);
  }
  const decoder = new TextDecoder();
  if (output.code) throw new Error(`it exited with ${output.code}. ${decoder.decode(output.stderr).slice(0, 300)}`);
  const failure = readLastFailure(scratchHost);
  if (failure) throw new Error(failure.message);
  return decoder.decode(output.stdout);
}
