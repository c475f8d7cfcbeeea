// Runs Chromium for the dashboard's tests, benchmark and screenshot.
import { type Browser, chromium } from "playwright-core";
import { findExecutable } from "./provide.ts";
import { runCommand } from "./run.ts";

/** Returns the path of Chromium or Chrome. If PATH has neither, installs Debian's package. */
function provideChromium(): string {
  const path = Deno.env.get("CHROME_BIN") ?? ["chromium", "google-chrome"].map(findExecutable).find(Boolean);
  if (path) return path;
  if (!findExecutable("apt-get")) throw new Error("Cannot find Chromium: expected it on PATH or in CHROME_BIN");
  console.error("task: installing chromium");
  for (const args of [["update"], ["install", "--yes", "--no-install-recommends", "chromium"]]) {
    if (Deno.uid() === 0) runCommand("apt-get", args);
    else runCommand("sudo", ["apt-get", ...args]);
  }
  return "/usr/bin/chromium";
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: provideChromium(), args: ["--disable-gpu", "--disable-quic"] });
}
