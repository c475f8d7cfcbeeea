// Finds the processes that agents start, including detached ones.
import { catchError } from "../../core/system/fs.ts";
import { type Sandbox, waitUntil } from "../support/sandbox.ts";

/** Lists the processes whose environment has the TMPDIR of `sandbox`. Each `line` starts with the command line. */
async function listSandboxProcesses(sandbox: Sandbox) {
  const { out, code, err } = await sandbox.exec("/bin/ps", ["axeww", "-o", "pid=,args="], { env: { TMPDIR: "" } });
  if (code) throw new Error(`Cannot list processes: ps exited with ${code}: ${err}`);
  return [...out.matchAll(/^ *(\d+) (.*)$/gm)].map(([, pid, line = ""]) => ({ pid: Number(pid), line }))
    .filter(({ line }) => line.includes(` TMPDIR=${sandbox.rootDir}`));
}

/** Waits until no `debrief hook` process runs in `sandbox`. */
export const waitForHookExit = (sandbox: Sandbox) =>
  waitUntil(
    "the hooks to exit",
    async () => !(await listSandboxProcesses(sandbox)).some(({ line }) => /debrief['"]? hook\b/.test(line)),
  );

export async function killSandboxProcesses(sandbox: Sandbox) {
  for (const { pid } of await listSandboxProcesses(sandbox)) catchError(() => Deno.kill(pid, "SIGKILL"));
}
