// Writes this machine's release to dist/release/, then installs it into a temporary directory and runs its hooks.
import { BINARY } from "../tests/support/sandbox.ts";
import { validateTag } from "./release/tag.ts";
import { verifyInstallation } from "./release/verify.ts";
import { RELEASE_DIR, writeRelease } from "./release/write.ts";
import { runCommand } from "./run.ts";

const env = Deno.env.toObject();
const tagError = validateTag(env, runCommand(BINARY, ["--version"]));
if (tagError) {
  console.error(tagError);
  Deno.exit(1);
}
writeRelease(BINARY, RELEASE_DIR, env);
await verifyInstallation(RELEASE_DIR);
console.error("Packaged dist/release/, installed it into a temporary directory, and ran its hooks.");
