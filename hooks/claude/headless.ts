import type { HeadlessClient } from "../../core/agent/headless.ts";
import { parseJsonLines } from "../../core/util/json.ts";

export const headless: HeadlessClient = {
  program: "claude",
  loginVariable: "CLAUDE_CODE_OAUTH_TOKEN",
  // Safe mode keeps the user's login, and disables their hooks, MCP servers and CLAUDE.md.
  buildArgs: (systemPrompt, model = "haiku") => [
    ...["-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json"],
    ...["--model", model, "--max-budget-usd", "0.5", "--system-prompt", systemPrompt],
  ],
  parseResponse(stdout) {
    const { is_error, result, subtype } = parseJsonLines(stdout).findLast(({ type }) => type === "result") ?? {};
    // A failed login has the subtype "success".
    if (is_error) throw new Error(String(result ?? subtype));
    return String(result ?? "");
  },
};
