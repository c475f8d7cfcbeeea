/** Emulates `exec`, which Deno lacks: runs `program` with inherited stdio, forwards signals, and returns its exit code. */
export async function runInForeground(program: string, args: string[], cwd?: string): Promise<number> {
  const isWindows = Deno.build.os === "windows";
  const keyboardSignals: Deno.Signal[] = ["SIGINT", isWindows ? "SIGBREAK" : "SIGQUIT"];
  // A terminal signals both processes. Forwarding would duplicate Ctrl-C, which the agent treats as a request to exit.
  const childReceivesKeyboardSignals = isWindows ||
    [Deno.stdin, Deno.stdout, Deno.stderr].some((stream) => stream.isTerminal());
  const otherSignals: Deno.Signal[] = isWindows ? [] : ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
  for (const signal of [...keyboardSignals, ...otherSignals]) {
    Deno.addSignalListener(signal, () => {
      try {
        if (!childReceivesKeyboardSignals || !keyboardSignals.includes(signal)) child.kill(signal);
      } catch {
        // The child has already exited.
      }
    });
  }
  // Some programs prefer PWD to their working directory.
  const env: Record<string, string> = cwd ? { PWD: cwd } : {};
  const child = new Deno.Command(program, { args, cwd, env, stdin: "inherit", stdout: "inherit", stderr: "inherit" })
    .spawn();
  return (await child.status).code;
}
