/** Runs `program` and returns its stdout. On failure it throws an error that contains the output. */
export function runCommand(program: string, args: string[], options: Deno.CommandOptions = {}): string {
  const { success, stdout, stderr } = new Deno.Command(program, { args, stdin: "null", ...options }).outputSync();
  const [out, err] = [new TextDecoder().decode(stdout), new TextDecoder().decode(stderr)];
  if (!success) throw new Error(`${program} ${args.join(" ")} failed:\n${out}${err}`);
  return out;
}
