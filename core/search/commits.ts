import { parseCommandLine } from "../util/shell.ts";

export interface Commit {
  /** Null if git printed none, as with `--quiet`. */
  hash: string | null;
  subject: string;
}

/** Git prints `[main 1a2b3c4] Subject`, with `(root-commit)` or `detached HEAD` where they apply. */
const SUMMARY_LINE = /^\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)$/gm;

/** Returns whether the shell command `line` may create a commit. It parses nothing, so it suits every call. */
export function canCreateCommit(line: string): boolean {
  return line.includes("git") && /\s(commit|cherry-pick|revert)\b/.test(line);
}

/** Returns the commits that the shell command `line` created, by its `output` or, if it succeeded, by its arguments. */
export function findCommits(line: string, { output, isSuccess }: { output: string; isSuccess: boolean }): Commit[] {
  const printed = [...output.matchAll(SUMMARY_LINE)].map(([, hash = "", subject = ""]) => ({ hash, subject }));
  if (printed.length || !isSuccess) return printed;
  return parseCommandLine(line).impliedSuccesses.flatMap(({ program, args }) => {
    const subcommand = args.find((arg, index) => !arg.startsWith("-") && !/^-[cC]$/.test(args[index - 1] ?? ""));
    if (program !== "git" || subcommand !== "commit" || args.includes("--dry-run")) return [];
    const message = args.find((_, index) => /^(-[a-z]*m|--message)$/.test(args[index - 1] ?? "")) ?? "";
    // Agents often pass the message as `$(cat <<'EOF' ...)`.
    return { hash: null, subject: message.replace(/^\$\(cat <<.*\n/, "").trim().split("\n")[0] ?? "" };
  });
}
