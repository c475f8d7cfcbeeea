// Installs this checkout's build as a download would be installed, so that nothing installed needs the checkout.
import { BINARY } from "../tests/support/sandbox.ts";
import { buildInstallCommand } from "./release/installer.ts";
import { RELEASE_DIR, writeRelease } from "./release/write.ts";

writeRelease(BINARY, RELEASE_DIR);
const [program, args] = buildInstallCommand(RELEASE_DIR, Deno.args);
// A relative --bin-dir resolves against the directory in which ./task was called.
Deno.exit((await new Deno.Command(program, { args, cwd: Deno.env.get("INIT_CWD") }).spawn().status).code);
