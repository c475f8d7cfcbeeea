import { join } from "@std/path";
import type { HeadlessClient } from "../../core/agent/headless.ts";
import { removePath } from "../../core/system/fs.ts";
import { getSessionsDirectory } from "./paths.ts";
import { CUSTOM_PROVIDER } from "./usage.ts";

/** Copilot CLI saves every session, so the call uses a known id under which its files can be deleted. */
const SESSION_ID = crypto.randomUUID();

export const headless: HeadlessClient = {
  program: "copilot",
  loginVariable: "COPILOT_GITHUB_TOKEN",
  buildArgs: (_systemPrompt, model) => [
    ...["--silent", "--no-custom-instructions", "--available-tools=none", "--disable-builtin-mcps"],
    ...["--no-remote-export", "--no-auto-update", `--session-id=${SESSION_ID}`],
    ...model ? ["--model", model] : [],
  ],
  // Hooks do not inherit the variables that select a custom provider, and its session must not be sent to GitHub instead.
  buildEnv: (_systemPrompt, _env, provider) => provider === CUSTOM_PROVIDER ? { COPILOT_OFFLINE: "true" } : {},
  parseResponse: (stdout) => stdout.trim(),
  removeSession: (host) => removePath(join(getSessionsDirectory(host), SESSION_ID)),
};
