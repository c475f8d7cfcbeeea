import { findOnPath } from "../core/system/executable.ts";
import type { Host } from "../core/system/host.ts";
import { createCommand } from "../core/system/process.ts";
import { withTimeout } from "../core/util/time.ts";

/** `xdg-open` may run until the browser exits, so an opener that has not failed by then counts as successful. */
const OPENER_TIMEOUT_MS = 1500;

const OPENERS: Record<string, string[]> = { darwin: ["open"], windows: ["explorer"], linux: ["wslview", "xdg-open"] };

function getOpenerOptions(path: string): Deno.CommandOptions {
  // Explorer splits an unquoted path at "," and "=", and Windows kills a child that is not detached when Deno exits.
  return Deno.build.os === "windows"
    ? { args: [`"${path}"`], windowsRawArguments: true, detached: true }
    : { args: [path] };
}

/** Opens the file at `path` in the default browser, and returns whether that succeeded. */
export async function openInBrowser(host: Host, path: string): Promise<boolean> {
  const [opener] = (OPENERS[Deno.build.os] ?? []).flatMap((name) => findOnPath(host, name));
  if (!opener) return false;
  const stdio = { stdin: "null", stdout: "null", stderr: "null" } as const;
  const options = { ...getOpenerOptions(path), cwd: host.home, ...stdio };
  const child = createCommand(opener, host.env, options).spawn();
  const status = await withTimeout(OPENER_TIMEOUT_MS, child.status);
  child.unref();
  // Explorer exits with 1 on success too.
  return !status || status.success || Deno.build.os === "windows";
}
