import { join } from "@std/path";

/** PowerShell's arguments for running the install.ps1 in `directory`. `args` are in install.sh's spelling. */
export function buildPowerShellArgs(directory: string, args: string[]): string[] {
  const options = args.map((arg) => arg.startsWith("--") ? `-${arg.replaceAll("-", "")}` : arg);
  return ["-NoProfile", "-ExecutionPolicy", "Bypass", "-File", join(directory, "install.ps1"), ...options];
}

/** The command that installs the release in `directory` with its own installer for this system. */
export function buildInstallCommand(directory: string, args: string[]): [program: string, args: string[]] {
  const all = ["--base-url", directory, ...args];
  return Deno.build.os === "windows"
    ? ["powershell", buildPowerShellArgs(directory, all)]
    : ["sh", [join(directory, "install.sh"), ...all]];
}
