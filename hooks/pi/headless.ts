import type { HeadlessClient } from "../../core/agent/headless.ts";
import { parseJsonLines, toArray, toObject } from "../../core/util/json.ts";

export const headless: HeadlessClient = {
  program: "pi",
  buildArgs: (systemPrompt, model) => [
    ...["-p", "--mode", "json", "--no-session", "--no-tools", "--no-extensions", "--no-skills"],
    ...["--no-prompt-templates", "--no-context-files", "--system-prompt", systemPrompt],
    ...model ? ["--model", model] : [],
  ],
  parseResponse(stdout) {
    const messages = parseJsonLines(stdout).map(({ message }) => toObject(message));
    const { stopReason, errorMessage, content } = messages.findLast(({ role }) => role === "assistant") ?? {};
    // Pi exits with 0 after an API error.
    if (stopReason === "error" || stopReason === "aborted") throw new Error(String(errorMessage ?? stopReason));
    return toArray(content).map((block) => toObject(block).text ?? "").join("");
  },
};
