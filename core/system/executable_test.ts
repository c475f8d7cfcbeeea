import { assertEquals } from "@std/assert";
import { getPackageManagerLink } from "./executable.ts";

Deno.test("getPackageManagerLink replaces the version directory of Homebrew and Scoop", () => {
  const expectedLinks = {
    "/opt/homebrew/Cellar/debrief/0.2.0_1/bin/debrief": "/opt/homebrew/opt/debrief/bin/debrief",
    "C:\\Users\\A B\\scoop\\apps\\debrief\\0.2.0\\debrief.exe":
      "C:\\Users\\A B\\scoop\\apps\\debrief\\current\\debrief.exe",
    "/home/user/.local/bin/debrief": undefined,
    "/Cellar/debrief/0.2.0/checkout/dist/debrief": undefined,
  };
  for (const [path, expected] of Object.entries(expectedLinks)) assertEquals(getPackageManagerLink(path), expected);
});
